"""Errors of matching, on arrays from simulate_spikes.py in the shared bench folder.

Simulating takes most of the time, so only the first three scenarios run unless others are named.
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

from dashboard.core.dataset import Dataset
from dashboard.spikes.dataset import electrode_numbers, waveform_dataset
from dashboard.spikes.matching import match_days
from dashboard.spikes.matching.verdicts import false_match_rate

BENCH = Path(__file__).resolve().parents[2] / "shared" / "bench"
simulator = SimpleNamespace(**runpy.run_path(str(BENCH / "simulate_spikes.py")))
ELECTRODES = 96
SIZES = (ELECTRODES, 16, 1)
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

    array = [[new(e) for _ in range(rng.integers(1, 5))] for e in range(ELECTRODES)]
    for _ in range(scenario.days):
        yield array
        array = [[following(n, e) for n in neurons] for e, neurons in enumerate(array)]


def recorded(rng: np.random.Generator, array: list[list[Any]], seconds: float) -> Dataset:
    waves, times_s, neuron = zip(*(simulator.record(rng, n, seconds) for n in array), strict=True)
    return waveform_dataset(
        np.concatenate(waves),
        times_s=np.concatenate(times_s),
        electrode=np.repeat(np.arange(len(array)), list(map(len, waves))),
        unit=np.concatenate(neuron),
        sampling_rate_hz=simulator.RATE_HZ,
    )


def counted(days: list[Dataset]) -> np.ndarray:
    """Return claims, false ones, expected false ones, survivors, missed ones, units, seconds."""
    start = time.perf_counter()
    matching = match_days(days)
    seconds = time.perf_counter() - start
    same, units = matching.pairs.query("verdict == 'same'"), matching.units
    right = (same["unit_a"] == same["unit_b"]).sum()
    expected = len(same) * (false_match_rate(matching.pairs) or 0)
    survivors, later = units["unit"].duplicated().sum(), (units["day"] > 1).sum()
    claims = len(same), len(same) - right, expected
    return np.array([*claims, survivors, survivors - right, later, seconds])


def by_size(scenario: Scenario, seed: int) -> Iterator[np.ndarray]:
    """The array is also cut into smaller ones, which are matched apart and counted together."""
    rng = np.random.default_rng(seed)
    days = [recorded(rng, array, scenario.seconds) for array in populations(rng, scenario)]
    for size in SIZES:
        parts = (
            [day.take(np.flatnonzero(electrode_numbers(day) // size == part)) for day in days]
            for part in range(ELECTRODES // size)
        )
        yield np.sum([counted(part) for part in parts], axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenarios", nargs="+", choices=SCENARIOS, default=list(SCENARIOS)[:3])
    parser.add_argument("--seeds", nargs="+", type=int, default=[11])
    args = parser.parse_args()
    print(f"{'scenario':22}", *(f"{heading:>10}" for heading in HEADINGS))
    for name in args.scenarios:
        counts = np.array([list(by_size(SCENARIOS[name], seed)) for seed in args.seeds])
        worst = (counts[..., 1] + counts[..., 4]).max(axis=0)
        for size, totals, errors in zip(SIZES, counts.sum(axis=0), worst, strict=True):
            values = (f"{round(value, 1):10g}" for value in (size, *totals, errors))
            print(f"{name:22}", *values, flush=True)


if __name__ == "__main__":
    main()
