"""Demo data. It is simulated on the spot and written as the files that a lab would bring."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dashboard.genetics.simulate import Populations
from dashboard.spikes.simulate import RATE_HZ, simulate_day

SPIKES_A_DAY = 80_000


@dataclass(frozen=True)
class Demo:
    title: str
    about: str
    write: Callable[[Path], Path]


def _populations(folder: Path) -> Path:
    populations = Populations(600, 20_000, (0.02, 0.012, 0.008, 0.005, 0.003), admixed=0.15)
    return populations.write_plink(folder / "simulated_populations")


def _two_days(folder: Path) -> Path:
    from scipy.io import savemat

    session = np.empty(2, [("wf", object), ("stamps", object), ("sampling_rate", object)])
    for day in (1, 2):
        waveforms, times_s, _neurons = simulate_day(day, SPIKES_A_DAY)
        session[day - 1] = waveforms, times_s, float(RATE_HZ)
    path = folder / "simulated_spikes.mat"
    savemat(path, {"session": session})
    return path


DEMOS = {
    "populations": Demo(
        "Five populations", "600 samples, some admixed, at 20,000 variants", _populations
    ),
    "spikes": Demo("One electrode on two days", "80,000 spikes of 48 samples a day", _two_days),
}
