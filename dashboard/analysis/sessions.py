"""Tells the days of one preparation from other files that may arrive together."""

import re
from collections.abc import Sequence
from pathlib import Path

from dashboard.core.dataset import Dataset
from dashboard.readers.genotypes.partners import natural_order
from dashboard.spikes.dataset import rows_by_electrode
from dashboard.spikes.dates import NAMED_DATE, starts_of, stated_start

# What names call an electrode or an animal, followed by which one it is.
_SITE = re.compile(
    r"(?<![a-z])(tt|tet|tetrode|st|se|sc|csc|ch|chan|channel|el|elec|electrode|wire|shank|probe"
    r"|rat|mouse|monkey|animal|sub|subject|patient)[-_ ]?0*(\d+|[a-z](?![a-z]))"
)


def order_as_days(recordings: Sequence[Dataset], files: Sequence[Path]) -> list[int]:
    """Return their places in order of date, or else of name; none if they are not a series."""
    if len(recordings) < 2 or not _of_one_preparation(recordings, files):
        return []
    places = sorted(range(len(files)), key=lambda place: natural_order(files[place]))
    starts = {place: start for place, start in enumerate(starts_of(recordings, files)) if start}
    return sorted(places, key=starts.__getitem__) if len(starts) == len(places) else places


def _of_one_preparation(recordings: Sequence[Dataset], files: Sequence[Path]) -> bool:
    forms = {recording.snippets for recording in recordings}
    if None in forms or len(forms) > 1:
        return False
    moments = [stated_start(one) for one in recordings if len(one.started) > len("2026-03-05")]
    simultaneous = len(known := list(filter(None, moments))) > len(set(known))
    shared_electrodes = set.intersection(*(set(rows_by_electrode(one)) for one in recordings))
    return bool(shared_electrodes) and not simultaneous and not _name_other_sites(files)


def _name_other_sites(files: Sequence[Path]) -> bool:
    """TT1 and TT2 are two tetrodes, and rat1 and rat2 two animals."""
    paths = (NAMED_DATE.sub("/", str(file.with_suffix("")).casefold()) for file in files)
    sites = [dict(_SITE.findall(path)) for path in paths]
    return any(len({one[word] for one in sites}) > 1 for word in set(sites[0]).intersection(*sites))
