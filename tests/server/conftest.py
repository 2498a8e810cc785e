import pytest

from tests.server.bench import Bench


@pytest.fixture(scope="module")
def _running(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("workspace"))
    yield bench
    bench.lab.close()


@pytest.fixture
def bench(_running, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return _running
