"""Says what a file is that no reader takes, and how to convert it."""

import re

from dashboard.readers.streams import unzipped_head

_UNPACK = "Unpack it first; zip and gzip need no unpacking."
_SAVE_AS_TABLE = "Save the table as xlsx or CSV."
# By the bytes that each starts with, once any gzip is undone.
_KNOWN = {
    rb".{257}ustar": f"a tar archive. {_UNPACK}",
    rb"BZh[1-9]|\xfd7zXZ|7z\xbc\xaf|Rar!": f"packed with bzip2, xz, 7-Zip or RAR. {_UNPACK}",
    rb"\x1f\x8b": "gzipped twice. Unpack it once.",
    rb"\xd0\xcf\x11\xe0": f"an old or locked Office file, such as .xls. {_SAVE_AS_TABLE}",
    rb"PK.{28}mimetype": f"an OpenDocument file. {_SAVE_AS_TABLE}",
    rb"PAR1|ARROW1": f"a Parquet or Arrow file. {_SAVE_AS_TABLE}",
    rb"RD[AX]\d\n|X\n\0\0": "an R data file. Export it with write.csv, or as VCF.",
    rb"\x80[\x02-\x05]": "a Python pickle, which is never loaded. Save it as npz or CSV.",
    rb".{16}bgen": "BGEN. Convert it with plink2 --make-pgen.",
    rb"BAM\x01|CRAM": "a file of aligned reads. Call genotypes from it, and open the VCF.",
    rb"RIFF.{4}WAVE": "a WAV recording. Save its samples as npy, MAT or raw binary.",
    rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*": "a picture. Open the data that it shows.",
}


def describe(head: bytes) -> str:
    plain = unzipped_head(head)
    known = (what for start, what in _KNOWN.items() if re.match(start, plain, re.DOTALL))
    other = "no format that Eigenlens reads. Export it as VCF, CSV, or MAT of version 5 or later."
    return f"this is {next(known, other)}"
