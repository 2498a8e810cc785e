"""All that is needed to put other data on a fit's axes, without the data that was fitted.

Besides the axes, that is the form of the fitted spikes, or what identifies the fitted samples.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd

from dashboard.core.basis import Basis
from dashboard.core.dataset import Kind, Snippets
from dashboard.core.matrix import ALL


class Inversion(StrEnum):
    """What a reader did about an amplifier that inverted the signal; the fact `Polarity`."""

    KEPT = "Recorded inverted, and shown so"
    TURNED_BACK = "Recorded inverted; turned back"


@dataclass(frozen=True)
class SnippetFormat:
    """What a rig made of a day's spikes."""

    snippets: Snippets
    polarity: int  # −1 where spikes point down, 1 up
    clear: bool  # false where they reach nearly as far the other way
    trough: float  # the sample, from 0, at which they point furthest
    onset: float  # and at which they move that way fastest
    crossing: int | None  # the first sample past the threshold, where they are aligned on that
    height: float  # of the small spikes
    noise: float  # the interquartile range at the quiet samples
    # As the file states them; empty if it does not.
    stated_gain: str = ""
    stated_polarity: str = ""  # an Inversion
    # False where the spikes are too few, or have too little in common, to say what the rig did.
    telling: bool = True

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "SnippetFormat":
        fields: dict[str, Any] = record | {"snippets": Snippets(**record["snippets"])}
        return cls(**fields)


@dataclass(frozen=True)
class KnownRows:
    """The samples of a fit, to know them again: projected anew, they must not be inflated."""

    ids: pd.Series
    scores: np.ndarray
    products: np.ndarray  # standardised calls × components, with missing calls at zero
    call_rate: np.ndarray


@dataclass(frozen=True)
class Model:
    kind: Kind
    basis: Basis
    n_features: int  # as read, before any filter
    # The kept features; or all as read, which saves a copy of millions where few are left out.
    listed: pd.DataFrame | None
    snippets: Snippets | None
    # Genotypes only: the share of its due score that a new sample gets on each component.
    shrinkage: np.ndarray | None = None
    known: KnownRows | None = None
    form: SnippetFormat | None = None  # of waveforms, to bring another day into line with

    @property
    def features(self) -> pd.DataFrame | None:
        """The kept ones, in the order of the basis."""
        return None if self.listed is None else self.some_features(ALL)

    def some_features(self, part: slice) -> pd.DataFrame:
        assert self.listed is not None
        are_all_kept = len(self.listed) == len(self.basis.components)
        rows = part if are_all_kept else self.basis.scaling.columns[part]
        return self.listed.iloc[rows].reset_index(drop=True)
