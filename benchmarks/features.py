"""Times the server's features one at a time, as a tab without a browser meets them.

python -m benchmarks.features [FEATURE ...]

Each feature gets a new server. Times run to the last answer, without drawing.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import parse_qs

import numpy as np
import psutil

from benchmarks.support import lab_inputs
from benchmarks.support.watching import await_rest, watched
from tests.hosting.serving import Host, eventually
from tests.hosting.tab import Tab
from tests.samples import spike_file

EDITS, LOOKS = 12, 5
DATASETS, DAYS, MANY_SAMPLES = 500, 10, 500_000


def edits(host: Host, _scratch: Path) -> None:
    for count in (3000, 1_000_000):
        tab, rng = Tab(host.origin), np.random.default_rng(0)
        tab.drop(*lab_inputs.spikes(count))
        tab.click("auto-sort")
        tab.open(tab.address)
        await_rest(host)
        times_s: dict[str, list[float]] = {"An edit": [], "An undo": []}

        def edit_and_undo(tab=tab, rng=rng, times_s=times_s) -> None:
            for turn in range(EDITS):
                tab.circle(*rng.normal(0, 30, 2), 120)
                times_s["An edit"].append(seconds(tab.click, {"edit": "make", "argument": ""}))
                if turn % 2:
                    times_s["An undo"].append(seconds(tab.click, "undo"))

        peak_mb = max(watched(host, edit_and_undo).memory_mb)
        assert not [notice for notice in tab.notices if notice.get("color") == "red"], tab.notices
        for name, taken in times_s.items():
            show(f"{name} of {count:,} spikes", statistics.median(taken))
        resident_mb = psutil.Process(host.process.pid).memory_info().rss / 1e6
        print(f"  Server: {peak_mb:.0f} MB at most, {resident_mb:.0f} MB with mapped files")


def scores(host: Host, _scratch: Path) -> None:
    (tab := Tab(host.origin)).drop(*lab_inputs.cohort(MANY_SAMPLES, 200))
    await_rest(host)
    for ending in ("eigenval", "eigenvec", "evec", "csv"):
        address = f"download/scores.{ending}?{tab.address.partition('?')[2]}"
        show(f"scores.{ending} of {MANY_SAMPLES:,} samples", seconds(tab.send, "GET", address))


def library(host: Host, scratch: Path) -> None:
    tab, files = Tab(host.origin), [scratch / f"cell{number}.npz" for number in range(DATASETS)]
    for number, path in enumerate(files):
        spike_file(path, 200, seed=number)
    show(f"Dropping {DATASETS} files", seconds(_taken_in, tab, *files))
    show("Dropping one more", seconds(tab.drop, *lab_inputs.spikes(3000)))
    address = tab.address
    show("Laying out Explore", usually(tab.open, address))
    show("A look for colleagues' changes", usually(partial(tab.set, "look", data=1)))
    show("Laying out Compare", usually(tab.open, address.replace("explore", "compare")))
    show("Laying out the Library", usually(tab.open, "library"))
    show("Searching it", usually(partial(tab.set, "library-search", value="cell 12")))


def reopening(host: Host, _scratch: Path) -> None:
    inputs = {
        "a million spikes": lab_inputs.spikes(1_000_000),
        "20,000 × 100,000": lab_inputs.cohort(20_000, 100_000),
    }
    addresses = {}
    for name, files in inputs.items():
        show(f"Dropping {name}", seconds((tab := Tab(host.origin)).drop, *files))
        addresses[name] = tab.address
    host.kill()
    show("Restarting", seconds(host.start))
    await_rest(host)
    for name, address in addresses.items():
        show(f"Reopening {name}", seconds(Tab(host.origin).open, address))


def series(host: Host, _scratch: Path) -> None:
    tab, days = Tab(host.origin), [lab_inputs.spikes(50_000, day + 1)[0] for day in range(DAYS)]
    show(f"Dropping {DAYS} days of 50,000 spikes", seconds(tab.drop, *days))
    compare = tab.address
    for day in parse_qs(compare.partition("?")[2])["days"][0].split(","):
        tab.open(f"explore?dataset={day.partition(':')[0]}")
        tab.click("auto-sort")
        tab.open(tab.address)
    show("Following their neurons", seconds(tab.open, compare))
    show("Showing that again", usually(tab.open, compare))


def _taken_in(tab: Tab, *files: Path) -> None:
    """The page would go on to compare so many days."""
    job = tab.upload(*files)
    tab.glance("library")
    eventually(
        lambda: (
            tab.set("look-for-jobs", n_intervals=1)
            or job not in tab.get("jobs-shown", "data")
            or time.sleep(0.5)
        )
    )


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def usually(work: Callable[..., object], *arguments: object) -> float:
    return statistics.median(seconds(work, *arguments) for _ in range(LOOKS))


def show(name: str, taken_s: float) -> None:
    print(f"{name:<44}{1000 * taken_s:>9,.0f} ms", flush=True)


FEATURES = {one.__name__: one for one in (edits, scores, library, reopening, series)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", default=list(FEATURES), help=", ".join(FEATURES))
    for name in parser.parse_args().features:
        with tempfile.TemporaryDirectory() as folder, Host(Path(folder, "workspace")) as host:
            await_rest(host)
            FEATURES[name](host, Path(folder))


if __name__ == "__main__":
    main()
