"""Every electrode of a recording, those that need a look first."""

from typing import Any

from dash import ALL, Dash, ctx, html, set_props

from dashboard.analysis import pipeline
from dashboard.analysis.kinds.spikes import artefacts_in
from dashboard.analysis.request import Request
from dashboard.analysis.view import View
from dashboard.core.wording import counted
from dashboard.errors import EigenlensError
from dashboard.server import auto_sorting, overview
from dashboard.server.jobs import Waiting
from dashboard.server.lab import Lab
from dashboard.server.overview import Tile
from dashboard.web import dataset_controls, waiting, widgets
from dashboard.web.explore import status_bar, undoing
from dashboard.web.state import REVISION, follow, go, notify, on_press, part, stores

# This many tiles are quick to send and to show, and an address has room for their order.
BATCH = 128
TOOLBAR, TILES = "array-tools", "tiles"
NOT_SHOWN = -1  # the revision while a job or an error stands in the tiles' place


def layout(lab: Lab, view: View) -> Any:
    view, request = view.unrefitted(alignment=None), lab.whole(view.dataset, view.recording)
    dataset = pipeline.part(request, lab)
    if not dataset.snippets:
        raise EigenlensError(
            f"This page shows the electrodes of a recording, and this is {dataset.kind}."
        )
    try:
        view = waiting.after_job(lab, view)
        view = view.but(revision=_revision(request))
        head, tiles = _contents(lab, view)
        body = html.Div(tiles, id=TILES, className="tiles")
    except (Waiting, EigenlensError) as reason:
        view = view.but(revision=NOT_SHOWN)
        head = dataset_controls.recording_control(lab.contents(view), view)
        body = waiting.obstacle(lab, reason)
    toolbar = widgets.row(*head, id=TOOLBAR, class_name="card toolbar") if head else None
    return html.Div([toolbar, body, *stores(view)], className="array")


def follow_edits(lab: Lab, view: View) -> None:
    """The tiles change in place, and only once they are ready, so that the user keeps theirs."""
    revision = _revision(lab.whole(view.dataset, view.recording))
    if view.revision not in (revision, NOT_SHOWN):
        head, tiles = _contents(lab, view)
        set_props(TOOLBAR, {"children": head})
        set_props(TILES, {"children": tiles})
        set_props(REVISION, {"data": revision})


def register(app: Dash, lab: Lab) -> None:
    @on_press(app, part("array", ALL))
    def act(view: View) -> None:
        request, action = lab.whole(view.dataset, view.recording), ctx.triggered_id["of"]
        if action == "sort":
            title = "Sorting all electrodes"
            job = lab.start(title, auto_sorting.sort_automatically, request, True)
            follow(job, "array", view)
        else:
            notify(auto_sorting.undo_redo(request, lab, action))
            go()


def _revision(request: Request) -> int:
    return request.source.revision(request.recording, None)


def _contents(lab: Lab, view: View) -> tuple[list[Any], list[Any]]:
    """Return what the toolbar holds, and the tiles."""
    request = lab.whole(view.dataset, view.recording)
    tiles = overview.tiles(request, lab)
    batches = [tiles[start : start + BATCH] for start in range(0, len(tiles), BATCH)]
    view = view.but(batch=min(view.batch, len(batches)))
    shown = batches[view.batch - 1]
    view = view.but(queue=",".join(str(tile.electrode) for tile in shown))
    head = [
        *dataset_controls.recording_control(lab.contents(view), view),
        *_tools(lab, view, tiles, artefacts_in(pipeline.part(request, lab))),
        widgets.link_button("Review in this order", _address(shown[0], view), "n"),
        status_bar.unit_downloads(),
        _batches(view, batches) if len(batches) > 1 else None,
    ]
    return head, [_tile(tile, view) for tile in shown]


def _batches(view: View, batches: list[tuple[Tile, ...]]) -> html.Nav:
    links = []
    for before, tiles in enumerate(batches):
        words = f"{before * BATCH + 1:,}–{before * BATCH + len(tiles):,}"
        here: Any = {"aria-current": "page"} if before + 1 == view.batch else {}
        address = f"array{view.but(batch=before + 1, queue=None).query()}"
        links.append(widgets.link(words, address, **here))
    name: Any = widgets.named("Batches of tiles")
    return html.Nav(["Tiles, in order of need:", *links], className="row batches", **name)


def _tools(lab: Lab, view: View, tiles: tuple[Tile, ...], artefacts: str) -> list[Any]:
    request, units = lab.whole(view.dataset, view.recording), sum(tile.units for tile in tiles)
    doubtful = sum(bool(tile.reasons) and not tile.graded for tile in tiles)
    hint = "Electrodes with edits by hand stay as they are"
    where = counted(len(tiles), "electrode")
    words = f"{counted(units, 'unit')} on {where}; {doubtful} to look at. Artefacts: {artefacts}."
    return [
        widgets.button("Sort all electrodes", part("array", "sort"), "filled", hint=hint),
        *undoing.of_sorts(lab, request, "array"),
        html.Span(words, role="status", className="spacer"),
    ]


def _address(tile: Tile, view: View) -> str:
    return f"explore{view.but(electrode=tile.electrode).query()}"


def _tile(tile: Tile, view: View) -> Any:
    about = f"{counted(tile.units, 'unit')} · {counted(tile.spikes, 'spike')}"
    pictures = zip(tile.pictures, ("PC1 against PC2", "Mean waveforms"), strict=True)
    name = html.Strong(f"Electrode {tile.electrode}")
    doubtful = tile.reasons and tile.units and not tile.graded
    content = [
        widgets.row(name, html.Span(about, className="muted")),
        widgets.row(*(html.Img(src=source, alt=words) for source, words in pictures)),
        html.Span(tile.verdict, className="concern" if doubtful else "muted"),
    ]
    return widgets.link(content, _address(tile, view), "card tile", title="\n".join(tile.reasons))
