import numpy as np
import pandas as pd
import pytest

import dashboard
from dashboard.genetics.simulate import Populations
from dashboard.spikes.simulate import RATE_HZ, simulate_day

GAINS = (1, 0.7, 0.4, 0.2)  # of a tetrode's wires


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    """Return a folder with a result of each kind that has a standard figure, and their inputs."""
    home = tmp_path_factory.mktemp("results")
    bed = Populations(60, 900, (0.1, 0.1), admixed=0).write_plink(home / "panel")
    places = np.resize(["Western Highlands", "Coast", "Islands of the far north"], 60)
    sheet = pd.DataFrame({"id": dashboard.pca(bed).scores["id"], "place": places})
    sheet.assign(metres_above_sea_level=25.0 * sheet.index).to_csv(home / "s.csv", index=False)
    names = [f"LENGTH_OF_WING_FEATHER_{number}" for number in range(12)]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 12)), columns=names)
    table.assign(place=places).to_csv(home / "birds.csv", index=False)
    for day in (1, 2):
        waveforms, times_s, units = simulate_day(day, 5200, 2)
        arrays = {"times": times_s, "sampling_rate": RATE_HZ}
        np.savez(home / f"wire{day}.npz", waveforms=waveforms, **arrays)
        tetrode = waveforms[:, :, None] * GAINS
        np.savez(home / f"tetrode{day}.npz", waveforms=tetrode, unit=units, **arrays)

    dashboard.pca(bed, home / "genotypes", labels=home / "s.csv")
    dashboard.pca(home / "birds.csv", home / "table")
    dashboard.pca(home / "wire1.npz", home / "spikes")
    dashboard.pca(home / "tetrode1.npz", home / "tetrode")
    dashboard.sort(home / "wire1.npz", home / "sort")
    dashboard.match([home / "tetrode1.npz", home / "tetrode2.npz"], home / "match")
    new = {"genotypes": bed, "table": "birds.csv", "spikes": "wire2.npz", "tetrode": "tetrode2.npz"}
    for kind, path in new.items():
        dashboard.project(home / path, home / kind, home / f"on-{kind}")
    return home
