"""Times a gesture inside the browser, from the user's input until the page has been painted."""

import statistics
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass

from playwright.sync_api import Page

from tests.browser.driving import settle

# Notes the input, and the first frame after each change of the page's content. A picture counts
# when it has loaded. Labels that follow the pointer are no answer to the gesture, and neither is
# the empty element that Dash adds to its root for each request.
_WATCH = """() => {
    if (window.watch) return;
    window.watch = {};
    for (const type of ["pointerup", "keydown"]) {
        addEventListener(type, ({ timeStamp }) => (watch = { start: timeStamp }), true);
    }
    const mark = () => requestAnimationFrame(() => setTimeout(() => {
        watch.ms = performance.now() - watch.start;
    }));
    const changes = { subtree: true, childList: true, characterData: true };
    const isAside = ({ target }) =>
        target.id === "react-entry-point" || target.closest?.(".hoverlayer");
    new MutationObserver((records) => records.every(isAside) || mark())
        .observe(document.body, { ...changes, attributeFilter: ["d", "href", "transform"] });
    document.addEventListener("load", mark, true);
}"""
_READ = """() => {
    const calls = performance.getEntriesByType("resource").filter(({ name, startTime }) =>
        name.includes("_dash-update") && startTime > watch.start
        && startTime < watch.start + watch.ms);
    performance.clearResourceTimings();
    return [watch.ms, calls.length, calls.reduce((sum, call) => sum + call.decodedBodySize, 0)];
}"""
REST_MS = 400


@dataclass(frozen=True)
class Timing:
    ms: float
    callbacks: float
    bytes: float


def timed(page: Page, gesture: Callable[[], object]) -> Timing:
    """The gesture's last release of the mouse, or its last key, starts the watch."""
    page.evaluate(_WATCH)
    gesture()
    page.wait_for_function("watch.ms", polling=100)
    page.wait_for_timeout(REST_MS)
    settle(page)
    page.wait_for_timeout(REST_MS)
    return Timing(*page.evaluate(_READ))


def typical(timings: Iterable[Timing]) -> Timing:
    """Return the medians of all but the first, which has to compile scripts."""
    _, *later = map(astuple, timings)
    return Timing(*map(statistics.median, zip(*later, strict=True)))
