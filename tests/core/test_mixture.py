import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from mixcore.errors import AudioError
from mixcore.mixture import bsas, em, figueiredo, zivkovic
from mixcore.mixture.gaussian import MAX_COMPONENTS, VARIANCE_FLOOR, Mixture
from mixcore.mixture.joining import join
from mixcore.mixture.learner import BUFFER_FRAMES, MixtureLearner


def notes(count, sounds, seed=0, dimensions=20):
    """Frames that stay with one of several sounds for 20 frames at a time, as music does."""
    rng = np.random.default_rng(seed)
    means, spreads = (
        rng.normal(0, 3, (sounds, dimensions)),
        rng.uniform(0.6, 1, (sounds, dimensions)),
    )
    playing = np.repeat(rng.integers(sounds, size=count // 20 + 1), 20)[:count]
    frames = means[playing] + spreads[playing] * rng.normal(size=(count, dimensions))
    return frames.astype(np.float32)


def learn(*blocks):
    learner = MixtureLearner()
    for block in blocks:
        learner.add(block)
    return learner.finish()


def naive_bsas(frames, threshold):
    clusters, labels = [], []
    for frame in frames.astype(float):
        gaps = [np.linalg.norm(frame - total / size) for total, size in clusters]
        if not gaps or (min(gaps) > threshold and len(clusters) < bsas.MAX_CLUSTERS):
            labels.append(len(clusters))
            clusters.append((frame, 1))
        else:
            labels.append(np.argmin(gaps))
            total, size = clusters[labels[-1]]
            clusters[labels[-1]] = total + frame, size + 1
    return labels


@pytest.mark.parametrize("threshold", [0.1, 4.5, 8, 100])
def test_bsas_is_the_papers_pseudocode(threshold):
    frames = notes(450, sounds=9)
    assert bsas.cluster(frames, threshold).tolist() == naive_bsas(frames, threshold)


@pytest.mark.parametrize("scale", [0.2, 1, 30])
def test_bsas_counts_the_sounds_at_any_scale_and_ignores_stray_frames(scale):
    frames = notes(3000, sounds=14)
    frames[::500] = np.random.default_rng(1).normal(0, 40, (6, 20))
    labels = bsas.cluster(frames * scale, bsas.threshold(frames * scale))
    assert (labels.max() + 1, len(bsas.large_clusters(labels))) == (20, 14)


def test_equation_8_is_clamped():
    assert [bsas.component_count(k) for k in (0, 8, 12, 18, 28, 200)] == [4, 4, 6, 15, 30, 30]


def test_zivkovic_follows_the_published_update():
    frames = np.random.default_rng(1).permutation(notes(1500, sounds=3)) / 4
    start = Mixture(np.full(3, 1 / 3), frames[:3], np.ones((3, 20)))
    weights, means, variances = start.weights.copy(), start.means.copy(), start.variances.copy()
    memory, c = 300, 0.02
    for t, frame in enumerate(frames, 1):
        rate, gaps = 1 / (memory + t), frame - means
        owned = weights * np.exp(-0.5 * (gaps**2 / variances + np.log(variances)).sum(axis=1))
        owned /= owned.sum()
        weights += rate * (owned / (1 - 3 * c) - weights) - rate * c / (1 - 3 * c)
        steps = (rate * owned / weights)[:, None]
        means += steps * gaps
        variances += steps * (gaps**2 - variances)
    found = zivkovic.refine(start, frames, memory=memory, penalty=c)
    assert found.weights == pytest.approx(weights, abs=0.01)
    assert found.means == pytest.approx(means, abs=0.03)
    assert found.variances == pytest.approx(variances, rel=0.1)


def test_zivkovic_prunes_a_component_that_owns_nothing():
    frames = notes(1000, sounds=1)
    means = np.stack([frames.mean(axis=0), np.full(20, 50)])
    start = Mixture(np.array([0.9, 0.1]), means, np.ones((2, 20)))
    assert len(zivkovic.refine(start, frames, memory=50, penalty=0)) == 2
    assert len(zivkovic.refine(start, frames, memory=50, penalty=0.02)) == 1


@pytest.mark.parametrize(("count", "sounds"), [(3200, 3), (3200, 24), (25_000, 26)])
def test_the_learner_fits_unseen_frames_about_as_well_as_em(count, sounds):
    frames = notes(count, sounds)
    held_out = np.arange(count) % 5 == 0
    mixture = learn(frames[~held_out])
    oracle = GaussianMixture(len(mixture), covariance_type="diag", random_state=0)
    expected = oracle.fit(frames[~held_out].astype(float)).score(frames[held_out])
    assert mixture.log_likelihood(frames[held_out]).mean() > expected - 0.2


def test_a_richer_track_gets_more_components():
    sizes = [len(learn(notes(2580, sounds))) for sounds in (2, 16, 24)]
    assert sizes[0] <= bsas.MIN_COMPONENTS < sizes[1] < sizes[2]


def test_the_mixture_does_not_depend_on_the_blocks():
    frames = notes(BUFFER_FRAMES + 700, sounds=15)
    whole, cut = learn(frames), learn(*np.split(frames, [0, 1, 861, BUFFER_FRAMES + 3]))
    assert np.array_equal(whole.coefficients(), cut.coefficients())


def test_every_part_of_a_long_track_is_remembered():
    parts = [notes(BUFFER_FRAMES, sounds=4, seed=seed) for seed in range(3)]
    whole = learn(*parts)
    for part in parts:
        alone = learn(part).log_likelihood(part).mean()
        assert whole.log_likelihood(part).mean() == pytest.approx(alone - np.log(3), abs=0.3)


def test_joining_keeps_the_mean_and_the_variance():
    def moments(m):
        return m.weights @ np.hstack([m.means, m.variances + m.means**2])

    a, b = (learn(notes(4000, sounds=28, seed=seed)) for seed in (0, 1))
    joined = join(a, b, later_share=0.25)
    assert len(joined) <= MAX_COMPONENTS < len(a) + len(b)
    assert moments(joined) == pytest.approx(0.75 * moments(a) + 0.25 * moments(b), abs=1e-3)


def test_memory_does_not_grow_with_the_track():
    block = notes(900, sounds=20)

    def peak(blocks):
        tracemalloc.start()
        learn(*[block] * blocks)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    learn(block)
    assert peak(200) < 1.2 * peak(25)


DEGENERATE = {
    "one frame": notes(1, 1),
    "80 frames": notes(80, 4),
    "all equal": np.full((2580, 20), 35.7),
    "two values": np.tile([[9.0] * 20, [-9.0] * 20], (1290, 1)),
    "half silent": np.concatenate([np.zeros((1500, 20)), notes(1080, 9)]),
    "a click in a tone": np.concatenate([np.ones((2579, 20)), np.full((1, 20), 200)]),
    "one frame over the buffer": notes(BUFFER_FRAMES + 1, 9),
    "a steady glide": np.linspace(-60, 60, 2580)[:, None] * np.ones(20),
}


@pytest.mark.parametrize("frames", DEGENERATE.values(), ids=DEGENERATE)
def test_degenerate_frames_give_a_sound_mixture(frames):
    mixture = learn(frames)
    assert 1 <= len(mixture) <= MAX_COMPONENTS
    assert mixture.weights.min() > 0
    assert mixture.weights.sum() == pytest.approx(1)
    assert mixture.variances.min() >= VARIANCE_FLOOR * 0.999
    assert np.isfinite(mixture.log_likelihood(frames)).all()


def test_no_frames_is_an_error():
    with pytest.raises(AudioError):
        learn(np.zeros((0, 20)))


def cluster_in_a_new_process(prelude="", **environment):
    script = f"{prelude}import numpy, mixcore.mixture.bsas as b; print(b.cluster(numpy.eye(2), 1))"
    command = [sys.executable, "-B", "-c", script]
    return subprocess.check_output(command, env=os.environ | environment, text=True).strip()


def test_the_loops_are_cached(tmp_path):
    cluster_in_a_new_process(NUMBA_CACHE_DIR=str(tmp_path))
    log = cluster_in_a_new_process(NUMBA_CACHE_DIR=str(tmp_path), NUMBA_DEBUG_CACHE="1")
    assert "data loaded" in log
    assert "data saved" not in log


def test_the_loops_run_where_no_cache_can_be_written():
    # This locator finds a place only for code typed into IPython.
    assert cluster_in_a_new_process(NUMBA_CACHE_LOCATOR_CLASSES="IPythonCacheLocator") == "[0 1]"


def test_the_loops_run_on_a_full_disk(tmp_path):
    pytest.importorskip("resource")
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)); "
    assert cluster_in_a_new_process(full, NUMBA_CACHE_DIR=str(tmp_path)) == "[0 1]"
    assert not list(tmp_path.rglob("*.nbc"))


