"""Turns the evidence on single pairs into probabilities, given that a unit has one partner."""

from collections import defaultdict

import numpy as np
import pandas as pd

# Exact sums take time that doubles with each unit on the day that has fewer.
MAX_EXACT_UNITS, MAX_RIVALS = 10, 6
MAX_LOG_ODDS = 30.0
MESSAGE_ROUNDS = 100
MAX_ROUNDS, SETTLED = 40, 0.005
# Imagined units with and without a partner, which keep a share of few units from 0 and 1.
SURVIVAL_PRIOR, RETURN_PRIOR = (1.0, 1.0), (0.2, 1.8)
# Two recordings of one date still differ by their sorts and by the animal's state.
MIN_GAP_DAYS = 0.25


class Candidates:
    """Every pair of an earlier and a later unit on one electrode, as rows of the units' table."""

    def __init__(
        self, earlier: pd.DataFrame, later: pd.DataFrame, days_apart: int, calendar: np.ndarray
    ) -> None:
        """`days_apart` counts recordings, and `calendar` says when each was made, in real days."""
        keys = ["day", "electrode"]
        shifted = later.assign(day=later["day"] - days_apart)
        pairs = earlier.reset_index().merge(shifted.reset_index(), on=keys)
        pairs = pairs.sort_values(["index_x", "index_y"])
        self.a, self.b = pairs["index_x"].to_numpy(), pairs["index_y"].to_numpy()
        self.step = pd.factorize(pairs["day"])[0]  # numbers the pairs of days from 0
        place = pairs["day"].to_numpy() - 1
        gap_days = np.abs(calendar[place + days_apart] - calendar[place])
        # Scales a neuron's change and its odds of being lost, and is 1 for daily recordings. It is
        # a root, because neurons that have lasted a while tend to be the steady ones.
        self.lapse = np.sqrt(gap_days.clip(MIN_GAP_DAYS) / days_apart)
        # The multiple of a day's change. From one recording to the next, changes add up.
        self.growth = self.lapse * days_apart
        # The units on the pair's electrode, on the day that has more and on the other.
        self.more, self.fewer = np.zeros((2, len(pairs)))
        by_size = defaultdict(list)
        for numbers in pairs.groupby(keys).indices.values():
            grid = numbers.reshape(len(np.unique(self.a[numbers])), -1)
            grid = grid if len(grid) >= grid.shape[1] else grid.T
            self.more[numbers], self.fewer[numbers] = grid.shape
            by_size[grid.shape].append(grid)
        # Pair numbers as (electrodes, more, fewer), one array for each size.
        self.grids = tuple(map(np.array, by_size.values()))


def probabilities(pairs: Candidates, log_ratios: np.ndarray, survival: np.ndarray) -> np.ndarray:
    """`survival` is, for each pair of days, the chance that a unit has a partner at all."""
    share = survival[pairs.step]
    # A survivor could be any of the other day's units that no other survivor takes.
    prior_odds = share / (1 - share) / (pairs.more - share * (pairs.fewer - 1))
    odds = np.exp(np.clip(log_ratios + np.log(prior_odds), -MAX_LOG_ODDS, MAX_LOG_ODDS))
    found = np.zeros_like(odds)
    for grid in pairs.grids:
        found[grid] = marginals(odds[grid])
    return found


def survivals(pairs: Candidates, probability: np.ndarray, prior: tuple[float, float]) -> np.ndarray:
    """Return the share of units with a partner, after adding `prior` units with and without."""
    possible = np.bincount(pairs.step, 1 / pairs.more)
    lapse = np.bincount(pairs.step, pairs.lapse) / np.bincount(pairs.step)
    imagined = sum(prior) * prior[0] / (prior[0] + lapse * prior[1])
    return (np.bincount(pairs.step, probability) + imagined) / (possible + sum(prior))


