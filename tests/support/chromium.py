"""Headless Chromium for the map's page, and what a user sees and does there."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

# The middle of the canvas's bright pixels after the next painting. Faded dots are dark.
LIT_SPOT = """async () => {
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    const { data, width } = plot.getContext("2d").getImageData(0, 0, plot.width, plot.height);
    let [x, y, count] = [0, 0, 0];
    for (let n = 0; n < data.length / 4; n++) {
        const brightness = data[4 * n] + data[4 * n + 1] + data[4 * n + 2];
        if (brightness < 250 || data[4 * n + 3] < 200) continue;
        [x, y, count] = [x + (n % width), y + Math.floor(n / width), count + 1];
    }
    const box = plot.getBoundingClientRect();
    return count ? [box.x + x / count, box.y + y / count] : null;
}"""


@contextmanager
def launched():
    names = "chromium", "chromium-browser", "chrome"
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def opened(browser, file, width=1200, height=750, **options):
    """The page, which must raise no error and ask for nothing but local files."""
    viewport = {"width": width, "height": height}
    with browser.new_context(offline=True, viewport=viewport, **options) as context:
        page, errors, requests = context.new_page(), [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(file.as_uri())
        yield page
    assert not errors
    assert all(url.startswith(("file:", "data:")) for url in requests)


def search(page, words, *titles):
    """Type the words, and wait until just these tracks are listed."""
    page.fill("#search", words)
    page.press("#search", "ArrowDown")
    expect(page.locator("#found-list .entry b")).to_have_text(list(titles))


def lit_spot(page):
    """Where in the window the lit dots are, on average, or None if none is in sight."""
    return page.evaluate(LIT_SPOT)


def drag_fingers(page, starts, ends):
    session = page.context.new_cdp_session(page)
    for kind, places in ("touchStart", starts), ("touchMove", ends), ("touchEnd", []):
        points = [{"id": n, "x": x, "y": y} for n, (x, y) in enumerate(places)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
