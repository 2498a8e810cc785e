"""How sound each sample is: its share of calls, and how often they are heterozygous."""

from dataclasses import dataclass

import numpy as np

from dashboard.core.matrix import Matrix, Moments, Scaling, Term

# So many heterozygous calls must be expected for their lack to mean anything.
MIN_EXPECTED = 30
# Outbred samples reach this inbreeding coefficient, give or take so many standard errors.
OUTBRED, OUTBRED_ERRORS = 0.1, 2


@dataclass(frozen=True)
class SampleMeasures:
    call_rate: np.ndarray
    heterozygosity: np.ndarray  # mean of x(2 − x) over the calls: for diploids, the share of 1s
    ploidy: np.ndarray  # as stated or given; but 1 for a diploid without any heterozygous call
    inbreeding: np.ndarray  # of diploids, from 0 to 1; exactly 0 for an outbred one

    def take(self, rows: np.ndarray) -> "SampleMeasures":
        return SampleMeasures(*(values[rows] for values in vars(self).values()))


class CallCounts:
    """Each sample's calls at some variants, and its heterozygous ones, as found and expected."""

    def __init__(self, matrix: Matrix, columns: np.ndarray, means: np.ndarray) -> None:
        ones = np.ones(len(columns))
        terms: list[Term] = [
            (np.isfinite, np.column_stack([ones, expected_heterozygosity(means)])),
            (heterozygosity_of, ones[:, None]),
        ]
        present, mixed = matrix.row_sums(Scaling.as_stored(columns), terms)
        self.n_variants = len(columns)
        self.calls, self.expected, self.heterozygous = present[:, 0], present[:, 1], mixed[:, 0]

    @property
    def shortfall(self) -> np.ndarray:
        """The share of the expected heterozygous calls that is lacking."""
        return 1 - self.heterozygous / np.maximum(self.expected, 1e-9)

    def beyond_outbred(self, inbreeding: np.ndarray) -> np.ndarray:
        """Return 0 within the range of outbred samples, and rise from there to the true value."""
        start = OUTBRED + OUTBRED_ERRORS / np.sqrt(np.maximum(self.expected, MIN_EXPECTED))
        end = np.minimum(3 * start, 1)
        rising = np.minimum(inbreeding, end * (inbreeding - start) / (end - start))
        return np.where(self.expected >= MIN_EXPECTED, rising.clip(0, 1), 0)

    def measures(self, ploidy: np.ndarray, is_given: bool) -> SampleMeasures:
        """Files write pseudo-haploids as diploids. A ploidy that the user gives stands as it is."""
        open_to_doubt = (ploidy == 2) & (not is_given)
        haploid = open_to_doubt & (self.heterozygous == 0) & (self.expected >= MIN_EXPECTED)
        return SampleMeasures(
            self.calls / self.n_variants,
            self.heterozygous / np.where(self.calls > 0, self.calls, np.nan),
            np.where(haploid, 1, ploidy),
            np.where(open_to_doubt, self.beyond_outbred(self.shortfall), 0),
        )


def calls_and_presence(matrix: Matrix, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return two of float32 (variants, samples): the calls, and 1 for each. Gaps are 0 in both."""
    # No call is −1, so about that centre only the gaps are 0.
    calls = matrix.centred_features(columns, np.full(len(columns), -1.0))
    present = (calls != 0).astype(np.float32)
    return calls - present, present


def heterozygosity_of(calls: np.ndarray) -> np.ndarray:
    return calls * (2 - calls)


def expected_heterozygosity(means: np.ndarray) -> np.ndarray:
    """Return 2p(1 − p) from the mean call."""
    return means * (2 - means) / 2


def heterozygous_calls(moments: Moments) -> np.ndarray:
    """Return each variant's sum of x(2 − x)."""
    return moments.count * heterozygosity_of(moments.mean) - moments.squares
