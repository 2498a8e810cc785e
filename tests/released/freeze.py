"""Writes down what users hold of a release: python -m tests.released.freeze

Run it once for each format version, with that version's code, and never again after its release.
All of the data is simulated.
"""

import inspect
import json
import os
import shutil
from pathlib import Path

import numpy as np

import dashboard
from dashboard.cli import main
from dashboard.genetics.simulate import Populations
from dashboard.spikes.simulate import RATE_HZ, simulate_day
from dashboard.store.files import FORMAT_VERSION

RELEASED = Path(__file__).parent
FUNCTIONS = ("info", "pca", "project", "sort", "match", "fst", "figure", "report")
# Each result folder, with the command that wrote it.
COMMANDS = {
    "genotypes": "pca panel.bed --labels sites.csv --components 3 --remove few.txt",
    "placed": "project panel.bed --onto genotypes",
    "table": "pca birds.csv",
    "spikes": "pca day1.npz --components 3",
    "second-day": "project day2.npz --onto spikes",
    "sorted": "sort day1.npz --export mat",
    "matched": "match day1.npz day2.npz",
}


def write_inputs():
    Populations(30, 200, (0.2, 0.1), admixed=0).write_plink(Path("panel"))
    sites = (f"S{number},{'Coast' if number % 2 else 'Île'}\n" for number in range(1, 31))
    Path("sites.csv").write_text("id,site\n" + "".join(sites), "utf-8")
    Path("few.txt").write_text("S1\nS2\n")
    sizes = np.random.default_rng(0).normal(20, 3, (12, 3))
    np.savetxt("birds.csv", sizes, "%.2f", ",", header="wing,bill,tail", comments="")
    for day in (1, 2):
        waveforms, times_s, units = simulate_day(day, 240)
        arrays = {"waveforms": waveforms.round().astype(np.int16), "times": times_s}
        arrays |= {"unit": units} if day == 1 else {}
        np.savez_compressed(f"day{day}.npz", sampling_rate=RATE_HZ, **arrays)


def options_of(command):
    """Return each spelling of each option, with its default and its choices."""
    return {
        flag: {
            "default": about["default"],
            "flag": about["is_flag"],
            "multiple": about["multiple"],
            "choices": list(about["type"].get("choices", ())),
        }
        for about in (parameter.to_info_dict() for parameter in command.params)
        if about["param_type_name"] == "option"
        for flag in about["opts"] + about["secondary_opts"]
    }


def parameters_of(function):
    return [
        [one.name, one.kind.name, "required" if one.default is one.empty else repr(one.default)]
        for one in inspect.signature(function).parameters.values()
        if one.kind is not one.VAR_KEYWORD
    ]


def interface():
    return {
        "options": {name: options_of(command) for name, command in main.commands.items()},
        "functions": {name: parameters_of(getattr(dashboard, name)) for name in FUNCTIONS},
    }


if __name__ == "__main__":
    target = RELEASED / str(FORMAT_VERSION)
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()
    os.chdir(target)
    write_inputs()
    for folder, command in COMMANDS.items():
        main([*command.split(), "--out", folder], standalone_mode=False)
    Path("interface.json").write_text(json.dumps(interface(), indent=1) + "\n")
