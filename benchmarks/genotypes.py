"""Times PCA against plink2 and scikit-learn, in turn and on the same cores.

python -m benchmarks.genotypes [ROW ...] [--folder DIR]

Inputs are simulated into the folder once. Commands are timed as whole processes, and the first
run starts with nothing compiled. All rows take about eight minutes on two cores; `huge`, which
has no peer and writes 2.5 GB, runs only when it is named.
"""

import argparse
import multiprocessing
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.support import pca_in_process
from benchmarks.support.processes import Cost, run
from dashboard.core.memory import BUDGET
from dashboard.core.parallel import core_count

SIMULATOR = Path(__file__).resolve().parents[2] / "shared" / "bench" / "simulate_genotypes.py"
PANELS = {
    "mid": "",
    "big": "--samples 20000",
    "huge": "--samples 100000",
    "block5": "--block 5",
    "sparse": "--missing 0.3",
}
EXPORTS = {
    "mid.vcf.gz": "--bfile {stem} --export vcf bgz id-paste=iid",
    "dosages.vcf.gz": "--dummy 2504 20000 acgt dosage-freq=1 --export vcf bgz vcf-dosage=DS-force",
}
EXACT, APPROX = "--bfile {stem} --pca 10", "--bfile {stem} --pca 10 approx"
PRUNE = "--bfile {stem} --geno 0.5 --mind 0.5 --maf 0.01 --indep-pairwise 64 1 0.2"
UNRELATED = " --extract {out}.prune.in --mind 0.5 --king-cutoff 0.0884"
HEADINGS = ("Job", "Eigenlens", "First run", "Peer", "Ratio", "Target", "Peak MB", "Limit MB")


@dataclass(frozen=True)
class Job:
    title: str
    source: str
    peers: tuple[str, ...] = ()  # ways to do it, with ; between plink2's calls; the fastest counts
    target: str = ""
    options: str = "--filters none"
    budget_mb: int | None = None


JOBS = {
    "small": Job("bed to 10 PCs, 2,504 × 100,000", "mid.bed", (EXACT, APPROX), "3"),
    "large": Job("bed to 10 PCs, 20,000 × 100,000", "big.bed", (APPROX,), "10"),
    "vcf": Job("BGZF VCF, 2,504 × 100,000", "mid.vcf.gz", ("--vcf {file} --pca 10",), "3"),
    "pipeline": Job(
        "Filters, pruning, kinship and PCA, 2,504 × 100,000",
        "block5.bed",
        (f"{PRUNE};{EXACT}{UNRELATED}", f"{PRUNE};{APPROX}{UNRELATED}"),
        "2",
        options="",
    ),
    "missing": Job("30% of calls missing, 2,504 × 100,000", "sparse.bed", (EXACT + " meanimpute",)),
    "filled": Job(
        "The same with default filters, and the gaps filled",
        "sparse.bed",
        (f"{PRUNE};{EXACT} meanimpute{UNRELATED}",),
        options="",
    ),
    "dosages": Job(
        "BGZF VCF of dosages, 2,504 × 20,000",
        "dosages.vcf.gz",
        ("--vcf {file} dosage=DS --pca 10 meanimpute",),
        options="--filters none --calls dosages",
    ),
    "budget": Job("Defaults in a budget, 20,000 × 100,000", "big.bed", options="", budget_mb=650),
    "huge": Job("Defaults, 100,000 × 100,000", "huge.bed", options=""),
}


@dataclass(frozen=True)
class Bench:
    folder: Path
    scratch: Path

    def plink2(self, calls: str, source: str, out: Path | None = None) -> Cost:
        out, file = out or self.scratch / "peer", self.folder / source
        names = {"stem": self.folder / source.partition(".")[0], "file": file, "out": out}
        words = ([word.format(**names) for word in call.split()] for call in calls.split(";"))
        return run(*(["plink2", *call, "--threads", core_count(), "--out", out] for call in words))

    def prepared(self, source: str) -> Path:
        stem = self.folder / source.partition(".")[0]
        if stem.name in PANELS and not stem.with_suffix(".bim").exists():
            run([sys.executable, SIMULATOR, stem, *PANELS[stem.name].split()])
        if not (self.folder / source).exists():
            self.plink2(EXPORTS[source], source, out=self.scratch / "export")
            shutil.move(self.scratch / "export.vcf.gz", self.folder / source)
        return self.folder / source

    def command(self, job: Job) -> None:
        source = self.prepared(job.source)
        command = [sys.executable, "-m", "dashboard", "pca", source, *job.options.split()]
        command += ["--out", self.scratch / "ours"]
        environment = {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=self.scratch)}
        environment |= {BUDGET: f"{job.budget_mb}MB"} if job.budget_mb else {}
        first = run(command, **environment)
        ours = run(command, **environment)
        peer = min((self.plink2(calls, job.source) for calls in job.peers), default=None)
        bed = self.folder / f"{job.source.partition('.')[0]}.bed"
        limit = job.budget_mb or (2.5 * bed.stat().st_size / 1e6 + 500 if bed.exists() else None)
        show(job.title, ours, peer, job.target, first, limit)

    def refit(self) -> None:
        ours = warm(pca_in_process.refit, self.prepared("block5.bed"), self.scratch / "peer.ids")
        peer = self.plink2(EXACT + " --keep {out}.ids", "block5.bed")
        show("Refit on half of 2,504 × 100,000, in a warm worker", ours, peer, "4")

    def spikes(self) -> None:
        ours, peer = warm(pca_in_process.spikes)
        show("A million int16 spikes × 48, in process", ours, peer, "1", limit=peer.peak_mb / 2)

    def accuracy(self) -> None:
        print("\n" + warm(pca_in_process.accuracy, self.scratch), flush=True)

    def panmictic(self) -> None:
        print("\n" + warm(pca_in_process.false_alarms, self.scratch), flush=True)


IN_PROCESS = ("refit", "spikes", "accuracy", "panmictic")


def warm(measure: Callable[..., Any], *arguments: Path) -> Any:
    """Measure in a new process, which loads its BLAS with the settings that peers get."""
    with multiprocessing.get_context("spawn").Pool(1) as process:
        return process.apply(measure, arguments)


def show(
    title: str,
    ours: Cost,
    peer: Cost | None,
    target: str,
    first: Cost | None = None,
    limit: float | None = None,
) -> None:
    times = (f"{cost.seconds:.2f} s" if cost else "" for cost in (ours, first, peer))
    ratio = f"{peer.seconds / ours.seconds:.1f}" if peer else ""
    memory = f"{ours.peak_mb:,.0f}", f"{limit:,.0f}" if limit else ""
    print("|", " | ".join([title, *times, ratio, target, *memory]), "|", flush=True)


def main() -> None:
    rows = [*JOBS, *IN_PROCESS]
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(rows))
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "pca-inputs"))
    given = parser.parse_args()
    if unknown := set(given.rows) - set(rows):
        parser.error(f"there is no row {min(unknown)}")
    # The first two pin OpenBLAS to an older processor; the last would recompile Python's sources.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE", BUDGET):
        os.environ.pop(name, None)
    given.folder.mkdir(parents=True, exist_ok=True)
    print("|", " | ".join(HEADINGS), "|\n" + "|---" * len(HEADINGS) + "|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(given.folder, Path(scratch))
        for row in (row for row in rows if row in (given.rows or set(rows) - {"huge"})):
            bench.command(JOBS[row]) if row in JOBS else getattr(bench, row)()


if __name__ == "__main__":
    main()
