"""Times gestures on the page in Chromium, with a plain Dash app and plink2 as peers.

python -m benchmarks.page [PART ...]
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.genotypes import EXACT, INPUTS, Bench
from benchmarks.support.stopwatch import Timing, timed, typical
from dashboard.spikes.simulate import RATE_HZ, simulate_day
from tests.browser.driving import Server, Visitor, launch

TURNS, USUAL_SPIKES, ELECTRODE_SPIKES, ELECTRODES = 8, 80_000, 3000, 32
HEADINGS = ("Gesture", "Time", "Callbacks", "Sent", "Compared with", "Target")
# Without a GPU, drawing would swamp the peer's time. With a fast one, it costs next to nothing.
NO_GL_DRAWING = """for (const kind of [WebGLRenderingContext, WebGL2RenderingContext]) {
    for (const name of ["drawArrays", "drawElements"]) kind.prototype[name] = () => {};
    const getExtension = kind.prototype.getExtension;
    kind.prototype.getExtension = function (name) {
        const found = getExtension.call(this, name);
        if (found?.drawArraysInstancedANGLE) {
            found.drawArraysInstancedANGLE = found.drawElementsInstancedANGLE = () => {};
        }
        return found;
    };
}"""
SENT = """performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)"""
PICTURE = "document.querySelector('.imagelayer image')"


def lasso(page: Page, turn: int) -> None:
    """Draw around about a quarter of the plot, a little wider with each turn.

    The last stroke comes just before the release, so that no preview has done the work.
    """
    box = page.locator(".nsewdrag").first.bounding_box()
    centre = np.array([box["x"] + 0.3 * box["width"], box["y"] + 0.4 * box["height"]])
    angles, radius = (
        np.linspace(0, 2 * np.pi, 12, endpoint=False),
        (0.22 + 0.004 * turn) * box["height"],
    )
    corners = centre + radius * np.column_stack([np.cos(angles), np.sin(angles)])
    first, *others, last = corners.tolist()
    page.mouse.move(*first)
    page.mouse.down()
    for corner in others:
        page.mouse.move(*corner)
    page.wait_for_timeout(400)
    page.mouse.move(*last)
    page.mouse.up()


def lassos(page: Page) -> Timing:
    return typical(timed(page, partial(lasso, page, turn)) for turn in range(TURNS))


def peer_lassos(browser: Browser, path: Path) -> Timing:
    command = [sys.executable, "-m", "benchmarks.support.plain_app", str(path)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as peer:
        try:
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.set_default_timeout(300_000)
            page.add_init_script(NO_GL_DRAWING)
            page.goto(peer.stdout.readline())
            page.wait_for_function("document.querySelectorAll('.nsewdrag').length === 3")
            return lassos(page)
        finally:
            page.close()
            peer.kill()


def show(title: str, timing: Timing, compared: str = "", target: str = "") -> None:
    figures = f"{timing.ms:,.0f} ms", f"{timing.callbacks:g}", f"{timing.bytes / 1000:,.0f} kB"
    print("|", " | ".join([title, *figures, compared, target]), "|", flush=True)


class Session:
    def __init__(self, browser: Browser, folder: Path) -> None:
        self.browser, self.folder = browser, folder
        self.usual_ms = np.nan  # the lasso on 80,000 spikes, which other gestures are held to
        self.remarks: list[str] = []

    @contextmanager
    def opened(self, *files: Path) -> Iterator[tuple[Visitor, Server]]:
        server = Server(tempfile.mkdtemp(dir=self.folder))
        try:
            user = Visitor(self.browser, server.link)
            user.page.emulate_media(reduced_motion="no-preference")
            # A new server first starts its workers, as it would while the user finds the files.
            time.sleep(5)
            start = time.perf_counter()
            user.drop(*files, wait=False)
            user.page.wait_for_function(PICTURE)
            taken_s, sent = time.perf_counter() - start, user.page.evaluate(SENT) / 1e6
            self.remarks.append(
                f"{files[0].name}: {taken_s:.1f} s from the drop to the picture, "
                f"and {sent:.1f} MB sent before it."
            )
            user.picture()
            yield user, server
            user.context.close()
        finally:
            server.kill()

    def against_usual(self, title: str, timing: Timing, target: str) -> None:
        show(title, timing, f"{timing.ms / self.usual_ms:.1f} times that lasso", f"≤ {target}")

    def spikes(self, count: int, target: str) -> None:
        waveforms, times_s, _ = simulate_day(1, count)
        path = self.folder / f"{count}.npz"
        np.savez(path, waveforms=waveforms, times=times_s, sampling_rate=RATE_HZ)
        with self.opened(path) as (user, server):
            ours = lassos(user.page)
            self.remarks.append(f"{path.name}: {reopening(user, server)}")
        peer_ms = peer_lassos(self.browser, path).ms
        compared = f"{peer_ms / ours.ms:.1f} times as fast as the plain app's {peer_ms:,.0f} ms"
        show(f"Lasso on {count:,} spikes", ours, compared, target)
        if count == USUAL_SPIKES:
            self.usual_ms = ours.ms

    def array(self) -> None:
        with self.opened(simulate_array(self.folder)) as (user, _):
            page, press = user.page, user.page.keyboard.press
            self.against_usual("Lasso on 3,000 sorted spikes", lassos(page), "1")
            edits, undos = [], []
            for turn in range(TURNS):
                timed(page, partial(lasso, page, turn))
                edits.append(timed(page, partial(press, "u")))
                undos.append(timed(page, partial(press, "Control+z")))
            self.against_usual("Make a unit", typical(edits), "1.5")
            self.against_usual("Undo", typical(undos), "1.5")
            steps = (timed(page, partial(press, "n")) for _ in range(TURNS))
            self.against_usual("Next electrode", typical(steps), "1.5")
            names = ("Density", "2D") * (TURNS // 2)
            charts = (timed(page, page.get_by_text(name, exact=True).click) for name in names)
            self.against_usual("Another chart type", typical(charts), "1.5")

    def genotypes(self) -> None:
        bench = Bench(INPUTS, self.folder)
        bed = bench.prepared("block5.bed")
        with self.opened(*(bed.with_suffix(end) for end in (".bed", ".bim", ".fam"))) as (user, _):
            self.against_usual("Lasso on 2,504 samples", lassos(user.page), "1")
            refits = typical(refit_on_half(user, turn) for turn in range(TURNS))
        ids = bed.with_suffix(".fam").read_text().splitlines()[::2]
        (self.folder / "peer.ids").write_text("\n".join(ids))
        peer_s = min(bench.plink2(EXACT + " --keep {out}.ids", bed.name) for _ in range(3)).seconds
        compared = f"{1000 * peer_s / refits.ms:.1f} times as fast as plink2's {peer_s:.2f} s"
        show("Refit on half of 2,504 × 100,000", refits, compared, "3")


def simulate_array(folder: Path) -> Path:
    days = [simulate_day(1, ELECTRODE_SPIKES, seed) for seed in range(ELECTRODES)]
    waveforms, times_s, units = map(np.concatenate, zip(*days, strict=True))
    electrodes = np.repeat(np.arange(ELECTRODES) + 1, ELECTRODE_SPIKES)
    arrays = {"waveforms": waveforms, "times": times_s, "units": units, "electrodes": electrodes}
    np.savez(path := folder / "array.npz", sampling_rate=RATE_HZ, **arrays)
    return path


def refit_on_half(user: Visitor, turn: int) -> Timing:
    """Each turn cuts the samples along another line, so that no fit comes from the cache."""
    low, high = user.figure()["layout"]["yaxis"]["range"]
    left, right = user.figure()["layout"]["xaxis"]["range"]
    cut = np.median(user.points()[:, 0]) + 0.002 * turn * (right - left)
    user.drag([(cut, 0.98 * low), (cut, 0.98 * high), (left, high), (left, low)])
    timing = timed(user.page, partial(user.page.keyboard.press, "f"))
    user.key("b")
    return timing


def seconds_to(page: Page, address: str, condition: str) -> float:
    page.goto("about:blank")
    start = time.perf_counter()
    page.goto(address)
    page.wait_for_function(condition)
    return time.perf_counter() - start


def reopening(user: Visitor, server: Server) -> str:
    """Time the empty page and the picture, each as the first after a restart."""
    targets = (
        (f"{server.origin}/explore", "document.querySelector('.obstacle')"),
        (user.page.url.partition("&")[0], PICTURE),
    )
    times: list[list[float]] = [[], []]
    for _ in range(3):
        for taken, (address, condition) in zip(times, targets, strict=True):
            user.page.goto("about:blank")
            server.kill()
            server.start()
            time.sleep(5)
            taken.append(seconds_to(user.page, address, condition))
    empty_s, picture_s = map(statistics.median, times)
    return (
        f"after a restart, the picture takes {picture_s:.2f} s and an empty page {empty_s:.2f} s."
    )


PARTS: dict[str, Callable[[Session], None]] = {
    "usual": lambda session: session.spikes(USUAL_SPIKES, "3"),
    "array": Session.array,
    "genotypes": Session.genotypes,
    "million": lambda session: session.spikes(1_000_000, "20"),
}


def main() -> None:
    print("|", " | ".join(HEADINGS), "|\n" + "|---" * len(HEADINGS) + "|")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        session = Session(launch(playwright), Path(folder))
        for name in sys.argv[1:] or PARTS:
            PARTS[name](session)
        print("", *session.remarks, sep="\n")


if __name__ == "__main__":
    main()
