"""People browse and select while a colleague burdens the server.

python -m benchmarks.load [BURDEN ...] [--people N --seconds S --samples N --variants N]

`pca` has twenty people select for five minutes, beside a 20,000 × 100,000 PCA that never rests.
In `exports`, `fst` and `sheets` one person selects until the colleague's work is done. The server
listens on loopback. A selection is timed from the gesture to the last panel's answer, without
drawing. For a short run, try `--seconds 30 --samples 5000`.
"""

import argparse
import io
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import requests

from benchmarks.support import lab_inputs
from benchmarks.support.watching import Watched, await_rest, watched
from tests.hosting.serving import PATIENCE_S, Host
from tests.hosting.tab import Tab

SPIKES, MANY_SPIKES, SAMPLES, VARIANTS = 80_000, 1_000_000, 2504, 5000
# A person looks at a result for this long on average, and turns to another page this often.
THINKING_S, BROWSING_SHARE = 8.0, 0.15
HURRIED_S = 0.2
TICK_S = 2
ALLOWED_RATIO = 3
SMALL_REPORTS, GROUPINGS, TABS = 7, 8, 4
TRAITS = 400  # which make a sheet of 8 MB
Work = Callable[[], object]


@dataclass
class Crowd:
    origin: str
    scores: dict[str, np.ndarray]  # by the address of each dataset
    times_s: list[float] = field(default_factory=list)
    pages: int = 0
    errors: list[str] = field(default_factory=list)
    leaving: threading.Event = field(default_factory=threading.Event)

    def visit(self, seed: int, thinking_s: float, arrival: threading.Barrier) -> None:
        rng, tab = np.random.default_rng(seed), Tab(self.origin)
        tab.open(rng.choice(list(self.scores)))
        arrival.wait()
        while self._stays(tab, rng.exponential(thinking_s)):
            try:
                self._act(tab, rng)
            except (requests.RequestException, AssertionError) as error:
                self.errors.append(repr(error))
        self.errors += [notice["message"] for notice in tab.notices]

    def _act(self, tab: Tab, rng: np.random.Generator) -> None:
        if self.times_s and rng.random() < BROWSING_SHARE:
            tab.glance("library")
            tab.open(rng.choice(list(self.scores)))
            self.pages += 2
            return
        scores, start = self.scores[tab.address], time.perf_counter()
        tab.circle(*rng.choice(scores), scores[:, 1].std() * rng.uniform(0.3, 1.5))
        self.times_s.append(time.perf_counter() - start)
        assert "selected" in tab.get("status")

    def _stays(self, tab: Tab, pause_s: float) -> bool:
        until = time.monotonic() + pause_s
        while (left_s := until - time.monotonic()) > TICK_S and not self.leaving.wait(TICK_S):
            tab.set("look", data=time.monotonic())
            if "look-for-jobs" in tab.props:
                tab.set("look-for-jobs", n_intervals=1)
        return not self.leaving.wait(max(left_s, 0))

    def percentile_ms(self, percent: int) -> float:
        return 1000 * float(np.percentile(self.times_s or [np.nan], percent))


