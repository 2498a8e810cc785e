"""Why is this component here? Signs that it follows something other than what was sought."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
import pandas as pd

from dashboard.core.wording import joined, listed

# A flag needs this share of a component's variance, and this many standard errors.
MIN_SHARE, MIN_ERRORS = 0.3, 4
# A few rows are at most this many and this share of all; they are flagged if they hold half.
FEW_ROWS, FEW_SHARE = 10, 0.03
_TECHNICAL = re.compile(
    r"batch|plate|lane|flow.?cell|chip|array|librar|platform|instrument|machine|sequenc|protocol"
    r"|operator|depth|coverage|reads|missing|call.?rate|contamin|damage|quality"
    r"|(?<![a-z])(run|lab|kit|well|cent(er|re)|sex|gender)(?![a-z])",
    re.IGNORECASE,
)


class Cause(StrEnum):
    MISSINGNESS = "missingness"
    HETEROZYGOSITY = "heterozygosity"
    ANNOTATION = "annotation"
    REGION = "region"
    SAMPLES = "samples"


@dataclass(frozen=True)
class Flag:
    component: int  # counted from 1
    cause: Cause
    subject: str  # the annotation's name, or the region as the `exclude` option takes it
    share: float  # of the component that it accounts for
    warning: bool  # otherwise it is information
    text: str
    rows: tuple[int, ...] = ()  # the few samples


def explained_shares(scores: np.ndarray, values: pd.Series) -> np.ndarray:
    """Return the adjusted R² of each component on a measure or a label; 0 if within chance."""
    measured = pd.api.types.is_numeric_dtype(values)
    present = np.isfinite(values.to_numpy(float, na_value=np.nan)) if measured else values.notna()
    values, scores = values[present], scores[np.asarray(present)]
    n_terms = 1 if measured else values.nunique() - 1
    if not scores.size or values.nunique() < 2 or len(values) < 2 * (n_terms + 1):
        return np.zeros(scores.shape[1])
    scores = scores - scores.mean(axis=0)
    if measured:
        centred = values.to_numpy(float) - values.mean()
        explained = (centred @ scores) ** 2 / (centred @ centred)
    else:
        codes = pd.factorize(values)[0]
        sums = np.array([np.bincount(codes, column) for column in scores.T])
        explained = sums**2 @ (1 / np.bincount(codes))
    shares = explained / np.maximum(np.square(scores).sum(axis=0), 1e-300)
    degrees = len(values) - 1
    # By chance, degrees × R² is about χ², whose root is near normal with variance one half.
    beyond_chance = np.sqrt(degrees * shares) > np.sqrt(n_terms - 0.5) + MIN_ERRORS / np.sqrt(2)
    return beyond_chance * (1 - (1 - shares) * degrees / (degrees - n_terms))


def following(
    scores: np.ndarray, values: np.ndarray, cause: Cause, advice: str, alarming: float = MIN_SHARE
) -> list[Flag]:
    """Flag the components that follow a measure; as a warning from the share `alarming` on."""
    flags = []
    for number, share in _notable(explained_shares(scores, pd.Series(values))):
        text = f"PC{number} follows {cause} ({share:.0%}). {advice}"
        flags.append(Flag(number, cause, cause.value, share, share >= alarming, text))
    return flags


def annotation_flags(scores: np.ndarray, annotations: pd.DataFrame) -> list[Flag]:
    """A label that explains a component is information, unless its name tells of the lab."""
    flags = []
    for name, values in annotations.items():
        technical = bool(_TECHNICAL.search(str(name)))
        for number, share in _notable(explained_shares(scores, values)):
            text = _explains(str(name), {number: share}, technical)
            flags.append(Flag(number, Cause.ANNOTATION, str(name), share, technical, text))
    return flags


def summarised(flags: Sequence[Flag]) -> list[Flag]:
    """Return the warnings first, and each annotation once, with the component it explains best."""
    lines = [flag for flag in flags if flag.cause is not Cause.ANNOTATION]
    for name in dict.fromkeys(flag.subject for flag in flags if flag.cause is Cause.ANNOTATION):
        own = [flag for flag in flags if (flag.cause, flag.subject) == (Cause.ANNOTATION, name)]
        text = _explains(name, {flag.component: flag.share for flag in own}, own[0].warning)
        lines.append(replace(max(own, key=lambda flag: flag.share), text=text))
    return sorted(lines, key=lambda flag: not flag.warning)


def _explains(name: str, shares: dict[int, float], technical: bool) -> str:
    parts = listed(f"{share:.0%} of PC{number}" for number, share in shares.items())
    return joined(f"{name} explains {parts}.", "It may be an artefact." if technical else "")


def few_rows_flags(scores: np.ndarray, rows: np.ndarray, ids: pd.Series, noun: str) -> list[Flag]:
    """`scores` are those of `rows`."""
    few, flags = min(FEW_ROWS, max(int(FEW_SHARE * len(rows)), 2 * (len(rows) >= 30))), []
    for number, column in enumerate(scores.T if few else (), 1):
        if few * max(column.max(), -column.min()) ** 2 <= column @ column / 2:
            continue
        squares = column**2
        top = np.argpartition(squares, -few)[-few:]
        top = top[np.argsort(-squares[top])]
        # Rows that add little beside the farthest are not among the culprits.
        top = top[squares[top] > squares[top[0]] / 10]
        if (share := float(squares[top].sum() / squares.sum())) > 0.5:
            names = ", ".join(map(str, ids.iloc[rows[top]]))
            text = f"PC{number} rests on {len(top)} of the {noun} ({share:.0%}): {names}."
            flags.append(
                Flag(number, Cause.SAMPLES, names, share, True, text, tuple(rows[top].tolist()))
            )
    return flags


def _notable(shares: np.ndarray) -> list[tuple[int, float]]:
    return [(number, s) for number, s in enumerate(shares.tolist(), 1) if s >= MIN_SHARE]
