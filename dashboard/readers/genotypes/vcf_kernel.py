"""Parses VCF records, byte by byte. The same source runs compiled or as plain Python.

The text of `parse_records` must end in a line feed. Every scan stops at one, so none can run
past the end.
"""

import numpy as np
from numba import uint64
from numba.extending import register_jitable

from dashboard.core.compiling import njit
from dashboard.genetics.packed import COUNT_OF_CODE, MISSING, ONE, TWO, ZERO
from dashboard.readers.genotypes.packing import ABSENT

TAB, LINE_FEED, RETURN, SPACE, HASH, COMMA, DOT, SLASH, COLON, BAR = b"\t\n\r #,./:|"
DIGIT_0, DIGIT_1, DIGIT_9, LETTER_C = b"019C"
GT, DS, DP, AD = (256 * first + second for first, second in (b"GT", b"DS", b"DP", b"AD"))
MAX_ALLELES = 32_767

# The columns of `records`, and the values of KIND.
LINE, KIND, FORMAT_START, LINE_END = range(4)
PACKED, DOSED, LISTED, WITHOUT_GT = range(4)
# Which records may become DOSED.
NO_RECORDS, THOSE_WITHOUT_GT, ALL_RECORDS = range(3)
# How parsing ended.
DONE, TOO_FEW, TOO_MANY, BAD_CALL, BAD_ALLELE, LONG_CALL, SECOND_HEADER = range(7)

MAX_DIGITS = 15  # of a dosage
POWERS_OF_TEN = 10.0 ** np.arange(MAX_DIGITS + 1)

# By the bytes of a call's two alleles. Where calls are read one by one, this spares branches.
_NO_CODE = 4
_CODE_OF_PAIR = np.full((256, 256), _NO_CODE, np.uint8)
_CODE_OF_PAIR[np.ix_([*b"01."], [*b"01."])] = (
    [ZERO, ONE, MISSING],
    [ONE, TWO, MISSING],
    [MISSING] * 3,
)

# Nothing here allocates. Counting references to the arrays would take longer than the parsing.
_part = register_jitable(_nrt=False, forceinline=True, error_model="numpy")


@njit(cache=True, nogil=True, _nrt=False)
def parse_records(
    text: np.ndarray,
    sites: np.ndarray,
    records: np.ndarray,
    packed: np.ndarray,
    alleles: np.ndarray,
    unread: np.ndarray,
    codes: np.ndarray,
    n_diploid: np.ndarray,
    dosages: np.ndarray,
    to_dose: int,
) -> tuple[int, int, int, int, int]:
    """Return the outcome, the line and sample it concerns, and the records and site bytes read.

    CHROM to FILTER go to `sites`, a line each. The calls of a PACKED record go to its row of
    `packed`, and those of a DOSED one to its row of `dosages`; both count in `n_diploid`. Those of
    any other go to the next row of `alleles`, and `unread` marks the ones that rest on no reads.
    `codes` is scratch space: four for each byte of a packed row.
    """
    at = line = n_records = n_listed = n_site_bytes = 0
    while at < len(text):
        at = _skip_blanks(text, at)
        if text[at] == HASH and text[at + 1] == LETTER_C:
            return SECOND_HEADER, line, 0, 0, 0
        if text[at] != HASH and text[at] != LINE_FEED:
            at, n_site_bytes, n_alleles = _copy_site(text, at, sites, n_site_bytes)
            records[n_records, LINE], records[n_records, FORMAT_START] = line, at + 1
            if text[at] != TAB:
                return TOO_FEW, line, 0, 0, 0
            first, gt_index, ds_index, depth_index = _find_keys(text, at + 1)
            if text[first] != TAB:
                return TOO_FEW, line, 0, 0, 0
            plain = gt_index == 0 and first == at + 3 and n_alleles == 2
            wanted = to_dose == ALL_RECORDS or (to_dose == THOSE_WITHOUT_GT and gt_index < 0)
            usual = (
                wanted and ds_index >= 0 and gt_index <= 0 and depth_index < 0 and n_alleles == 2
            )
            row = dosages[n_records]
            end = _read_dosed(text, first, gt_index == 0, ds_index, row, codes) if usual else -1
            if end >= 0:
                _count_diploid(codes, n_diploid)
                at, kind, outcome, sample = end, DOSED, DONE, 0
            elif plain and _read_fixed_width(text, first, codes[: len(n_diploid)]):
                _store(codes, packed[n_records], n_diploid)
                at, kind, outcome, sample = first + 4 * len(n_diploid), PACKED, DONE, 0
            else:
                at, outcome, sample = _read_any(text, first, gt_index, n_alleles, alleles[n_listed])
                unread[n_listed] = False
                if outcome == DONE and depth_index >= 0:
                    _mark_unread(text, first, depth_index, unread[n_listed])
                kind, n_listed = LISTED if gt_index >= 0 else WITHOUT_GT, n_listed + 1
            if outcome != DONE or text[_skip_blanks(text, at)] != LINE_FEED:
                return outcome or TOO_MANY, line, sample, 0, 0
            records[n_records, KIND], records[n_records, LINE_END] = kind, at
            n_records += 1
        at, line = _next_line(text, at), line + 1
    return DONE, line, 0, n_records, n_site_bytes


