"""From probabilities to verdicts, and users' own verdicts on top of those."""

import numpy as np
import pandas as pd

SAME, DIFFERENT, UNSURE = VERDICTS = ("same", "different", "unsure")
PAIR_KEY = ("electrode", "day_a", "unit_a", "day_b", "unit_b")
PAIR_ORDER = ["day_a", "day_b", "electrode", "unit_a", "unit_b"]
PairKey = tuple[int, int, int, int, int]

# Above a half, no unit can have two partners.
MIN_SAME_PROBABILITY, MAX_DIFFERENT_PROBABILITY = 0.85, 0.1
# False ones must stay under this share with 95% confidence, which is so many standard deviations.
MAX_FALSE_SHARE, CONFIDENCE_SDS = 0.05, 1.65
# Among few pairs that is too strict, as the count is far from normal. This share is always allowed.
SAFE_FALSE_SHARE = 0.01
# The pair itself must speak for one neuron; that most others survived is not enough.
MIN_SAME_LOG_RATIO = np.log(3)
EXPLANATION = (
    f"Different is under {MAX_DIFFERENT_PROBABILITY:.0%}. Same takes at least "
    f"{MIN_SAME_PROBABILITY:.0%}, and among few pairs about {1 - SAFE_FALSE_SHARE:.0%}, so that "
    f"under {MAX_FALSE_SHARE:.0%} of them are false. The rest are unsure. A verdict that "
    "“follows” gave way to one of yours, which it would contradict."
)


def decide(probability: np.ndarray, log_ratios: np.ndarray, step: np.ndarray) -> np.ndarray:
    """For each pair of days, accept the likeliest pairs while few are expected to be false."""
    verdicts = np.where(probability < MAX_DIFFERENT_PROBABILITY, DIFFERENT, UNSURE)
    eligible = (probability >= MIN_SAME_PROBABILITY) & (log_ratios >= MIN_SAME_LOG_RATIO)
    for days in np.unique(step):
        rows = np.flatnonzero(eligible & (step == days))
        rows = rows[np.argsort(-probability[rows], kind="stable")]
        chance, claims = 1 - probability[rows].clip(max=1), np.arange(1, len(rows) + 1)
        expected, sd = np.cumsum(chance), np.sqrt(np.cumsum(chance * (1 - chance)))
        allowed = np.maximum(
            MAX_FALSE_SHARE * claims - CONFIDENCE_SDS * sd, SAFE_FALSE_SHARE * claims
        )
        verdicts[rows[: claims[expected <= allowed].max(initial=0)]] = SAME
    return verdicts


def false_match_rate(pairs: pd.DataFrame) -> float | None:
    """Return the expected share of false ones among the `same` verdicts, if there are any."""
    accepted = pairs.loc[pairs["verdict"] == SAME, "probability"]
    return float(1 - accepted.mean()) if len(accepted) else None


def keys_of(pairs: pd.DataFrame) -> list[PairKey]:
    return list(map(tuple, pairs[list(PAIR_KEY)].to_numpy().tolist()))
