"""Chooses fonts: the plain one that journals ask for, and others for the scripts that it lacks."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from matplotlib import font_manager

from dashboard.charts.export.paper import PanelFigure

# DejaVu Sans comes with matplotlib, and has Latin, Greek, Cyrillic, Arabic and Hebrew letters.
BUNDLED = "DejaVu Sans"
PREFERRED = ["Arial", "Helvetica", "Liberation Sans", BUNDLED]
MAX_NAMED = 8


def settings(plate: PanelFigure) -> dict[str, list[str]]:
    families, _ = _covering(_characters(plate))
    return {"font.sans-serif": PREFERRED, "font.family": ["sans-serif", BUNDLED, *families]}


def shortfall(plate: PanelFigure) -> str:
    """Say which characters no installed font can draw; nothing if all can be drawn."""
    if not (missing := _covering(_characters(plate))[1]):
        return ""
    return (
        f"No font on this machine has {' '.join(sorted(missing)[:MAX_NAMED])}, so PDF and PNG show "
        "boxes for them. SVG keeps the text; or install a font for that script, such as Noto."
    )


def _covering(characters: set[str]) -> tuple[list[str], set[str]]:
    missing, families = characters - _drawn_by(font_manager.findfont(BUNDLED)), []
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: font.name):
        # The last resort has a box for every character.
        usable = missing and font.style == "normal" and "Last" not in font.name
        if usable and (found := missing & _drawn_by(font.fname)):
            families.append(font.name)
            missing -= found
    return families, missing


@cache
def _drawn_by(path: str) -> frozenset[str]:
    return frozenset(map(chr, font_manager.get_font(path).get_charmap()))


def _characters(plate: PanelFigure) -> set[str]:
    texts = []
    for panel in plate.lettered.values():
        texts += [panel.title, *_strings(panel.figure["layout"])]
        for trace in panel.figure["data"]:
            written = trace["type"] == "bar" or "text" in trace.get("mode", "")
            named = (
                trace.get("name"),
                trace.get("colorbar"),
                trace.get("marker", {}).get("colorbar"),
            )
            texts += _strings([*named, written and trace.get("text")])
    return {character for character in set("".join(texts)) if character.isprintable()}


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
