"""Chooses fonts: the plain one that journals ask for, and others for the scripts that it lacks."""

from matplotlib import font_manager

from dashboard.charts.export.paper import PanelFigure
from dashboard.core.wording import listed

# DejaVu Sans comes with matplotlib, and has Latin, Greek, Cyrillic, Arabic and Hebrew letters.
BUNDLED = "DejaVu Sans"
PREFERRED = ["Arial", "Helvetica", "Liberation Sans", BUNDLED]
MAX_NAMED = 8


def settings(figure: PanelFigure) -> dict[str, list[str]]:
    """matplotlib takes each character from the first family that has it."""
    return {"font.sans-serif": PREFERRED, "font.family": ["sans-serif", *_covering(figure)[0]]}


def shortfall(figure: PanelFigure) -> str:
    """Say which characters no installed font can draw; nothing if all can be drawn."""
    if not (missing := _covering(figure)[1]):
        return ""
    named = listed(sorted(missing), MAX_NAMED)
    return (
        f"No font on this machine has {named}, so PDF and PNG show boxes for them. "
        "SVG keeps the text; or install a font for that script, such as Noto."
    )


def _covering(figure: PanelFigure) -> tuple[list[str], set[str]]:
    """Return the families needed, and what none has. An SVG would repeat a list of all fonts."""
    missing, families = _characters(figure), []
    for font in sorted(font_manager.fontManager.ttflist, key=lambda f: (f.name != BUNDLED, f.name)):
        # The last resort has a box for every character.
        if missing and font.style == "normal" and "Last" not in font.name:
            glyph_of = font_manager.get_font(font.fname).get_char_index
            if found := {character for character in missing if glyph_of(ord(character))}:
                families.append(font.name)
                missing -= found
    return families, missing


def _characters(figure: PanelFigure) -> set[str]:
    written = []
    for panel in figure.lettered.values():
        written += [panel.title, panel.figure["layout"]]
        for trace in panel.figure["data"]:
            written += [trace.get("name"), trace.get("marker", trace).get("colorbar")]
    return set(filter(str.isprintable, repr(written)))