@_part
def _skip_blanks(text: np.ndarray, at: int) -> int:
    while text[at] == SPACE or text[at] == TAB or text[at] == RETURN:
        at += 1
    return at


@_part
def _next_line(text: np.ndarray, at: int) -> int:
    while text[at] != LINE_FEED:
        at += 1
    return at + 1


@_part
def _field_end(text: np.ndarray, at: int) -> int:
    while text[at] > RETURN:
        at += 1
    return at


@_part
def _copy_site(text: np.ndarray, at: int, sites: np.ndarray, n_bytes: int) -> tuple[int, int, int]:
    """Copy seven columns. Return the end of INFO, the bytes in `sites`, and the allele count."""
    column, n_alleles = 0, 2
    while column < 7 and text[at] != LINE_FEED:
        column += text[at] == TAB
        n_alleles += column == 4 and text[at] == COMMA
        sites[n_bytes] = LINE_FEED if column == 7 else text[at]
        at, n_bytes = at + 1, n_bytes + 1
    return _field_end(text, at), n_bytes, min(n_alleles, MAX_ALLELES)


@_part
def _find_keys(text: np.ndarray, at: int) -> tuple[int, int, int, int]:
    """Return the end of FORMAT, and which keys are GT, DS, and DP or else AD; -1 if none is."""
    key, key_start, gt_index, ds_index, dp_index, ad_index = 0, at, -1, -1, -1, -1
    while True:
        if text[at] == COLON or text[at] <= RETURN:
            name = 256 * text[at - 2] + text[at - 1] if at == key_start + 2 else 0
            gt_index = key if name == GT else gt_index
            ds_index = key if name == DS and ds_index < 0 else ds_index
            dp_index = key if name == DP else dp_index
            ad_index = key if name == AD else ad_index
            if text[at] != COLON:
                return at, gt_index, ds_index, dp_index if dp_index >= 0 else ad_index
            key, key_start = key + 1, at + 1
        at += 1


@_part
def _mark_unread(text: np.ndarray, at: int, depth_index: int, unread: np.ndarray) -> None:
    """Mark the calls whose depth is written, and is 0 or a list of zeros."""
    for sample in range(len(unread)):
        at, key = at + 1, 0
        while key < depth_index and text[at] > RETURN:
            at, key = at + 1, key + (text[at] == COLON)
        start = at
        while text[at] == DIGIT_0 or text[at] == COMMA:
            at += 1
        unread[sample] = at > start and (text[at] == COLON or text[at] <= SPACE)
        at = _field_end(text, at)


@_part
def _read_fixed_width(text: np.ndarray, at: int, codes: np.ndarray) -> bool:
    """Fill `codes`, if every call is a tab and then like 0/1. No branches, so it vectorises."""
    end = at + 4 * len(codes)
    if end >= len(text) or text[end] > RETURN:
        return False
    calls, fits = text[at:end], True
    for sample in range(len(codes)):
        tab, first = calls[4 * sample], calls[4 * sample + 1]
        mark, second = calls[4 * sample + 2], calls[4 * sample + 3]
        fits &= (tab == TAB) & ((mark == SLASH) | (mark == BAR))
        fits &= (first == DIGIT_0) | (first == DIGIT_1) | (first == DOT)
        fits &= (second == DIGIT_0) | (second == DIGIT_1) | (second == DOT)
        code = ONE if first != second else TWO if first == DIGIT_1 else ZERO
        codes[sample] = MISSING if (first == DOT) | (second == DOT) else code
    return fits


@_part
def _read_dosed(
    text: np.ndarray, at: int, has_gt: bool, ds_index: int, row: np.ndarray, codes: np.ndarray
) -> int:
    """Fill `row` from DS, and `codes` from a leading GT like 0/1. Return the end; -1 if unusual.

    Unsigned places spare numba a test for negative ones.
    """
    for sample in range(len(row)):
        if text[uint64(at)] != TAB or (has_gt and at + 4 >= len(text)):
            return -1
        at, key, code = at + 1, 0, MISSING
        if has_gt:
            first, mark, second = text[uint64(at)], text[uint64(at + 1)], text[uint64(at + 2)]
            at, code = at + 3, _CODE_OF_PAIR[first, second]
            fits = (code != _NO_CODE) & ((mark == SLASH) | (mark == BAR))
            if not (fits & _ends_subfield(text[uint64(at)])):
                return -1
        while key < ds_index and text[uint64(at)] > RETURN:
            at, key = at + 1, key + (text[uint64(at)] == COLON)
        at, dosage = _read_decimal(text, at)
        if dosage > 2 or not _ends_subfield(text[uint64(at)]):
            return -1
        # plink2 writes no DS where it equals the call.
        row[sample] = COUNT_OF_CODE[code] if np.isnan(dosage) else dosage
        at, codes[sample] = _field_end(text, at), code
    return at