@pytest.mark.parametrize(("sounds", "dimensions"), [(1, 20), (5, 20), (4, 8)])
def test_figueiredo_finds_the_number_of_tilted_gaussians(sounds, dimensions):
    tilt = np.random.default_rng(1).normal(size=(dimensions, dimensions)) + 4 * np.eye(dimensions)
    frames = notes(3000, sounds, dimensions=dimensions) @ tilt
    found = figueiredo.fit(frames, max_components=12)
    oracle = GaussianMixture(sounds, n_init=3, random_state=0).fit(frames)
    assert len(found) == sounds
    ours, theirs = np.argsort(found.means[:, 0]), np.argsort(oracle.means_[:, 0])
    assert found.means[ours] == pytest.approx(oracle.means_[theirs], abs=0.2)
    assert found.covariances[ours] == pytest.approx(oracle.covariances_[theirs], abs=1)


def test_figueiredo_takes_a_single_feature():
    rng = np.random.default_rng(0)
    values = rng.choice([100, 400, 900], 4000) + rng.normal(0, 30, 4000)
    assert sorted(figueiredo.fit(values).means[:, 0]) == pytest.approx([100, 400, 900], abs=5)


@pytest.mark.parametrize("name", ["80 frames", "all equal", "a click in a tone"])
def test_the_papers_mixtures_survive_degenerate_frames(name):
    frames = DEGENERATE[name]
    assert len(figueiredo.fit(frames)) == 1
    mixture = em.fit(frames)
    assert len(mixture) == em.COMPONENTS
    assert np.isfinite(mixture.log_likelihood(frames)).all()
