"""Kills a server amid edits, imports and jobs, and then checks all that it had confirmed."""

import io
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import requests

from dashboard.analysis.view import View
from dashboard.store.entries import content_hash
from dashboard.store.library import Library
from tests.hosting.serving import Host, eventually
from tests.hosting.tab import Tab
from tests.samples import spike_file

ACTIVITIES = ("edits", "imports", "jobs")
SPIKES = 1000


@dataclass
class Crashes:
    host: Host
    folder: Path
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    confirmed: Counter = field(default_factory=Counter)
    imported: set[str] = field(default_factory=set)
    refits: list[str] = field(default_factory=list)  # since the last check
    # Each spike's unit as the page last showed it saved, and as an unanswered edit would leave it.
    saved: np.ndarray = field(default_factory=lambda: np.zeros(SPIKES, int))
    pending: np.ndarray | None = None

    def __post_init__(self):
        spike_file(self.folder / "sorted.npz", SPIKES)
        (tab := Tab(self.host.origin)).drop(self.folder / "sorted.npz")
        self.address = tab.address
        self._numbers = count()
        self.scores = self._table(tab, "scores.csv")[["PC1", "PC2"]].to_numpy()

    def kill_during(self, activity):
        """Work without a pause, and kill the server a random while after the first success."""
        work, tab, faults = getattr(self, f"_{activity}"), Tab(self.host.origin), []

        def keep_working():
            with suppress(requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
                try:
                    while True:
                        work(tab)
                        self.confirmed[activity] += 1
                except (AssertionError, KeyError, requests.HTTPError) as fault:
                    faults.append(fault)

        before, worker = self.confirmed[activity], threading.Thread(target=keep_working)
        start = time.monotonic()
        worker.start()
        eventually(lambda: self.confirmed[activity] > before or not worker.is_alive())
        # At most as long as the first took, so that kills land in every phase on any machine.
        time.sleep(self.rng.uniform(0, time.monotonic() - start))
        self.host.kill()
        worker.join()
        assert not faults and self.confirmed[activity] > before, faults
        self.host.start()
        self.check()

    def check(self):
        tab, library = Tab(self.host.origin), Library(self.host.workspace / "datasets")
        tab.open(self.address)
        units = self._table(tab, "units.csv")["unit"].to_numpy()
        assert any(np.array_equal(units, state) for state in (self.saved, self.pending))
        self.saved, self.pending = units, None
        entries, unreadable = library.listing()
        assert not unreadable and self.imported <= {entry.id for entry in entries}
        for entry in entries:
            assert content_hash(library.paths(entry, entry.files)) == entry.content_hash
            sheets = [path.read_text() for path in library.paths(entry, entry.sheets)]
            assert sheets == [_SHEET] * entry.name.startswith("table")
        # The newest may be one whose import was never confirmed. It must open all the same.
        for address in (f"explore?dataset={entries[0].id}", *self.refits):
            tab.open(address)
            assert tab.get("status").startswith("All") and not tab.notices
        self.refits.clear()

    def _edits(self, tab):
        if tab.address != self.address:
            tab.open(self.address)
        tab.circle(*self.scores[self.rng.integers(SPIKES)], self.scores[:, 1].std() / 4)
        circle = tab.get("selection", "data")["selection"]
        inside = ((self.scores - circle["centre"]) ** 2).sum(axis=1) <= circle["radius"] ** 2
        # The latest unit is never empty, so its number is the highest so far.
        self.pending = np.where(inside, self.saved.max() + 1, self.saved)
        revision = tab.get("revision", "data")
        tab.click({"edit": "make", "argument": ""})
        assert tab.get("revision", "data") > revision and tab.get("saved") == "Saved"
        self.saved = self.pending

    def _imports(self, tab):
        table, sheet = self.folder / f"table{next(self._numbers)}.csv", self.folder / "sheet.csv"
        values = pd.DataFrame(self.rng.normal(size=(len(_IDS), 12)), pd.Index(_IDS, name="id"))
        values.add_prefix("trait_").to_csv(table)
        sheet.write_text(_SHEET)
        tab.glance(f"library?job={tab.upload(table, sheet)}")
        eventually(lambda: tab.address.startswith("explore") or tab.glance(tab.address))
        self.imported.add(View.from_query(tab.address.partition("?")[2]).dataset)

    def _jobs(self, tab):
        """Refit on ever new rows, which stores a subset and fills the cache."""
        tab.open(self.address)
        tab.circle(*self.scores[self.rng.integers(SPIKES)], self.scores[:, 0].std())
        tab.click("refit-on")
        tab.open(tab.address)
        assert "subset=" in tab.address and tab.get("status").startswith("All")
        self.refits.append(tab.address)

    def _table(self, tab, name):
        text = tab.send("GET", f"download/{name}?{self.address.partition('?')[2]}").text
        return pd.read_csv(io.StringIO(text))


_IDS = [f"S{number}" for number in range(200)]
_SHEET = "id,site\n" + "".join(f"{name},{'ab'[n % 2]}\n" for n, name in enumerate(_IDS))
