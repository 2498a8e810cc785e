"""Jobs on a real Dask cluster of two workers."""

import socket
from contextlib import closing, contextmanager

import numpy as np
import pytest
from click.testing import CliRunner
from distributed import get_task_stream

from dashboard.analysis import fitting, pipeline
from dashboard.analysis.units import with_units
from dashboard.cli import main
from dashboard.core import progress
from dashboard.core.matrix import DenseMatrix
from dashboard.core.pca import spreading
from dashboard.core.scaling import standardised
from dashboard.genetics.simulate import Populations
from dashboard.genetics.streaming import StreamedGenotypes
from dashboard.server import auto_sorting, cluster, sharding
from dashboard.server.failures import RetryableError
from dashboard.server.lab import Lab
from dashboard.settings import Settings
from dashboard.spikes.dataset import labels_of
from dashboard.spikes.simulate import RATE_HZ, simulate_day
from dashboard.spikes.sorting import sort_spikes
from tests.hosting.labs import dropped, ready
from tests.hosting.local_dask import LocalDask
from tests.hosting.serving import eventually


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with closing(LocalDask(tmp_path_factory.mktemp("dask"))) as dask:
        yield dask


@pytest.fixture
def dask(running):
    running.replenish()
    return running


@pytest.fixture(scope="module")
def lab(running, tmp_path_factory):
    opened = Lab(Settings(tmp_path_factory.mktemp("workspace"), scheduler=running.address))
    yield opened
    opened.close()


@pytest.fixture(scope="module")
def panel(lab, tmp_path_factory):
    """The view of a panel that is large enough to be shared, its dataset, and its local fit."""
    folder = tmp_path_factory.mktemp("panel")
    Populations(1600, 20_000, (0.1, 0.05, 0.03, 0.02)).write_plink(folder / "panel")
    view = dropped(lab, *folder.iterdir()).but(components=3, filters="none")
    dataset = pipeline.part(ready(lab.request, view), lab)
    return view, dataset, fitting.fit(dataset, view.fit_options).projection


@pytest.fixture(scope="module")
def array(lab, tmp_path_factory):
    """The request for six interleaved electrodes, their dataset, and their local sort."""
    waveforms, times_s, _ = simulate_day(1, 6000)
    path, electrode = tmp_path_factory.mktemp("array") / "array.npz", np.arange(6000) % 6 + 1
    np.savez(path, waveforms=waveforms, times=times_s, electrode=electrode, sampling_rate=RATE_HZ)
    request = ready(lab.request, dropped(lab, path).but(electrode="all"))
    return request, pipeline.part(request, lab), sort_spikes(pipeline.part(request, lab))


def assert_same_fit(found, local):
    np.testing.assert_allclose(found.variances, local.variances, rtol=1e-6)
    for ours, theirs in (
        (found.scores, local.scores),
        (found.basis.components, local.basis.components),
    ):
        np.testing.assert_allclose(ours, theirs, atol=1e-5 * np.abs(theirs).max())


@contextmanager
def losing_a_worker(dask, folder, stage):
    """Work on the cluster, and kill a worker at the second report of this stage after sharing."""
    stages = []

    def listen(now, _fraction):
        if any(folder.glob("*")) and now == stage:
            stages.append(now)
            if len(stages) == 2:
                dask.workers[0].kill()

    with cluster.at_hand(dask.address, folder), progress.listening(listen):
        yield
    eventually(lambda: len(dask.workers) == 1)
    assert len(stages) > 2


def test_a_pca_runs_on_shards_that_stay_on_their_workers(lab, dask, panel):
    view, _, local = panel
    with get_task_stream(dask.client) as stream:
        assert_same_fit(ready(lab.shown, view).outcome.projection, local)
    products = [task["worker"] for task in stream.data if task["key"].startswith("times")]
    n_shards = sum("Shard" in task["key"] for task in stream.data)
    assert len(set(products)) == 2 and len(products) > 2 * n_shards > 0
    # Dask may let an idle worker open a busy one's shard too, but none travels with each product.
    moves = dask.client.run(lambda dask_worker: dask_worker.state.transfer_incoming_count_total)
    assert sum(moves.values()) <= n_shards
    assert not any(lab.storage.shards.iterdir())


@pytest.mark.parametrize("kind", [StreamedGenotypes.of, lambda packed: DenseMatrix(packed.block())])
def test_other_kinds_of_matrix_are_shared_too(dask, panel, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(sharding, "MIN_CELLS", 0)
    matrix = kind(panel[1].matrix.take(np.arange(101), slice(900)))
    scaling = standardised(matrix.moments(), np.flatnonzero(matrix.moments().squares)[::2])
    vectors, values = np.random.default_rng(0).normal(size=(101, 3)), matrix.standardised(scaling)
    with cluster.at_hand(dask.address, tmp_path):
        image, loadings = sharding.sharded_product(matrix, scaling)(vectors)
    assert len(list(tmp_path.iterdir())) == 2 * sharding.SHARDS_PER_WORKER
    np.testing.assert_allclose(loadings, values.T @ vectors, atol=1e-3)
    np.testing.assert_allclose(image, values @ values.T @ vectors, atol=1e-2)


def test_electrodes_are_tasks_and_can_be_cancelled(lab, dask, array):
    request, _, local = array
    for worker in dask.workers:
        worker.suspend()
    job = lab.start("Sorting", auto_sorting.sort_automatically, request, False)
    eventually(lambda: dask.n_tasks() == 6 and "cluster" in lab.jobs.progress(job)[0])
    lab.jobs.cancel(job.key)
    eventually(lambda: dask.n_tasks() == 0)
    assert not request.source.revision(1, None) and not any(lab.storage.shards.iterdir())
    for worker in dask.workers:
        worker.resume()

    ready(lab.start("Sorting", auto_sorting.sort_automatically, request, False).result)
    labels = labels_of(with_units(*pipeline.part_and_edits(request, lab)))
    assert local.max() > 1
    np.testing.assert_array_equal(labels, local)


def test_a_pca_outlasts_a_killed_worker(dask, panel, tmp_path):
    view, dataset, local = panel
    with losing_a_worker(dask, tmp_path, "Finding components"), spreading(sharding.sharded_product):
        assert_same_fit(fitting.fit(dataset, view.fit_options).projection, local)


def test_tasks_of_several_electrodes_give_the_same_sort(dask, array, tmp_path, monkeypatch):
    monkeypatch.setattr(sharding, "SORTS_PER_WORKER", 1)
    _, dataset, local = array
    with cluster.at_hand(dask.address, tmp_path):
        np.testing.assert_array_equal(sharding.sort_electrodes(dataset), local)
    assert len(list(tmp_path.iterdir())) == 2


def test_a_sort_outlasts_a_killed_worker(dask, array, tmp_path):
    _, dataset, local = array
    with losing_a_worker(dask, tmp_path, "Sorting on the cluster"):
        np.testing.assert_array_equal(sharding.sort_electrodes(dataset), local)


def test_a_worker_that_cannot_see_the_workspace_says_so(dask, tmp_path):
    with cluster.at_hand(dask.address, tmp_path), pytest.raises(RetryableError, match="same path"):
        helpers = cluster.current()
        helpers.results([helpers.client.submit(cluster.fetch, tmp_path / "unshared")])


def test_a_scheduler_that_does_not_answer_is_named_at_the_start(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        environment = {"EIGENLENS_WORKSPACE": str(tmp_path)}
        result = CliRunner().invoke(main, ["serve", "--scheduler", address], env=environment)
    assert result.exit_code == 2 and f"No Dask scheduler answers at {address}" in result.output
