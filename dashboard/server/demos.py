"""Demo data. It is simulated on the spot and written as the files that a lab would bring."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from dashboard.genetics.simulate import Populations
from dashboard.spikes.simulate import RATE_HZ, simulate_day, simulate_stimuli

SPIKES_A_DAY = 80_000


@dataclass(frozen=True)
class Demo:
    title: str
    about: str
    write: Callable[[Path], list[Path]]


def _populations(folder: Path) -> list[Path]:
    populations = Populations(600, 20_000, (0.02, 0.012, 0.008, 0.005, 0.003), admixed=0.15)
    return [populations.write_plink(folder / "simulated_populations")]


def _two_days(folder: Path) -> list[Path]:
    from scipy.io import savemat

    session = np.empty(2, [("wf", object), ("stamps", object), ("sampling_rate", object)])
    stimuli = []
    for day in (1, 2):
        waveforms, times_s, neurons = simulate_day(day, SPIKES_A_DAY)
        session[day - 1] = waveforms, times_s, float(RATE_HZ)
        stimuli.append(simulate_stimuli(times_s[neurons == 1], day).assign(day=day))
    spikes, events = folder / "simulated_spikes.mat", folder / "simulated_events.csv"
    savemat(spikes, {"session": session})
    pd.concat(stimuli).to_csv(events, index=False, float_format="%.3f")
    return [spikes, events]


DEMOS = {
    "populations": Demo(
        "Five populations", "600 samples, some admixed, at 20,000 variants", _populations
    ),
    "spikes": Demo(
        "One electrode on two days",
        "80,000 spikes a day, and a flash that one neuron answers",
        _two_days,
    ),
}
