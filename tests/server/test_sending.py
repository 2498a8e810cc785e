"""A page is sent only what differs from what it has."""

import numpy as np
from dash import html

from dashboard.web import array
from dashboard.web.sending import changes, plain
from tests.hosting.labs import ready
from tests.samples import spike_file


def between(old, new):
    return changes(plain(old), plain(new))


def page(words="one", title="a", more=()):
    inner = html.Div([html.P(words), *more], id="inner", **({"title": title} if title else {}))
    return html.Div([html.H1("Name"), inner])


def test_only_the_nearest_component_with_an_id_changes():
    assert between(page(), page()) == []
    assert between(page(), page(title="b")) == [("inner", {"title": "b"})]
    assert between(page(), page(title=None)) == [("inner", {"title": None})]
    assert between(page(), page("two")) == [("inner", {"children": plain([html.P("two")])})]
    ((_, props),) = between(page(), page(more=[html.Hr()]))
    assert len(props["children"]) == 2


def test_what_no_id_holds_cannot_be_changed():
    assert between(html.Div(html.P("one")), html.Div(html.P("two"))) is None
    assert between(html.Div(id="one"), html.Div(id="two")) is None
    assert between(html.Div(id="one"), html.Span(id="one")) is None


def test_an_array_s_batches_hold_each_electrode_once(bench, tmp_path, monkeypatch):
    monkeypatch.setattr(array, "BATCH", 2)
    spike_file(tmp_path / "five.npz", count=300, electrode=np.arange(300) % 5 + 1)
    view = bench.drop(tmp_path / "five.npz")

    def links(batch):
        _, tiles = ready(array._contents, bench.lab, view.but(batch=batch, electrode=9))
        return [type(view).from_query(tile.href.removeprefix("explore")) for tile in tiles]

    batches = [links(batch) for batch in (1, 2, 3)]
    assert sorted(link.electrode for some in batches for link in some) == [1, 2, 3, 4, 5]
    assert batches[1][0].queue == ",".join(str(link.electrode) for link in batches[1])
    assert links(40) == batches[2]
