"""Simulates a cohort in which some samples were called poorly."""

import shutil
from pathlib import Path

import numpy as np

from dashboard.core.parallel import spans
from dashboard.genetics.packed import MISSING, pack, unpack
from dashboard.genetics.simulate import BED_MAGIC, CHUNK_VARIANTS

POOR_EVERY, LACKING = 3, 0.4


def patchy(stem: Path, source_stem: Path) -> None:
    """Copy a PLINK file set, in which every third sample loses 40% of its calls at random."""
    n_samples = len(source_stem.with_suffix(".fam").read_text().splitlines())
    calls = np.memmap(source_stem.with_suffix(".bed"), np.uint8, "r", len(BED_MAGIC))
    rows, rng = calls.reshape(-1, -(-n_samples // 4)), np.random.default_rng(0)
    with stem.with_suffix(".bed").open("wb") as bed:
        bed.write(BED_MAGIC)
        for part in spans(len(rows), CHUNK_VARIANTS):
            codes = unpack(rows[part], n_samples)
            poor = codes[:, ::POOR_EVERY]
            poor[rng.random(poor.shape, np.float32) < LACKING] = MISSING
            bed.write(pack(codes).tobytes())
    for suffix in (".fam", ".bim"):
        shutil.copyfile(source_stem.with_suffix(suffix), stem.with_suffix(suffix))
