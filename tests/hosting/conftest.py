import pytest

from dashboard.server.lab import Lab
from dashboard.settings import Settings


@pytest.fixture(scope="package")
def data_root(tmp_path_factory):
    return tmp_path_factory.mktemp("root")


@pytest.fixture(scope="package")
def lab(tmp_path_factory, data_root):
    """One for all tests, because its workers take a while to start."""
    opened = Lab(Settings(tmp_path_factory.mktemp("workspace"), data_roots=(data_root,)))
    yield opened
    opened.close()
