"""Who waits for the compiler: nobody with a small file, and nobody after `compile_ahead`."""

import subprocess
import sys

from dashboard.genetics.simulate import Populations

MODULES_AFTER = """
import sys
from dashboard.cli import main
main(sys.argv[1:], standalone_mode=False)
print(*sys.modules)
"""
ALWAYS_COMPILED = """
from dashboard.genetics import king, packed
packed.COMPILED_CELLS = king.UNSCREENED_WORDS = 0
"""
# Real work must find each kernel compiled for the very types that it passes.
WARMED = """
import gc, importlib, pkgutil, sys
from numba.core.dispatcher import Dispatcher
import dashboard
from dashboard.genetics import king, packed
from dashboard.server.precompile import compile_ahead

def compiled():
    found = (k for k in gc.get_objects() if isinstance(k, Dispatcher))
    return {k.py_func: len(k.signatures) for k in found if k.stats.cache_path}

compile_ahead()
for module in pkgutil.walk_packages(dashboard.__path__, "dashboard."):
    if "kernel" in module.name:
        importlib.import_module(module.name)
before = compiled()
public = [k for k in before if k.__module__.startswith("dashboard") and k.__name__[0] != "_"]
assert len(public) > 5
assert not [kernel.__name__ for kernel in public if not before[kernel]]
packed.COMPILED_CELLS = king.UNSCREENED_WORDS = 0
dashboard.pca(sys.argv[1], remove=["S1"])
assert not [k.__name__ for k, count in compiled().items() if count != before.get(k, 0)]
"""


def python(*arguments):
    result = subprocess.run([sys.executable, "-c", *arguments], capture_output=True, text=True)
    assert not result.returncode, result.stderr
    return result.stdout.split()


def test_help_and_small_files_never_load_the_compiler(tmp_path):
    assert not {"numba", "pandas"} & {*python(MODULES_AFTER, "pca", "--help")}
    bed = Populations(100, 3000).write_plink(tmp_path / "p")
    loaded = python(MODULES_AFTER, "pca", bed, "--out", tmp_path / "out")
    assert not {"numba", "scipy.linalg", "pydantic", "matplotlib", "h5py"} & {*loaded}


def test_compiling_ahead_leaves_nothing_to_compile(tmp_path):
    bed = Populations(100, 3000).write_plink(tmp_path / "p")
    python(WARMED, bed)
    # A kernel that takes numba's own `njit` would ready the whole compiler.
    loaded = python(ALWAYS_COMPILED + MODULES_AFTER, "pca", bed, "--out", tmp_path / "out")
    assert "numba" in loaded and "numba.np.arraymath" not in loaded
