"""Notices a file that lists only the sites at which its samples differ from the genome."""

from dashboard.core.matrix import Moments, Scaling
from dashboard.errors import EigenlensError

# So many sites without the counted allele must be promised for their lack to mean that.
MIN_EXPECTED, LACKING_SHARE = 30, 0.02
# By the share of sites that should have been like that. One sample has about a third, and the
# share falls quickly with more samples.
NOTED_FROM, REFUSED_FROM = 0.02, 0.1


def check_sites(moments: Moments, scaling: Scaling) -> list[str]:
    """`scaling` has the reference's frequencies of the alleles that the new file counts."""
    calls, means = moments.count[scaling.columns], moments.mean[scaling.columns]
    called = calls > 0
    expected = ((1 - scaling.centre[called] / 2) ** (2 * calls[called])).sum()
    if expected < MIN_EXPECTED or (means[called] == 0).sum() > LACKING_SHARE * expected:
        return []
    finding = "The file lists only sites at which a sample has the alternative allele"
    remedy = "Call the samples at all of the reference's sites, with their 0/0 calls."
    if (share := expected / called.sum()) >= REFUSED_FROM:
        raise EigenlensError(f"{finding}, which would misplace its samples. {remedy}")
    return (
        [f"{finding}, which shifts its samples a little. {remedy}"] if share >= NOTED_FROM else []
    )
