"""Runs a native library in a process of its own.

htslib and pgenlib trust their input: a damaged file can make them print, abort or crash.
The HDF5 library loops for ever on some damaged text, where Python cannot interrupt it.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from importlib.util import find_spec
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import IO

from dashboard.errors import InputError
from dashboard.readers.streams import COPY_AGAIN

# Reads so many bytes of the output, fewer only at a good end; a failure names the place given.
Read = Callable[[int, str], bytes]

_SCRIPT = Path(__file__).with_name("isolated_script.py")
# The library that a job needs, and what to do on a system without it.
_OPTIONAL = {
    "bcf": ("cyvcf2", "Convert it to VCF with bcftools view."),
    "pgen": ("pgenlib", "Convert it with plink2 --make-bed."),
}
# h5py turns the library's complaints about a damaged file into any of these.
HDF5_DAMAGE = (
    OSError,
    LookupError,
    ValueError,
    TypeError,
    RuntimeError,
    OverflowError,
    AttributeError,
)


@contextmanager
def running(path: Path, job: str, feed: Iterable[bytes], *arguments: str) -> Iterator[Read]:
    """Start the script's function `job` on `arguments`, with `feed` as its standard input."""
    if job in _OPTIONAL and find_spec(library := _OPTIONAL[job][0]) is None:
        problem = f"this format needs {library}, which is not installed here"
        raise InputError(path, f"{problem} and not available on Windows. {_OPTIONAL[job][1]}")
    # -P keeps this folder off the import path, where its modules could hide others.
    command = [sys.executable, "-P", str(_SCRIPT), job, *arguments]
    with (
        Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL) as process,
        ThreadPoolExecutor(1) as pool,
    ):
        assert process.stdin and process.stdout
        output = process.stdout
        feeding = pool.submit(copy_context().run, _write_all, feed, process.stdin)

        def read(n_bytes: int, place: str) -> bytes:
            data = output.read(n_bytes)
            if len(data) < n_bytes:
                feeding.result()
                if process.wait():
                    problem = f"the {job.upper()} data is cut short or damaged. {COPY_AGAIN}"
                    raise InputError(path, problem, place)
            return data

        try:
            yield read
        finally:
            process.kill()


def _write_all(parts: Iterable[bytes], pipe: IO[bytes]) -> None:
    # A decoder that stops listening has failed, which its exit status tells.
    with suppress(BrokenPipeError), pipe:
        for part in parts:
            pipe.write(part)
