"""Observations × features, with what is known about each."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd

from dashboard.core.matrix import Matrix
from dashboard.core.wording import counted

# Annotations of spikes that have a fixed meaning.
TIME, ELECTRODE, UNIT = "time_s", "electrode", "unit"
EVENT = "event"
FILE, FILE_TIME = "file", "file_time_s"  # of a recording that was joined from several
NO_UNIT = 0
CHANNEL_GAP = 0.12  # between the channels of a drawn snippet, as a share of one's length


class Kind(StrEnum):
    GENOTYPES = "genotypes"
    WAVEFORMS = "waveforms"
    TABLE = "table"
    SCORES = "scores"  # that another program computed

    @property
    def observations(self) -> str:
        return _NOUNS[self][0]

    @property
    def features(self) -> str:
        return _NOUNS[self][1]

    def counted(self, number: int) -> str:
        return counted(number, self.observations.removesuffix("s"))


_NOUNS = {
    Kind.GENOTYPES: ("samples", "variants"),
    Kind.WAVEFORMS: ("spikes", "samples"),
    Kind.TABLE: ("rows", "columns"),
    Kind.SCORES: ("samples", "components"),
}


@dataclass(frozen=True)
class Snippets:
    """How a row's features form a waveform: all of channel 1, then all of channel 2."""

    samples: int
    channels: int = 1
    sampling_rate_hz: float | None = None
    microvolts: bool = False  # otherwise the file's own units

    @property
    def positions(self) -> np.ndarray:
        """Where each sample is drawn, (channels, samples): in ms, or in samples without a rate."""
        starts = np.arange(self.channels)[:, None] * self.samples * (1 + CHANNEL_GAP)
        step = 1000 / self.sampling_rate_hz if self.sampling_rate_hz else 1
        return (starts + np.arange(self.samples)) * step


@dataclass(frozen=True)
class Dataset:
    """One recording, panel or table. Rows stay in file order."""

    kind: Kind
    matrix: Matrix
    # One row per observation. Categorical columns are groups; numeric ones are measurements.
    annotations: pd.DataFrame
    # One row per feature: the variants, or a table's column `name`. Waveforms have none.
    # Scores have an `eigenvalue` and its `fraction` of the variance too, which may be NaN.
    features: pd.DataFrame | None = None
    # Text exactly as written in the file, or row numbers from 1 where it has no ids.
    ids: pd.Series = field(default_factory=lambda: pd.Series([], dtype="int64"))
    # The annotation that colours the first picture and that a click selects by.
    group: str | None = None
    # Tells recordings of one file apart, such as "Day 2".
    name: str = ""
    # What the reader found or decided, as label and text; shown to the user.
    facts: dict[str, str] = field(default_factory=dict)
    ploidy: np.ndarray | None = None
    plink_ids: pd.DataFrame | None = None  # FID, IID and SID, or those that a PLINK file gave
    snippets: Snippets | None = None
    ignored: np.ndarray | None = None  # a mask of the rows that the file says to leave out
    # What happened during a recording, on the spikes' clock: `time_s` and a categorical `event`.
    events: pd.DataFrame | None = None
    started: str = ""  # when a recording began, in ISO 8601, if its file says so
    part_starts: tuple[str, ...] = ()  # the same for each file that it was joined from

    def __post_init__(self) -> None:
        if self.ids.empty:
            object.__setattr__(self, "ids", pd.Series(np.arange(1, len(self) + 1)))

    def __len__(self) -> int:
        return self.matrix.shape[0]

    @cached_property
    def times_s(self) -> np.ndarray | None:
        return self.annotations[TIME].to_numpy() if TIME in self.annotations else None

    def take(self, rows: np.ndarray) -> "Dataset":
        """Return these observations, which keep their ids."""
        return replace(
            self,
            matrix=self.matrix.take(rows),
            annotations=self.annotations.iloc[rows].reset_index(drop=True),
            ids=self.ids.iloc[rows].reset_index(drop=True),
            ploidy=None if self.ploidy is None else self.ploidy[rows],
            plink_ids=None if self.plink_ids is None else self.plink_ids.iloc[rows],
            ignored=None if self.ignored is None else self.ignored[rows],
        )
