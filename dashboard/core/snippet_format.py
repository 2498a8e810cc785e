"""What a day's snippets look like: what its file states, and what the rig left in the data."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from dashboard.core.dataset import Snippets


class Inversion(StrEnum):
    """What a reader did about an amplifier that inverted the signal; the fact `Polarity`."""

    KEPT = "Recorded inverted, and shown so"
    TURNED_BACK = "Recorded inverted; turned back"


@dataclass(frozen=True)
class SnippetFormat:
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
