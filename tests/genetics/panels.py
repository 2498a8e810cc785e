"""Simulated genotypes with known truth, and the public sets."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from dashboard.analysis import fitting
from dashboard.analysis.result import Analysis
from dashboard.api.sources import open_source
from dashboard.core.matrix import DenseMatrix
from dashboard.core.options import FitOptions
from dashboard.genetics.dataset import genotype_dataset
from dashboard.genetics.packed import CODE_OF_COUNT, MISSING, PackedGenotypes, pack
from dashboard.genetics.simulate import write_plink
from dashboard.readers.contract import ReadOptions

COMPILED_CELLS = "dashboard.genetics.packed.COMPILED_CELLS"
HGDP = "genotypes/hgdp_europe/H938_Euro.LDprune.bed"
JAYS = "genotypes/scrubjay_radseq/unlinked.filtered.recode.vcf.gz"
WOLVES = "genotypes/wolves_feems/wolvesadmix.bed"
AIMS = "genotypes/kg_aims/kidd.aisnp.1kg.vcf"
DOSAGE = "genotypes/kg_dosage/1kg.head_chr1.vcf.gz"
ARENOSA = "genotypes/arenosa_mixed_ploidy/arenosa_ploidy_example.vcf.gz"


def read(path, **options):
    return open_source(path, ReadOptions(**options)).contents.recordings[0]


def fit(dataset, **options):
    return Analysis(dataset, fitting.fit(dataset, FitOptions(**options)))


def frequencies(rng, sizes, n_variants, fst):
    """Each sample's allele frequencies, for populations of these sizes."""
    ancestral = rng.uniform(0.1, 0.9, n_variants)
    if not fst:
        return np.tile(ancestral, (sum(sizes), 1))
    size = (1 - fst) / fst
    drifted = rng.beta(ancestral * size, (1 - ancestral) * size, (len(sizes), n_variants))
    return drifted.repeat(sizes, axis=0)


def draw(sizes, n_variants, fst=0.0, seed=0):
    rng = np.random.default_rng(seed)
    chances = frequencies(rng, sizes, n_variants, fst)
    return sum((rng.random(chances.shape, np.float32) < chances).astype(np.float32) for _ in "ab")


def child(rng, mother, father):
    return rng.binomial(1, mother / 2) + rng.binomial(1, father / 2)


def selfed(rng, chances, outbred=0.0):
    """Lines that have this share of an outbred sample's heterozygous calls."""
    first, second = rng.binomial(1, chances, (2, *chances.shape))
    crossed = rng.random(first.shape) < np.reshape(outbred, (-1, 1))
    return (first + np.where(crossed, second, first)).astype(float)


def with_inversion(rng, counts, start, size, share=0.4):
    """Plant two arrangements, and return each sample's copies of the rarer."""
    carried = rng.random((2, len(counts))) < share
    alleles = rng.beta(0.4, 0.4, (2, size))[carried.astype(int)]
    counts[:, start : start + size] = rng.binomial(1, alleles).sum(axis=0)
    return carried.sum(axis=0)


def explained(values, groups):
    """The share of the values' variance that lies between the groups."""
    values = pd.Series(np.asarray(values))
    return values.groupby(np.asarray(groups)).transform("mean").var() / values.var()


def write_panel(prefix, counts, families=None):
    """Write a PLINK set of 22 chromosomes, whose ids are S1, S2 and so on."""
    codes = np.where(np.isnan(counts), MISSING, CODE_OF_COUNT[np.nan_to_num(counts).astype(int)])
    families = ["0"] * len(counts) if families is None else list(families)
    bed = write_plink(prefix, [codes.T.astype(np.uint8)], families, counts.shape[1])
    return bed, bed.with_suffix(".bim"), bed.with_suffix(".fam")


def masked(counts, share, seed=0):
    return np.where(np.random.default_rng(seed).random(counts.shape) < share, np.nan, counts)


def packed(counts):
    codes = np.where(np.isnan(counts), MISSING, CODE_OF_COUNT[np.nan_to_num(counts).astype(int)])
    return PackedGenotypes(pack(codes.T.astype(np.uint8)), len(counts))


def variants(count, contigs=10):
    numbers = np.arange(count)
    return pd.DataFrame(
        {
            "chromosome": (1 + numbers * contigs // count).astype(str),
            "position": 1000 + 5000 * numbers,
            "id": [f"v{number}" for number in numbers],
            "counted": "A",
            "other": "G",
        }
    )


def dataset(counts, table=None, prefix="S", dense=False, **given):
    matrix = DenseMatrix(counts.astype(np.float32)) if dense else packed(counts)
    table = variants(counts.shape[1]) if table is None else table
    ids = [f"{prefix}{row}" for row in range(len(counts))]
    return genotype_dataset(matrix, ids, table, **given)


def plink2(program, bed, out, *arguments):
    command = [program("plink2"), "--bfile", bed.with_suffix(""), "--out", out, "--threads", "1"]
    subprocess.run([*command, *arguments], check=True, capture_output=True)


@dataclass(frozen=True)
class Panmictic:
    """One randomly mating population, with mostly rare variants in uneven linkage blocks."""

    samples: int = 200
    variants: int = 10_000
    seed: int = 1
    mean_block: int = 10
    founders: int = 400  # haplotypes in each block

    def counts(self) -> np.ndarray:
        """Return the copies of the counted allele, (samples, variants)."""
        rng, blocks, n_done = np.random.default_rng(self.seed), [], 0
        while n_done < self.variants:
            size = min(rng.geometric(1 / self.mean_block), self.variants - n_done)
            # Each mutation marks a run of founders, like a branch of their tree; runs of length
            # k are about 1 / k as common, as in a neutral frequency spectrum.
            lengths = (self.founders ** rng.random(size)).astype(int)
            starts = rng.integers(self.founders // lengths) * lengths
            haplotypes = rng.integers(self.founders, size=(2, self.samples, 1))
            blocks.append(((haplotypes >= starts) & (haplotypes < starts + lengths)).sum(axis=0))
            n_done += size
        return np.hstack(blocks)

    def write_plink(self, prefix: Path) -> Path:
        codes = CODE_OF_COUNT[self.counts().T]
        return write_plink(prefix, [codes], ["0"] * self.samples, self.variants)
