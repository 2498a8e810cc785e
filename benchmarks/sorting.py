"""Accuracy and speed of the automatic sorter, beside PCA + isosplit6 and a Gaussian mixture."""

import argparse
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from isosplit6 import isosplit6
from scipy.io import loadmat
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import cross_val_predict

from dashboard.analysis.edits import How, Method
from dashboard.analysis.units import sorted_as, unit_quality, with_units
from dashboard.api.sorted_electrodes import survey
from dashboard.core.dataset import UNIT, Dataset
from dashboard.readers.contract import ReadOptions
from dashboard.readers.formats import read
from dashboard.spikes.dataset import rows_by_electrode
from dashboard.spikes.quality import leading_scores
from dashboard.spikes.sorting import sort_spikes

SHARED = Path(__file__).resolve().parents[2] / "shared"
SPIKES = SHARED / "data" / "spikes"
unit_accuracies = runpy.run_path(str(SHARED / "bench" / "score.py"))["unit_accuracies"]
LABELLED = {
    "Pittsburgh, clean": "pittsburgh_labelled/Refine_original_waveforms.mat",
    "Pittsburgh, SNR 2.5": "pittsburgh_labelled/Noisewaveforms_1.mat",
    "Pittsburgh, SNR 1.5": "pittsburgh_labelled/Noisewaveforms_2.mat",
    "Plexon": "plexon_jaga/Sample_JAGA_acquisition.plx",
    "Tetrode TT3": "neuralynx_tt3_klustakwik/TT3_1m.ntt",
}
ADAMOS, QUIROGA = "Adamos", "Quiroga"
MAX_COMPONENTS, LONG_SPIKES, EDITED_SPIKES = 12, 100_000, 3000

Case = tuple[str, Dataset, np.ndarray]
# Given one electrode's scores and its rows, returns their labels.
Peer = Callable[[np.ndarray, np.ndarray], np.ndarray]


def opened(path: Path) -> Dataset:
    return read([path], ReadOptions()).recordings[0]


def simulated(folder: Path, options: str) -> tuple[Dataset, np.ndarray]:
    script = SHARED / "bench" / "simulate_spikes.py"
    subprocess.run([sys.executable, script, folder, *options.split()], check=True)
    return opened(folder / "day1.npz"), np.load(folder / "day1.truth.npy")


def recorded() -> Iterator[Case]:
    for name, file in LABELLED.items():
        dataset = opened(SPIKES / file)
        yield name, dataset, dataset.annotations[UNIT].to_numpy(int)
    truth = np.repeat([1, 2, 0, 3], [300, 300, 50, 30])
    yield ADAMOS, opened(SPIKES / "adamos_overlaps" / "spikes.mat"), truth
    path = SPIKES / "quiroga_easy1_short" / "C_Easy1_noise01_short.mat"
    dataset, known = opened(path), loadmat(path)
    # The file's times lie 22 samples before the peaks, at 24 kHz.
    apart = np.abs(24_000 * np.c_[dataset.times_s] - known["spike_times"].item() - 22)
    classes = known["spike_class"].flat[0].ravel()[apart.argmin(axis=1)]
    yield QUIROGA, dataset, np.where(apart.min(axis=1) < 12, classes, 0)


def on_components(dataset: Dataset, peer: Peer) -> np.ndarray:
    labels = np.zeros(len(dataset), int)
    for rows in rows_by_electrode(dataset).values():
        waveforms = dataset.matrix.block(rows)
        labels[rows] = peer(PCA(10, random_state=0).fit_transform(waveforms), rows)
    return labels


def isosplit(scores: np.ndarray, _rows: np.ndarray) -> np.ndarray:
    return isosplit6(scores)


def mixture(scores: np.ndarray, _rows: np.ndarray) -> np.ndarray:
    """Add components until two more have not lowered the BIC."""
    fits, criteria = [], []
    for count in range(1, MAX_COMPONENTS + 1):
        fits.append(GaussianMixture(count, random_state=0).fit(scores))
        criteria.append(fits[-1].bic(scores))
        if np.argmin(criteria) < count - 2:
            break
    return fits[np.argmin(criteria)].predict(scores) + 1


def taught(truth: np.ndarray) -> Peer:
    """A quadratic classifier that is given the labels of the other folds."""
    classifier = QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=1e-3, tol=0)
    return lambda scores, rows: cross_val_predict(classifier, scores, truth[rows])


def accuracy(dataset: Dataset, truth: np.ndarray, labels: np.ndarray) -> str:
    electrodes = rows_by_electrode(dataset).values()
    units = np.concatenate([unit_accuracies(truth[rows], labels[rows]) for rows in electrodes])
    return f"{units.mean():.3f}"


def print_accuracy(name: str, dataset: Dataset, truth: np.ndarray) -> None:
    cells = [accuracy(dataset, truth, sort_spikes(dataset))] + [
        # Duplicate rows keep isosplit6 from ending.
        "hangs"
        if peer is isosplit and name == ADAMOS
        else accuracy(dataset, truth, on_components(dataset, peer))
        for peer in (isosplit, mixture, taught(truth))
    ]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def print_speed(name: str, dataset: Dataset, truth: np.ndarray) -> None:
    turns = [
        (seconds(lambda: sort_spikes(dataset)), seconds(lambda: on_components(dataset, isosplit)))
        for _ in range(3)
    ]
    ours, peer = np.min(turns, axis=0)
    print(
        f"{name}, {len(dataset):,} spikes: {ours:.2f} s against {peer:.2f} s for PCA + isosplit6, "
        f"{peer / ours:.1f} times as fast, at accuracy "
        f"{accuracy(dataset, truth, sort_spikes(dataset))}",
        flush=True,
    )


def print_extras(dataset: Dataset) -> None:
    edits = sorted_as(dataset, sort_spikes(dataset), How(Method.AUTOMATIC, 0))
    turns = [
        (seconds(lambda: sort_spikes(dataset)), seconds(lambda: survey(dataset, edits, "", True)))
        for _ in range(3)
    ]
    sorting, extras = np.min(turns, axis=0)
    print(
        f"Their quality tables, templates and figure data: {extras:.2f} s, "
        f"or {extras / sorting:.2f} of the sort's time (target: a third)"
    )


def print_edit(dataset: Dataset) -> None:
    """The page measures units again after each edit, from the scores that it has."""
    edits = sorted_as(dataset, sort_spikes(dataset), How(Method.AUTOMATIC, 0))
    edited, scores = with_units(dataset, edits), leading_scores(dataset)
    turns = [seconds(lambda: unit_quality(edited, scores=scores)) for _ in range(15)]
    print(f"Quality after an edit, {len(dataset):,} spikes: {1000 * np.median(turns):.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1], help="of the simulator")
    seeds = parser.parse_args().seeds
    print(
        "| Data | Eigenlens | isosplit6 | mixture + BIC | given the labels |\n" + "|---" * 5 + "|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for seed in seeds:
            print_accuracy(f"Simulated, seed {seed}", *simulated(folder, f"--seed {seed}"))
        for case in recorded():
            print_accuracy(*case)
        long, truth = simulated(folder, "--electrodes 1 --neurons 4 --seconds 4000")
        print_speed("One electrode", long.take(np.arange(LONG_SPIKES)), truth[:LONG_SPIKES])
        print_edit(long.take(np.arange(EDITED_SPIKES)))
        array, truth = simulated(folder, "--electrodes 96")
        print_speed("96 electrodes", array, truth)
        print_extras(array)


if __name__ == "__main__":
    main()
