"""An installation and a home that cannot be written to, as in a container.

Root ignores modes, so a plain file stands wherever numba would make its folder.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dashboard
from dashboard import kernel_cache

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows has other owners and modes")

KERNEL = """
from numba import njit

@njit(cache=True)
def answer():
    return 42
"""
# numba comes first, as in a program that uses it too.
PROGRAM = "import numba; from dashboard.kernel import answer; assert answer() == 42"


@pytest.fixture
def shared(tmp_path, monkeypatch):
    """A temporary folder like /tmp."""
    (folder := tmp_path / "tmp").mkdir()
    folder.chmod(0o1777)
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    return folder


def own_in(shared):
    return shared / f"eigenlens-{os.geteuid()}"


def run_a_kernel(folder, shared):
    (package := folder / "dashboard").mkdir()
    for source in Path(dashboard.__file__).parent.glob("*.py"):
        shutil.copy(source, package)
    (package / "kernel.py").write_text(KERNEL)
    (blocked := package / "__pycache__").touch()
    environment = {"HOME": blocked, "NUMBA_CACHE_DIR": blocked, "TMPDIR": shared}
    subprocess.run([sys.executable, "-c", PROGRAM], cwd=folder, env=environment, check=True)


def test_kernels_are_kept_in_a_private_temporary_folder(tmp_path, shared):
    run_a_kernel(tmp_path, shared)
    assert list(own_in(shared).rglob("*.nbc"))
    assert own_in(shared).stat().st_mode & 0o777 == 0o700


def test_without_a_safe_folder_kernels_run_and_are_not_kept(tmp_path, shared):
    own_in(shared).mkdir()
    own_in(shared).chmod(0o777)
    run_a_kernel(tmp_path, shared)
    assert not any(own_in(shared).iterdir())


def test_a_link_is_no_private_folder(tmp_path, shared):
    own_in(shared).symlink_to(tmp_path)
    assert kernel_cache.private_folder() is None


def test_another_users_folder_is_not_private(shared, monkeypatch):
    stranger = os.geteuid() + 1
    monkeypatch.setattr(os, "geteuid", lambda: stranger)
    own_in(shared).mkdir(0o700)
    assert kernel_cache.private_folder() is None


def test_a_folder_that_others_can_replace_is_not_private(shared):
    assert kernel_cache.private_folder() == own_in(shared)
    shared.chmod(0o777)
    assert kernel_cache.private_folder() is None
