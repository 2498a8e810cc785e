"""Simulated files for the benchmarks of the server. Each is written once and then kept."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from dashboard.genetics.simulate import Populations
from dashboard.spikes.simulate import DAYS, RATE_HZ, simulate_day

FOLDER = Path(tempfile.gettempdir(), "pca-inputs")


def spikes(count: int, day: int = 1) -> list[Path]:
    name = f"spikes-{count}-day{day}"

    def write(folder: Path) -> None:
        waveforms, times_s, _ = simulate_day(1 + (day - 1) % len(DAYS), count, seed=day)
        arrays = {"waveforms": waveforms.astype(np.int16), "times": times_s}
        np.savez(folder / f"{name}.npz", **arrays, sampling_rate=RATE_HZ)

    return _kept(name, write)


def cohort(samples: int, variants: int) -> list[Path]:
    name = f"cohort-{samples}x{variants}"
    return _kept(name, lambda folder: Populations(samples, variants).write_plink(folder / name))


def sheet(samples: int, groupings: int, measures: int = 0) -> list[Path]:
    """A cohort's sheet, with columns `group0`, … of 26 groups each, and columns of numbers."""
    name, rng = f"sheet-{samples}x{groupings}x{measures}", np.random.default_rng(0)
    columns = {"id": [f"S{row + 1}" for row in range(samples)]}
    for number in range(groupings):
        columns[f"group{number}"] = np.char.add("Site", rng.integers(26, size=samples).astype(str))
    for number in range(measures):
        columns[f"trait{number}"] = rng.normal(50, 10, samples).round(4)
    table = pd.DataFrame(columns)
    return _kept(name, lambda folder: table.to_csv(folder / f"{name}.csv", index=False))


def _kept(name: str, write: Callable[[Path], object]) -> list[Path]:
    if not (folder := FOLDER / name).exists():
        FOLDER.mkdir(exist_ok=True)
        write(unfinished := Path(tempfile.mkdtemp(dir=FOLDER)))
        unfinished.rename(folder)
    return sorted(folder.iterdir())