@_part
def _ends_subfield(byte: int) -> bool:
    return (byte == COLON) | (byte <= RETURN)


@_part
def _read_decimal(text: np.ndarray, at: int) -> tuple[int, float]:
    """Return where digits and a point end, and their value: NaN for no digit, infinity for many."""
    point, digits = _read_digits(text, at, 0)
    end, n_decimals = point, 0
    if text[uint64(point)] == DOT:
        end, digits = _read_digits(text, point + 1, digits)
        n_decimals = end - point - 1
    n_digits = point - at + n_decimals
    if n_digits > MAX_DIGITS:
        return end, np.inf
    return end, digits / POWERS_OF_TEN[n_decimals] if n_digits else np.nan


@_part
def _read_digits(text: np.ndarray, at: int, number: int) -> tuple[int, int]:
    while DIGIT_0 <= text[uint64(at)] <= DIGIT_9:
        at, number = at + 1, 10 * number + text[uint64(at)] - DIGIT_0
    return at, number


@_part
def _store(codes: np.ndarray, row: np.ndarray, n_diploid: np.ndarray) -> None:
    for i in range(len(row)):
        row[i] = (
            codes[4 * i] | codes[4 * i + 1] << 2 | codes[4 * i + 2] << 4 | codes[4 * i + 3] << 6
        )
    _count_diploid(codes, n_diploid)


@_part
def _count_diploid(codes: np.ndarray, n_diploid: np.ndarray) -> None:
    for sample in range(len(n_diploid)):
        n_diploid[sample] += codes[sample] != MISSING


@_part
def _read_any(
    text: np.ndarray, at: int, gt_index: int, n_alleles: int, alleles: np.ndarray
) -> tuple[int, int, int]:
    """Fill `alleles` (slots, samples). Return where that stopped, why, and at which sample."""
    n_slots, n_samples = alleles.shape
    for sample in range(n_samples):
        if text[at] != TAB:
            return at, TOO_FEW, sample
        at, key, length = at + 1, 0, 0
        while key < gt_index and text[at] > RETURN:
            at, key = at + 1, key + (text[at] == COLON)
        more, whole = gt_index >= 0 and text[at] > RETURN and text[at] != COLON, True
        at += more and (text[at] == SLASH or text[at] == BAR)  # allowed since VCF 4.4
        while more:
            start = at
            at, allele = _read_allele(text, at)
            if at == start or allele >= n_alleles or length == n_slots:
                return at, _fault(at == start, allele >= n_alleles), sample
            alleles[length, sample] = allele
            length, whole = length + 1, whole and allele != ABSENT
            more = text[at] == SLASH or text[at] == BAR
            if not more and text[at] > SPACE and text[at] != COLON:
                return at, BAD_CALL, sample
            at += more
        for slot in range(length if whole else 0, n_slots):
            alleles[slot, sample] = ABSENT
        at = _field_end(text, at)
    return at, DONE, 0


@_part
def _fault(no_allele: bool, unlisted: bool) -> int:
    return BAD_CALL if no_allele else BAD_ALLELE if unlisted else LONG_CALL


@_part
def _read_allele(text: np.ndarray, at: int) -> tuple[int, int]:
    if text[at] == DOT:
        return at + 1, ABSENT
    allele = 0
    while DIGIT_0 <= text[at] <= DIGIT_9:
        at, allele = at + 1, min(10 * allele + text[at] - DIGIT_0, MAX_ALLELES)
    return at, allele


@njit(cache=True, nogil=True, _nrt=False)
def plain_dosages(text: np.ndarray, key: int, ploidy: np.ndarray, copies: np.ndarray) -> bool:
    """Fill `copies` (samples, 2) from subfield `key` of each call, or return False.

    Each must be absent, a dot, or a decimal number from 0 to the sample's ploidy.
    Anything unusual is left to the general reader. A line feed follows the last call.
    """
    at = 0
    for sample in range(len(copies)):
        subfield = 0
        while subfield < key and text[at] > RETURN:
            at, subfield = at + 1, subfield + (text[at] == COLON)
        at, dosage = _read_decimal(text, at)
        if dosage > ploidy[sample] or not _ends_subfield(text[at]):
            return False
        counted = dosage * (2 / ploidy[sample])
        copies[sample, 0], copies[sample, 1] = 2 - counted, counted
        at = _field_end(text, at) + 1
    return at == len(text)