@dataclass
class Bench:
    host: Host
    asked: argparse.Namespace
    scores: dict[str, np.ndarray] = field(default_factory=dict)
    errors: set[str] = field(default_factory=set)
    idle_ms: float = np.nan

    def prepare(self) -> None:
        for files in (lab_inputs.spikes(SPIKES), lab_inputs.cohort(SAMPLES, VARIANTS)):
            address = self.opened(*files)
            table = pd.read_csv(io.BytesIO(self.download("scores.csv", address)))
            self.scores[address] = table[["PC1", "PC2"]].to_numpy()
        await_rest(self.host)
        print(f"{'':<42}{'Selections':>11}{'Pages':>7}{'Errors':>8}{'Median ms':>11}", end="")
        print(f"{'95th ms':>9}{'Worst ms':>10}{'Lasted s':>10}{'Server MB':>11}")
        self._select_during(self._resting(1 / 30), 1)  # fills what is filled once
        self.idle_ms = self.beside("One person, idle server", self._resting(1 / 10))[0]

    def pca(self) -> None:
        asked, stop, fits = self.asked, threading.Event(), []
        large = self.opened(*lab_inputs.cohort(asked.samples, asked.variants))
        self.beside(f"{asked.people} people", self._resting(1 / 5), asked.people)
        with ThreadPoolExecutor() as pool:
            fitting = pool.submit(keep_fitting, self.host.origin, large, stop, fits)
            name = f"{asked.people} people beside the PCA"
            loaded_ms, run = self.beside(name, self._resting(1), asked.people)
            stop.set()
        fitting.result()
        fifths = ", ".join(f"{np.median(part):.0f}" for part in np.array_split(run.memory_mb, 5))
        ratio = loaded_ms / self.idle_ms
        print(f"  95th percentile against the idle server: {ratio:.1f} (aim: {ALLOWED_RATIO})")
        print(f"  PCAs of {asked.samples:,} × {asked.variants:,} finished meanwhile: {len(fits)}")
        print(f"  The server's private memory in each fifth of the run: {fifths} MB")

    def exports(self) -> None:
        small = self.opened(*lab_inputs.spikes(SPIKES))
        views = [self.opened(*lab_inputs.spikes(MANY_SPIKES))]
        views += [f"{small}&y={2 + number}" for number in range(SMALL_REPORTS)]
        reports = (partial(self.download, "report.zip", view) for view in views)
        self.beside(f"Beside 1 large and {SMALL_REPORTS} small reports", at_once(reports))

    def fst(self) -> None:
        samples, variants = self.asked.samples, self.asked.variants
        files = *lab_inputs.cohort(samples, variants), *lab_inputs.sheet(samples, GROUPINGS)
        large = self.opened(*files)
        views = [f"{large}&colour=group{number}" for number in range(GROUPINGS)]
        tables = (partial(self.download, "fst.csv", view) for view in views)
        self.beside(f"Beside Fst by {GROUPINGS} groupings", at_once(tables))

    def sheets(self) -> None:
        files = *lab_inputs.cohort(SAMPLES, VARIANTS + 1), *lab_inputs.sheet(SAMPLES, 1, TRAITS)
        address = self.opened(*files)
        for is_cached in (True, False):
            self.host.kill()
            if not is_cached:
                shutil.rmtree(self.host.workspace / "cache")
            self.host.start()
            await_rest(self.host)
            openings = [partial(Tab(self.host.origin).open, address) for _ in range(TABS)]
            name = f"Beside {TABS} tabs on {'a cached' if is_cached else 'an uncached'} 8 MB sheet"
            self.beside(name, at_once(openings))

    def beside(self, name: str, work: Work, people: int = 1) -> tuple[float, Watched]:
        """Print how people fare during the work, and return their 95th percentile."""
        crowd, run = self._select_during(work, people)
        median, slow, worst = map(crowd.percentile_ms, (50, 95, 100))
        print(f"{name:<42}{len(crowd.times_s):>11}{crowd.pages:>7}{len(crowd.errors):>8}", end="")
        print(f"{median:>11.0f}{slow:>9.0f}{worst:>10.0f}{run.seconds:>10.1f}", end="")
        print(f"{max(run.memory_mb):>11.0f}", flush=True)
        return slow, run

    def opened(self, *files: Path) -> str:
        (tab := Tab(self.host.origin)).drop(*files)
        return tab.address

    def download(self, name: str, address: str) -> bytes:
        query = address.partition("?")[2]
        return Tab(self.host.origin).send("GET", f"download/{name}?{query}").content

    def _select_during(self, work: Work, people: int) -> tuple[Crowd, Watched]:
        crowd, arrival = Crowd(self.host.origin, self.scores), threading.Barrier(people + 1)
        thinking_s = THINKING_S if people > 1 else HURRIED_S
        with ThreadPoolExecutor(people) as pool:
            visits = [pool.submit(crowd.visit, seed, thinking_s, arrival) for seed in range(people)]
            try:
                arrival.wait(PATIENCE_S)
                run = watched(self.host, work)
            finally:
                crowd.leaving.set()
        for visit in visits:
            visit.result()
        self.errors.update(crowd.errors)
        return crowd, run

    def _resting(self, share: float) -> Work:
        return partial(time.sleep, share * self.asked.seconds)


def at_once(works: Iterable[Work]) -> Work:
    def do_all() -> None:
        with ThreadPoolExecutor(len(listed := list(works))) as pool:
            list(pool.map(lambda work: work(), listed))

    return do_all


def keep_fitting(origin: str, address: str, stop: threading.Event, fits: list[str]) -> None:
    """Each fit differs from all before it, so that none comes from the cache."""
    tab = Tab(origin)
    for number in count():
        options = f"&components={10 + number % 8}&chromosomes=1-{23 + number // 8}"
        tab.glance(address + options)
        while tab.waiting:
            if stop.wait(1):
                return
            tab.glance(tab.address)
        fits.append(tab.get("status"))


BURDENS = {one.__name__: one for one in (Bench.pca, Bench.exports, Bench.fst, Bench.sheets)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("burdens", nargs="*", default=list(BURDENS), help=", ".join(BURDENS))
    sizes = {"people": 20, "seconds": 300, "samples": 20_000, "variants": 100_000}
    for name, default in sizes.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Host(Path(folder, "workspace")) as host:
        (bench := Bench(host, asked)).prepare()
        for name in asked.burdens:
            BURDENS[name](bench)
    sys.exit("\n".join(sorted(bench.errors)) or 0)


if __name__ == "__main__":
    main()
