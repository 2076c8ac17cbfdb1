"""Where the network's weights come from: a folder, musicnn's wheel, or the download.

Importing this is cheap, so any command can ask whether the download is there.
"""

import hashlib
import os
import zipfile
from pathlib import Path
from typing import IO

from platformdirs import user_data_path

from mixcore.errors import WeightsError

# The file's place in musicnn's repository and in its wheel.
MEMBER = "musicnn/MSD_musicnn/.data-00000-of-00001"
SIZE = 9_465_596
SHA256 = "8579734ee6388f799ed0def4bbd0d1fdcbeaf213ef2a9dc860917bd76a303de6"
REPOSITORY = (
    "https://raw.githubusercontent.com/jordipons/musicnn/516acb2a0ff5ef73f64547898e018e793152c506"
)
# This environment variable may hold an address to use in place of REPOSITORY.
MIRROR_VARIABLE = "MUSICNN_MIRROR"
TIMEOUT_SECONDS = 30


def read_weights(source: str | os.PathLike[str]) -> bytes:
    """The checked bytes of the weights. Raises WeightsError.

    The source is musicnn's wheel, the weights' file, its folder, or one of the two above that.
    """
    try:
        with _open(Path(source)) as file:
            data = file.read(SIZE + 1)
    except (FileNotFoundError, KeyError) as error:
        raise WeightsError(f"there are no weights of MSD_musicnn in {source}") from error
    except Exception as error:  # A damaged archive raises errors of many kinds.
        if isinstance(error, OSError) and error.strerror:
            raise WeightsError(f"cannot read the weights in {source}: {error.strerror}") from error
        raise WeightsError(f"{source} is damaged, or is not musicnn's wheel") from error
    if hashlib.sha256(data).hexdigest() != SHA256:
        raise WeightsError(f"the weights in {source} are damaged, or are not those of MSD_musicnn")
    return data


def downloaded() -> Path | None:
    """The folder that `download` has filled, if it has. The contents are not checked."""
    file = _download_path()
    return file.parent if os.access(file, os.F_OK) else None


def download() -> Path:
    """Fetch the weights unless a sound copy is there, and give their folder. Raises WeightsError.

    A terminal shows a progress bar. This is the only function of mixcore that contacts a host.
    """
    import pooch
    import requests
    from tqdm import tqdm

    file = _download_path()
    url = f"{(os.environ.get(MIRROR_VARIABLE) or REPOSITORY).rstrip('/')}/{MEMBER}"
    pooch.get_logger().setLevel("WARNING")
    bar = tqdm(desc="musicnn", total=SIZE, unit="B", unit_scale=True, leave=False, disable=None)
    downloader = pooch.HTTPDownloader(progressbar=bar, timeout=TIMEOUT_SECONDS)
    try:
        with bar:
            pooch.retrieve(url, f"sha256:{SHA256}", file.name, file.parent, downloader=downloader)
    except requests.HTTPError as error:
        status = error.response.status_code if error.response is not None else "an error"
        raise WeightsError(f"cannot download {url}: the server answers {status}") from error
    except requests.RequestException as error:
        raise WeightsError(f"cannot download {url}: the connection failed") from error
    except OSError as error:
        raise WeightsError(f"cannot save the weights in {file.parent}: {error.strerror}") from error
    except ValueError as error:
        raise WeightsError(f"{url} is not the expected file, so it was not kept") from error
    return file.parent


def _download_path() -> Path:
    return user_data_path("beets-timbre", appauthor=False) / MEMBER


def _open(source: Path) -> IO[bytes]:
    parts = Path(MEMBER).parts
    if source.is_file() and source.name != parts[-1]:
        with zipfile.ZipFile(source) as wheel:
            return wheel.open(MEMBER)
    for depth in range(len(parts) + 1):
        if (file := source.joinpath(*parts[depth:])).is_file():
            return file.open("rb")
    raise FileNotFoundError(source)
