"""Times PCA against plink2 and scikit-learn, in turn and on the same cores.

python -m benchmarks.genotypes [ROW ...] [--folder DIR] [--no-first-run]

Name rows to run only those. Inputs are simulated into the folder once. Commands are timed as whole
processes, and the first run starts with nothing compiled. All rows take about ten minutes on two
cores; `huge`, which has no peer and writes 2.5 GB, runs only when it is named.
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

import pandas as pd

from benchmarks.support import pca_in_process
from benchmarks.support.patchy import patchy
from benchmarks.support.processes import Cost, run
from dashboard.core.memory import BUDGET
from dashboard.core.parallel import core_count

SIMULATOR = Path(__file__).resolve().parents[2] / "shared" / "bench" / "simulate_genotypes.py"
INPUTS = Path(tempfile.gettempdir(), "pca-inputs")
PANELS = {
    "mid": "",
    "big": "--samples 20000",
    "huge": "--samples 100000",
    "block5": "--block 5",
    "sparse": "--missing 0.3",
    "wide": "--samples 300 --variants 2000000",
    "widest": "--samples 100 --variants 10000000",
}
EXPORTS = {
    "mid.vcf.gz": "--bfile {stem} --export vcf bgz id-paste=iid",
    "dosages.vcf.gz": "--dummy 2504 20000 acgt dosage-freq=1 --export vcf bgz vcf-dosage=DS-force",
    "widest.vcf.gz": "--bfile {stem} --export vcf bgz id-paste=iid",
    "widest.pgen": "--bfile {stem} --make-pgen",
}
EXACT, APPROX = "--bfile {stem} --pca 10", "--bfile {stem} --pca 10 approx"
PRUNE = "--bfile {stem} --geno 0.5 --mind 0.5 --maf 0.01 --indep-pairwise 64 1 0.2"
UNRELATED = " --extract {out}.prune.in --mind 0.5 --king-cutoff 0.0884"
AS_PROJECTION = "no-mean-imputation variance-standardize --score-col-nums 6-15"
EIGENLENS = (sys.executable, "-m", "dashboard")
HEADINGS = ("Job", "Eigenlens", "First run", "Peer", "Ratio", "Target", "Peak MB", "Limit MB")


@dataclass(frozen=True)
class Job:
    title: str
    source: str
    peers: tuple[str, ...] = ()  # ways to do it, with ; between plink2's calls; the fastest counts
    target: str = ""
    options: str = "--filters none"
    budget_mb: int | None = None  # which Eigenlens is told
    limit_mb: int | None = None  # which it should keep untold
    drawn: bool = False  # whether `figure` is timed on the result too


JOBS = {
    "small": Job("bed to 10 PCs, 2,504 × 100,000", "mid.bed", (EXACT, APPROX), "6"),
    "large": Job("bed to 10 PCs, 20,000 × 100,000", "big.bed", (APPROX,), "25"),
    "vcf": Job("BGZF VCF, 2,504 × 100,000", "mid.vcf.gz", ("--vcf {file} --pca 10",), "3"),
    "pipeline": Job(
        "Filters, pruning, kinship and PCA, 2,504 × 100,000",
        "block5.bed",
        (f"{PRUNE};{EXACT}{UNRELATED}", f"{PRUNE};{APPROX}{UNRELATED}"),
        "2.5",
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
        "2",
        options="--filters none --calls dosages",
    ),
    "patchy": Job(
        "Defaults, 20,000 × 100,000, a third of the samples 40% missing",
        "patchy.bed",
        (APPROX,),
        "10",
        options="",
    ),
    "wide": Job("bed to 10 PCs, 300 × 2,000,000", "wide.bed", (EXACT,), "2", limit_mb=600),
    "wide-defaults": Job(
        "Filters, pruning, kinship and PCA, 300 × 2,000,000",
        "wide.bed",
        (f"{PRUNE};{EXACT}{UNRELATED}",),
        "2",
        options="",
        limit_mb=600,
    ),
    "widest": Job(
        "Defaults, bed, 100 × 10,000,000", "widest.bed", options="", limit_mb=1500, drawn=True
    ),
    "widest-pgen": Job("The same from pgen", "widest.pgen", options="", limit_mb=1500),
    "widest-vcf": Job("The same from BGZF VCF", "widest.vcf.gz", options="", limit_mb=1500),
    "budget": Job("Defaults in a budget, 20,000 × 100,000", "big.bed", options="", budget_mb=650),
    "huge": Job("Defaults, 100,000 × 100,000", "huge.bed", options=""),
}


@dataclass(frozen=True)
class Bench:
    folder: Path
    scratch: Path
    first_run: bool = True

    def plink2(self, calls: str, source: str, out: Path | None = None) -> Cost:
        out, file = out or self.scratch / "peer", self.folder / source
        names = {"stem": self.folder / source.partition(".")[0], "file": file, "out": out}
        words = ([word.format(**names) for word in call.split()] for call in calls.split(";"))
        return run(*(["plink2", *call, "--threads", core_count(), "--out", out] for call in words))

    def prepared(self, source: str) -> Path:
        stem = self.folder / source.partition(".")[0]
        if stem.name in PANELS and not stem.with_suffix(".bim").exists():
            run([sys.executable, SIMULATOR, stem, *PANELS[stem.name].split()])
            restart_positions(stem.with_suffix(".bim"))
        if stem.name == "patchy" and not stem.with_suffix(".bim").exists():
            patchy(stem, self.prepared("big.bed").with_suffix(""))
        if not (self.folder / source).exists():
            self.plink2(EXPORTS[source], source, out=self.scratch / stem.name)
            for made in self.scratch.glob(f"{stem.name}.*"):
                shutil.move(made, self.folder / made.name)
        return self.folder / source

    def command(self, job: Job) -> None:
        result = self.scratch / "ours"
        command = [*EIGENLENS, "pca", self.prepared(job.source), *job.options.split()]
        command += ["--out", result]
        environment = {BUDGET: f"{job.budget_mb}MB"} if job.budget_mb else {}
        first = None
        if self.first_run:
            environment["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(dir=self.scratch)
            first = run(command, **environment)
            shutil.rmtree(result)
        ours = run(command, **environment)
        peer = min((self.plink2(calls, job.source) for calls in job.peers), default=None)
        bed = self.folder / f"{job.source.partition('.')[0]}.bed"
        usual = 2.5 * bed.stat().st_size / 1e6 + 500 if bed.exists() else None
        limit = job.budget_mb or job.limit_mb or usual
        show(job.title, ours, peer, job.target, first, limit)
        if job.drawn:
            drawing = run([*EIGENLENS, "figure", result, "--out", self.scratch / "figure.pdf"])
            show("Its standard figure", drawing, None, "", limit=limit)
        shutil.rmtree(result)

    def fst(self) -> None:
        ours = run([*EIGENLENS, "fst", self.prepared("wide.bed")])
        peer = self.plink2("--bfile {stem} --family --fst CATPHENO", "wide.bed")
        show("Fst with standard errors, 300 × 2,000,000; plink2 gives none", ours, peer, "")

    def project(self) -> None:
        bed, fit = self.prepared("wide.bed"), self.scratch / "reference"
        run([*EIGENLENS, "pca", bed, "--filters", "none", "--out", fit])
        ours = run([*EIGENLENS, "project", bed, "--onto", fit, "--out", self.scratch / "projected"])
        self.plink2(f"{EXACT} allele-wts --freq counts", bed.name, out=fit)
        scoring = f"--read-freq {fit}.acount --score {fit}.eigenvec.allele 2 5 header-read"
        peer = self.plink2(f"--bfile {{stem}} {scoring} {AS_PROJECTION}", bed.name)
        show("Projecting 300 × 2,000,000 on 10 PCs", ours, peer, "")

    def refit(self) -> None:
        ours = warm(pca_in_process.refit, self.prepared("block5.bed"), self.scratch / "peer.ids")
        peer = self.plink2(EXACT + " --keep {out}.ids", "block5.bed")
        show("Refit on half of 2,504 × 100,000, in a warm worker", ours, peer, "")

    def spikes(self) -> None:
        ours, peer = warm(pca_in_process.spikes)
        show("A million int16 spikes × 48, in process", ours, peer, "1", limit=peer.peak_mb / 2)

    def accuracy(self) -> None:
        print("\n" + warm(pca_in_process.accuracy, self.scratch), flush=True)

    def panmictic(self) -> None:
        print("\n" + warm(pca_in_process.false_alarms, self.scratch), flush=True)


OTHERS = ("fst", "project", "refit", "spikes", "accuracy", "panmictic")


def restart_positions(bim: Path) -> None:
    """The simulator counts on across chromosomes, and plink2 refuses positions over 2³¹."""
    variants = pd.read_csv(bim, sep="\t", header=None)
    if variants[3].max() >= 2**31:
        variants[3] -= variants.groupby(0)[3].transform("min") - 1000
        variants.to_csv(bim, sep="\t", header=False, index=False)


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
    rows = [*JOBS, *OTHERS]
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(rows))
    parser.add_argument("--folder", type=Path, default=INPUTS)
    parser.add_argument("--no-first-run", action="store_true", help="use what is compiled already")
    given = parser.parse_args()
    if unknown := set(given.rows) - set(rows):
        parser.error(f"there is no row {min(unknown)}")
    # The first two pin OpenBLAS to an older processor; the last would recompile Python's sources.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE", BUDGET):
        os.environ.pop(name, None)
    given.folder.mkdir(parents=True, exist_ok=True)
    print("|", " | ".join(HEADINGS), "|\n" + "|---" * len(HEADINGS) + "|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(given.folder, Path(scratch), not given.no_first_run)
        for row in (row for row in rows if row in (given.rows or set(rows) - {"huge"})):
            bench.command(JOBS[row]) if row in JOBS else getattr(bench, row)()


if __name__ == "__main__":
    main()
