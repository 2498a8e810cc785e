"""Gives samples the likeliest of a reference's groups, or none, and their shares of each.

Each group is a cloud on the components, with its own shape. A sample's own uncertainty widens it.
"""

from dataclasses import dataclass

import numpy as np

from dashboard.genetics.crowds import beyond_the_edge

# A group's shape starts from that of the usual group, which counts as so many members more than
# there are components.
PRIOR_MEMBERS = 2
# A member lies outside its group's bound this seldom, if the cloud is normal.
OUTSIDE = 1e-3
# Real clouds have tails, so the bound lies at least this far beyond nearly all members.
MEMBERS_WITHIN, TAIL_MARGIN = 0.99, 1.25
MAX_DEGREES = 100
# As a share of the standard deviation between the groups' centres.
MAX_ERROR = 0.5
# The chance, beforehand, that a sample is of none of the groups. It then lies anywhere among them.
STRANGERS, STRANGER_DEGREES = 0.2, 4
# Where groups outnumber components, many mixtures fit alike. This prefers the near groups.
NEARNESS = 1e-3


@dataclass(frozen=True)
class Guesses:
    groups: np.ndarray  # the likeliest of each sample
    probabilities: np.ndarray  # of that, against the other groups and against none
    fits: np.ndarray  # is that likelier than none, and does it lie within the group's bound?