def settled(pairs: Candidates, log_ratios: np.ndarray, prior: tuple[float, float]) -> np.ndarray:
    """Return probabilities that agree with the survival that they imply."""
    probability = prior[0] / sum(prior) / pairs.more
    for _ in range(MAX_ROUNDS):
        survival = survivals(pairs, probability, prior)
        previous, probability = probability, probabilities(pairs, log_ratios, survival)
        if np.abs(probability - previous).max(initial=0) < SETTLED:
            break
    return probability


def marginals(odds: np.ndarray) -> np.ndarray:
    """Weigh each one-to-one pairing in (grids, rows, columns) by the product of its pairs' odds.

    Return the share of all that weight which lies with the pairings that contain each pair.
    """
    if odds.shape[2] <= MAX_EXACT_UNITS:
        return _exact(odds)
    return np.array([_by_rivalry(grid) for grid in odds])


def _exact(odds: np.ndarray) -> np.ndarray:
    """Sum forwards and backwards through the rows, over the sets of columns that are taken."""
    n_grids, n_rows, n_columns = odds.shape
    sets = np.arange(1 << n_columns)
    free = [sets[sets & (1 << column) == 0] for column in range(n_columns)]
    before = np.zeros((n_rows + 1, n_grids, len(sets)))
    before[0, :, 0] = 1
    for row in range(n_rows):
        before[row + 1] = before[row]
        for column, without in enumerate(free):
            taking = before[row][:, without] * odds[:, row, column, None]
            before[row + 1][:, without | (1 << column)] += taking
    weights, after = np.empty_like(odds), np.ones((n_grids, len(sets)))
    for row in reversed(range(n_rows)):
        including = after.copy()
        for column, without in enumerate(free):
            taking = after[:, without | (1 << column)] * odds[:, row, column, None]
            weights[:, row, column] = (before[row][:, without] * taking).sum(axis=1)
            including[:, without] += taking
        after = including
    return weights / after[:, :1, None]


def _by_rivalry(odds: np.ndarray) -> np.ndarray:
    """Sum exactly within small groups of rivals, with all other units as averaged competition."""
    row_claims, column_claims = _propagated(odds)
    found = np.zeros_like(odds)
    for rows, columns in _rivals(odds):
        elsewhere = np.outer(
            1 + row_claims[rows][:, ~columns].sum(axis=1),
            1 + column_claims[~rows][:, columns].sum(axis=0),
        )
        inside = np.ix_(rows, columns)
        found[inside] = _exact(odds[inside][None] / elsewhere)[0]
    by_row = row_claims / (1 + row_claims.sum(axis=1, keepdims=True))
    found = np.where(found > 0, found, by_row)
    # Mixing two methods can leave a unit with slightly more than one partner.
    return found / np.maximum(found.sum(axis=0), found.sum(axis=1, keepdims=True)).clip(min=1)


def _propagated(odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Belief propagation: each pair's odds given its column's other suitors, and its row's.

    Alone it would be far too sure where two units could have changed places.
    """
    other_rows, other_columns = (1 - np.eye(size) for size in odds.shape)
    row_claims = odds
    for _ in range(MESSAGE_ROUNDS):
        column_claims = odds / (1 + row_claims @ other_columns)
        row_claims = odds / (1 + other_rows @ column_claims)
    return row_claims, column_claims


def _rivals(odds: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return masks of rows and columns, joined along the best pairs while the groups stay small."""
    row_group, column_group = np.split(np.arange(sum(odds.shape)), [len(odds)])
    best = np.argsort(-odds, axis=None)[: min((odds > 1).sum(), MAX_EXACT_UNITS * len(odds))]
    for row, column in zip(*np.unravel_index(best, odds.shape), strict=True):
        kept, joined = row_group[row], column_group[column]
        if ((column_group == kept) | (column_group == joined)).sum() <= MAX_RIVALS:
            row_group[row_group == joined] = column_group[column_group == joined] = kept
    return [(row_group == g, column_group == g) for g in np.intersect1d(row_group, column_group)]
