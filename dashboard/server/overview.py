"""Every electrode of a recording at a glance."""

from dataclasses import dataclass

from dashboard.charts.thumbnails import density_thumbnail, waveform_thumbnail
from dashboard.core import progress
from dashboard.core.dataset import Dataset
from dashboard.core.parallel import single_threaded_blas, thread_map
from dashboard.server import sorts, tasks
from dashboard.server.lab import Lab
from dashboard.server.storage import Request, contents_key, open_storage
from dashboard.settings import Settings
from dashboard.spikes import quality
from dashboard.spikes.editing import Sort
from dashboard.store.cache import cache_key


@dataclass(frozen=True)
class Tile:
    electrode: int
    spikes: int
    units: int
    concern: float
    reasons: tuple[str, ...]
    graded: bool
    pictures: tuple[str, str]


def tiles(lab: Lab, request: Request) -> tuple[Tile, ...]:
    """Return the tiles, those that need a look first."""
    revision = lab.library.journal(request.entry.id).revision(sorts.prefix(request.recording))
    key = _key(request, revision)
    return lab.computed(key, "Looking at every electrode", draw_tiles, request, key)


def draw_tiles(settings: Settings, request: Request, key: str) -> None:
    storage = open_storage(settings)
    dataset = tasks.part(storage, request)
    tracks = sorts.tracks(storage.library.journal(request.entry.id), request.recording, dataset)

    def tile(track: sorts.ElectrodeLog) -> Tile:
        progress.report("Measuring units", tracks.index(track) / len(tracks))
        history = track.history()
        # Each tile is kept by itself, so that an edit redraws only its own electrode.
        own_key = _key(request, track.subject, history.done[-1:])
        if (found := storage.cache.get(own_key)) is None:
            found = _tile(track.electrode, dataset.take(track.rows), track.sort(history))
            storage.cache.put(own_key, found)
        return found

    with single_threaded_blas():
        ranked = sorted(thread_map(tile, tracks), key=lambda tile: (tile.graded, -tile.concern))
    storage.cache.put(key, tuple(ranked))


def _key(request: Request, *more: object) -> str:
    return cache_key(
        "tiles", contents_key(request.entry), request.entry.id, request.recording, *more
    )


def _tile(electrode: int, dataset: Dataset, sort: Sort) -> Tile:
    labels, scores = sort.neural_labels, quality.leading_scores(dataset)
    table = quality.unit_table(dataset, labels, scores=scores)
    concern, reasons = quality.concerns(table)
    graded = bool(sort.units) and all(unit.grade for unit in sort.units.values())
    pictures = density_thumbnail(dataset, labels, scores), waveform_thumbnail(dataset, labels)
    return Tile(electrode, len(dataset), len(table), concern, tuple(reasons), graded, pictures)