class Groups:
    """`scores` are in units in which a sample's error is alike on all components."""

    def __init__(self, scores: np.ndarray, codes: np.ndarray) -> None:
        """Every code from 0 on has two members or more."""
        self._learn(scores, codes)
        guesses = self._cross_validated(scores, codes)
        # A mislabelled member would stretch its group toward the one that it belongs to.
        astray = (guesses.groups != codes) & guesses.fits & self._is_far(scores, codes)
        sound = ~astray | (np.bincount(codes, ~astray)[codes] < 2)
        self._learn(scores[sound], codes[sound])
        self.members = self._cross_validated(scores, np.where(sound, codes, -1))

    def guess(self, scores: np.ndarray, variances: np.ndarray) -> Guesses:
        """`variances` is what each sample's error has beyond that of the members."""
        return self._decided(*self._distances(scores, variances), self._anywhere(scores, variances))

    def at_the_edge(self, scores: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
        """Mark the samples that crowd just outside their group, on the first `count` components."""
        marked = np.zeros(len(scores), bool)
        for group, members in enumerate(self.member_scores):
            sides = scores[groups == group], members
            marked[groups == group] = beyond_the_edge(
                *((s / self.usual_sd)[:, :count] for s in sides)
            )
        return marked

    def can_tell(self, variances: np.ndarray) -> np.ndarray:
        """Are these errors small beside the groups' widest spread?"""
        return variances < MAX_ERROR**2 * self.everyone[1].max()

    def shares(self, scores: np.ndarray) -> np.ndarray:
        """Return the mixture of the groups' centres that lies nearest, as (samples, groups)."""
        from scipy.optimize import nnls

        wanted = np.append(np.zeros(scores.shape[1] + len(self.centres)), 1)
        size = max(float(np.abs(self.centres).max()), 1e-12)
        shares = np.empty((len(scores), len(self.centres)))
        for row, point in enumerate(scores):
            # Whatever their sum, the weights that cancel these offsets best are in the same ratio.
            offsets = (self.centres - point).T / size
            ridge = NEARNESS * np.diag(np.linalg.norm(offsets, axis=0))
            weights = nnls(np.vstack([offsets, ridge, np.ones(len(ridge))]), wanted)[0]
            shares[row] = weights / weights.sum()
        return shares

    def _learn(self, scores: np.ndarray, codes: np.ndarray) -> None:
        from scipy.special import fdtri

        self.sizes, count = np.bincount(codes), scores.shape[1]
        members = [scores[codes == code] for code in range(len(self.sizes))]
        self.centres = np.array([own.mean(axis=0) for own in members])
        usual = np.median([own.var(axis=0, ddof=1) for own in members], axis=0)
        usual = np.diag(np.maximum(usual, 1e-9 * scores.var(axis=0).max() + 1e-30))
        self.member_scores, self.usual_sd = members, np.sqrt(np.diag(usual))
        between = np.atleast_2d(np.cov(self.centres.T, bias=True)) + usual
        self.everyone = self.centres.mean(axis=0), *np.linalg.eigh(between)
        prior = count + PRIOR_MEMBERS
        scatters = [
            np.atleast_2d(np.cov(own.T)) * (len(own) - 1) + prior * usual for own in members
        ]
        self.worth = self.sizes - 1 + prior  # the degrees of freedom of each scatter
        self.degrees = np.minimum(self.worth - count + 1, MAX_DEGREES)
        # A new member varies about the true centre, which is itself uncertain.
        widening = (1 + 1 / self.sizes) / self.worth
        self.variances, self.axes = np.linalg.eigh(np.array(scatters) * widening[:, None, None])
        bounds = count * fdtri(count, self.degrees, 1 - OUTSIDE) * (1 + (count - 1) / self.worth)
        distances = self._own_distances(scores, codes)[0]
        tails = [
            np.quantile(distances[codes == c], MEMBERS_WITHIN, method="lower")
            for c in range(len(members))
        ]
        self.bounds = np.maximum(bounds, TAIL_MARGIN * np.array(tails))

    def _distances(self, scores: np.ndarray, extra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return squared Mahalanobis distances and log determinants, both (samples, groups)."""
        distances, volumes = np.empty((2, len(scores), len(self.centres)))
        for group, (centre, axes) in enumerate(zip(self.centres, self.axes, strict=True)):
            cloud = centre, self.variances[group], axes
            distances[:, group], volumes[:, group] = _from_cloud(scores, extra, *cloud)
        return distances, volumes

    def _own_distances(
        self, scores: np.ndarray, codes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each member's distance from its group without it, and the change in volume."""
        turned = np.vecmat(scores - self.centres[codes], self.axes[codes])
        size, worth = self.sizes[codes], self.worth[codes]
        own_share = (turned**2 / self.variances[codes]).sum(axis=1) * (1 + 1 / size) / worth
        # Taking one member out of a scatter matrix, by Sherman and Morrison.
        left = np.maximum(1 - own_share * size / (size - 1), 1e-9)
        return (1 - left) / left * (worth - 1), np.log(left)

    def _is_far(self, scores: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """By medians, as several strays would shield each other from the group's own shape."""
        far = np.zeros(len(codes), bool)
        for code in range(len(self.sizes)):
            own = scores[codes == code]
            distances = np.linalg.norm(own - np.median(own, axis=0), axis=1)
            far[codes == code] = distances > 4 * np.median(distances)
        return far

    def _cross_validated(self, scores: np.ndarray, codes: np.ndarray) -> Guesses:
        """Guess for each member as if it were new. A code of −1 was not learnt from."""
        distances, volumes = self._distances(scores, np.zeros(len(scores)))
        rows = np.flatnonzero(codes >= 0)
        distances[rows, codes[rows]], change = self._own_distances(scores[rows], codes[rows])
        volumes[rows, codes[rows]] += change
        return self._decided(distances, volumes, self._anywhere(scores, np.zeros(len(scores))))

    def _anywhere(self, scores: np.ndarray, extra: np.ndarray) -> np.ndarray:
        """Return the log density of a stranger's scores."""
        distances, volumes = _from_cloud(scores, extra, *self.everyone)
        return _log_density(distances, volumes, scores.shape[1], np.array(STRANGER_DEGREES))

    def _decided(self, distances: np.ndarray, volumes: np.ndarray, anywhere: np.ndarray) -> Guesses:
        """All groups are equally likely beforehand."""
        from scipy.special import softmax

        logs = _log_density(distances, volumes, self.centres.shape[1], self.degrees)
        odds = STRANGERS / (1 - STRANGERS) * len(self.centres)
        chances = softmax(np.column_stack([logs, anywhere + np.log(odds)]), axis=1)
        best, rows = logs.argmax(axis=1), np.arange(len(logs))
        fits = (distances[rows, best] <= self.bounds[best]) & (chances[:, -1] < 0.5)
        return Guesses(best, chances[rows, best], fits)


def _from_cloud(
    scores: np.ndarray,
    extra: np.ndarray,
    centre: np.ndarray,
    variances: np.ndarray,
    axes: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    widened = variances + extra[:, None]
    return (np.square((scores - centre) @ axes) / widened).sum(axis=1), np.log(widened).sum(axis=1)


def _log_density(
    distances: np.ndarray, volumes: np.ndarray, count: int, degrees: np.ndarray
) -> np.ndarray:
    """Of Student's t in `count` dimensions, but for a constant."""
    from scipy.special import gammaln

    heights = gammaln((degrees + count) / 2) - gammaln(degrees / 2) - count / 2 * np.log(degrees)
    return heights - (volumes + (degrees + count) * np.log1p(distances / degrees)) / 2
