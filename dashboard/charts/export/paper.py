"""The size of an exported figure, and how several charts share one. Nothing heavy is imported."""

from dataclasses import dataclass
from typing import Any

from dashboard.errors import EigenlensError

FORMATS = ("pdf", "svg", "png")
MM_PER_INCH = 25.4
ONE_COLUMN_MM, TWO_COLUMNS_MM = 89, 183
# Each setting's name in words, its lowest and highest value, and its unit.
LIMITS = {
    "width_mm": ("width", 40, 500, "mm"),
    "height_mm": ("height", 25, 700, "mm"),
    "font_pt": ("font size", 4, 24, "pt"),
    "dpi": ("resolution", 30, 1200, "dpi"),
}


@dataclass(frozen=True)
class Paper:
    width_mm: float = TWO_COLUMNS_MM
    height_mm: float | None = None  # whatever suits the charts and their legends
    font_pt: float = 7
    dpi: int = 300

    def __post_init__(self) -> None:
        for name, (noun, low, high, unit) in LIMITS.items():
            if (given := getattr(self, name)) is not None and not low <= given <= high:
                raise EigenlensError(
                    f"The {noun} lies between {low} and {high} {unit}, not at {given:g}."
                )


@dataclass(frozen=True)
class Subfigure:
    figure: dict[str, Any]
    caption: str = ""
    title: str = ""


@dataclass(frozen=True)
class Row:
    panels: tuple[Subfigure, ...]
    aspect: float  # a panel's height over its width
    # Panels with the same groups get one legend, below them all.
    one_legend: bool = False


@dataclass(frozen=True)
class PanelFigure:
    """A figure of one or more panels. Several are lettered in reading order."""

    rows: tuple[Row, ...]

    @classmethod
    def of(cls, figure: dict[str, Any]) -> "PanelFigure":
        """One chart, in the shape that it had on screen, or else in one that suits it."""
        layout = figure["layout"]
        aspect = 0.8 if "scene" in layout or layout.get("clickanywhere") else 0.6
        if layout.get("width") and layout.get("height"):
            aspect = min(max(layout["height"] / layout["width"], 0.4), 1.2)
        return cls((Row((Subfigure(figure),), aspect),))

    @property
    def lettered(self) -> dict[str, Subfigure]:
        panels = [panel for row in self.rows for panel in row.panels]
        return dict(zip("abcdefghijklmnopqrstuvwxyz", panels, strict=False))

    @property
    def caption(self) -> str:
        return " ".join(f"({letter}) {panel.caption}" for letter, panel in self.lettered.items())
