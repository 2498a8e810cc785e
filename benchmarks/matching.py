"""Errors of matching, on arrays from simulate_spikes.py in the shared bench folder.

Simulating takes most of the time, so only the first three scenarios run unless others are named.
Each ends with a calibration table: stated probabilities beside the share that is true.
"""

import argparse
import itertools
import runpy
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from dashboard.core.dataset import UNIT, Dataset
from dashboard.spikes.dataset import electrode_numbers, waveform_dataset
from dashboard.spikes.matching import match_days
from dashboard.spikes.matching.overruling import ends_of
from dashboard.spikes.matching.units import rows_by_unit
from dashboard.spikes.matching.verdicts import keys_of
from dashboard.spikes.sorting import sort_spikes

BENCH = Path(__file__).resolve().parents[2] / "shared" / "bench"
simulator = SimpleNamespace(**runpy.run_path(str(BENCH / "simulate_spikes.py")))
SMALLER_ARRAYS = (16, 1)
PROBABILITY_EDGES = (0, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 1)
TRUTH = "neuron"
# Sums over the seeds; then the most errors, false and missed, that one seed had.
HEADINGS = (
    *("electrodes", "same", "false", "expected", "survivors", "missed", "units", "seconds"),
    "worst",
)


@dataclass(frozen=True)
class Scenario:
    survival: float = 0.7
    spread: float = 1  # times the simulator's change from day to day
    electrode_share: float = 0  # of the variance in waveform, which its neurons have in common
    days: int = 2
    seconds: float = 300
    electrodes: int = 96
    sorted_here: bool = False  # automatically; otherwise the units are the true neurons
    gaps_days: tuple[int, ...] = (1,)  # between recordings, in turn

    @property
    def calendar(self) -> np.ndarray:
        return np.cumsum([0, *np.resize(self.gaps_days, self.days - 1)])


SORTED = Scenario(0.8, 0.5, days=6, seconds=120, electrodes=24, sorted_here=True)


SCENARIOS = {
    "default": Scenario(),
    "survival-0.3": Scenario(survival=0.3),
    "survival-0": Scenario(survival=0),
    "half-spread": Scenario(spread=0.5),
    "wider-spread": Scenario(spread=1.5),
    "double-spread": Scenario(spread=2),
    "neighbours": Scenario(electrode_share=0.5),
    "neighbours-survival-0": Scenario(survival=0, electrode_share=0.5),
    "twenty-days": Scenario(days=20, seconds=30),
    "sorted": replace(SORTED, electrode_share=0.5),
    "sorted-alike": replace(SORTED, electrode_share=0.9),
    "gaps": Scenario(0.95, 0.5, days=5, seconds=60, electrodes=24, gaps_days=(1, 1, 14)),
}


def drifted(rng: np.random.Generator, neuron: Any, spread: float) -> Any:
    later = vars(simulator.next_day(rng, neuron))
    changed = {
        name: value * (later[name] / value) ** spread
        for name, value in vars(neuron).items()
        if name != "number" and np.all(value)
    }
    changed["depth_sd"] = max(changed["depth_sd"], 4.5)
    return replace(neuron, **changed)


def populations(rng: np.random.Generator, scenario: Scenario) -> Iterator[list[list[Any]]]:
    """Yield each day's neurons, electrode by electrode. Neuron numbers also serve as units."""
    numbers = itertools.count(1)
    drawn = [simulator.new_neuron(rng, 0) for _ in range(1000)]
    middle = np.mean([np.log([n.depth_sd, *n.shape]) for n in drawn], axis=0)
    shares = np.sqrt([1 - scenario.electrode_share, scenario.electrode_share])

    def new(electrode: int) -> Any:
        neuron = simulator.new_neuron(rng, next(numbers))
        both = np.log([[n.depth_sd, *n.shape] for n in (neuron, drawn[electrode])])
        depth_sd, *shape = np.exp(middle + shares @ (both - middle))
        return replace(neuron, depth_sd=max(depth_sd, 4.5), shape=np.array(shape))

    def following(neuron: Any, electrode: int) -> Any:
        stays = rng.random() < scenario.survival
        return drifted(rng, neuron, scenario.spread) if stays else new(electrode)

    array = [[new(e) for _ in range(rng.integers(1, 5))] for e in range(scenario.electrodes)]
    for day in range(scenario.calendar[-1] + 1):
        if day in scenario.calendar:
            yield array
        array = [[following(n, e) for n in neurons] for e, neurons in enumerate(array)]


