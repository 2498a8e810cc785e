"""The walk through a PLX file's blocks, each of which says where the next one starts."""

import numpy as np

from dashboard.core.compiling import njit

BLOCK_HEADER_WORDS = 8
LAST_SPIKE_TYPE, EVENT_TYPE, LAST_TYPE = 3, 4, 5  # 5 is a piece of continuous signal


@njit(cache=True, nogil=True)
def walk_blocks(words: np.ndarray, starts: np.ndarray) -> tuple[int, int, int]:
    """Note where the blocks of spike waveforms and of events start, as far as `starts` has room.

    Returns their number, that of the other blocks, and the word at which the walk ended:
    the start of the first bad block, if there is one.
    """
    at = n_noted = n_other = 0
    while at + BLOCK_HEADER_WORDS <= len(words):
        n_samples = np.int64(words[at + 6]) * np.int64(words[at + 7])
        end = at + BLOCK_HEADER_WORDS + n_samples
        if not 1 <= words[at] <= LAST_TYPE or end > len(words):
            break
        if words[at] == EVENT_TYPE or (words[at] <= LAST_SPIKE_TYPE and n_samples):
            if n_noted < len(starts):
                starts[n_noted] = at
            n_noted += 1
        else:
            n_other += 1
        at = int(end)
    return n_noted, n_other, at