def recorded(rng: np.random.Generator, array: list[list[Any]], scenario: Scenario) -> Dataset:
    electrodes = (simulator.record(rng, neurons, scenario.seconds) for neurons in array)
    waves, times_s, neuron = zip(*electrodes, strict=True)
    day = waveform_dataset(
        np.concatenate(waves),
        times_s=np.concatenate(times_s),
        electrode=np.repeat(np.arange(len(array)), list(map(len, waves))),
        sampling_rate_hz=simulator.RATE_HZ,
    )
    truth = np.concatenate(neuron)
    units = pd.Categorical(sort_spikes(day) if scenario.sorted_here else truth)
    return replace(day, annotations=day.annotations.assign(**{UNIT: units, TRUTH: truth}))


def judged(days: list[Dataset], calendar: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the pairs with whether each is `true`, and the counts of HEADINGS.

    A unit is the neuron that most of its spikes come from. Noise is never the same neuron.
    """
    start = time.perf_counter()
    pairs = match_days(days, calendar).pairs
    seconds = time.perf_counter() - start
    neurons = {
        (number, electrode, unit): np.bincount(day.annotations[TRUTH].to_numpy()[rows]).argmax()
        for number, day in enumerate(days, 1)
        for electrode, unit, rows in rows_by_unit(day)
    }
    ends = [(neurons[a], neurons[b]) for a, b in map(ends_of, keys_of(pairs))]
    pairs["true"] = np.array([a == b != 0 for a, b in ends], bool)
    same = pairs[pairs["verdict"] == "same"]
    right = same["true"].sum()
    sightings = {(day, neuron) for (day, *_), neuron in neurons.items() if neuron}
    survivors = len(sightings) - len({neuron for _, neuron in sightings})
    claims = len(same), len(same) - right, (1 - same["probability"]).sum()
    later = sum(day > 1 for day, *_ in neurons)
    return pairs, np.array([*claims, survivors, survivors - right, later, seconds])


def by_size(scenario: Scenario, seed: int) -> tuple[pd.DataFrame, list[np.ndarray]]:
    """The array is also cut into smaller ones, which are matched apart and counted together."""
    rng = np.random.default_rng(seed)
    days = [recorded(rng, array, scenario) for array in populations(rng, scenario)]
    pairs, whole = judged(days, scenario.calendar)
    counts = [whole]
    for size in SMALLER_ARRAYS:
        parts = (
            [day.take(np.flatnonzero(electrode_numbers(day) // size == part)) for day in days]
            for part in range(scenario.electrodes // size)
        )
        counts.append(np.sum([judged(part, scenario.calendar)[1] for part in parts], axis=0))
    return pairs, counts


def calibration(pairs: pd.DataFrame) -> pd.DataFrame:
    bands = pd.cut(pairs["probability"], PROBABILITY_EDGES, include_lowest=True)
    return pairs.groupby(bands).agg(
        pairs=("true", "size"), stated=("probability", "mean"), observed=("true", "mean")
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenarios", nargs="+", choices=SCENARIOS, default=list(SCENARIOS)[:3])
    parser.add_argument("--seeds", nargs="+", type=int, default=[11])
    args = parser.parse_args()
    for name in args.scenarios:
        print(f"{'scenario':22}", *(f"{heading:>10}" for heading in HEADINGS))
        pairs, each = zip(*(by_size(SCENARIOS[name], seed) for seed in args.seeds), strict=True)
        counts, sizes = np.array(each), (SCENARIOS[name].electrodes, *SMALLER_ARRAYS)
        worst = (counts[..., 1] + counts[..., 4]).max(axis=0)
        for size, totals, errors in zip(sizes, counts.sum(axis=0), worst, strict=True):
            values = (f"{round(value, 1):10g}" for value in (size, *totals, errors))
            print(f"{name:22}", *values)
        print(calibration(pd.concat(pairs)).round(5), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
