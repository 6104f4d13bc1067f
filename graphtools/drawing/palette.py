"""The colours of every picture. A sliced node is filled and a remaining one hollow, so colour is never the only cue."""

from typing import NamedTuple

LIGHT = {
    "paper": "#f8fafc",
    "node": "#ffffff",
    "outline": "#8794a7",
    "text": "#172033",
    "faint": "#5d6b80",
    "edge": "#8794a7",
    "sliced": "#2f62d8",
    "slicedText": "#ffffff",
    "slicedFaint": "#d9e4ff",
    "slicedChip": "#dbe6fd",
    "chip": "#eef1f6",
    "crossing": "#e8590c",
    "inserted": "#0b8457",
    "copied": "#8b3fd1",
    "lit": "#f5c211",
    "selected": "#172033",
    "block": "#e0e8f5",
    "frame": "#eef2f7",
    "matrix": "#2a9d9f",
    "norm": "#9c8ad6",
    "activation": "#dd8fb0",
    "elementwise": "#a9b4c4",
}

DARK = LIGHT | {
    "paper": "#10151f",
    "node": "#1a2230",
    "outline": "#6b7a92",
    "text": "#e7ecf4",
    "faint": "#9aa8bd",
    "edge": "#66758c",
    "sliced": "#3566d6",
    "slicedChip": "#1d3160",
    "chip": "#242e40",
    "crossing": "#ff8a3d",
    "inserted": "#36c58f",
    "copied": "#c08cf5",
    "selected": "#ffffff",
    "block": "#263248",
    "frame": "#171f2d",
    "elementwise": "#56647c",
}

PALETTES = {"light": LIGHT, "dark": DARK}


class Swatch(NamedTuple):
    """An entry of a legend: its colour in each theme, and a symbol for those who cannot tell the colours apart."""

    label: str
    fills: dict[str, str]
    symbol: str = ""
    """An SVG path within 4 of the origin. Drawn, since not every system has a font with such shapes."""
    is_quiet: bool = False
    """Its nodes are the many with nothing to tell, and wear no tag."""


def _swatch(fill: str, symbol: str, label: str = "") -> Swatch:
    return Swatch(label, dict.fromkeys(PALETTES, fill), symbol)


_UP, _DOWN = "M0 -4L4 3.5H-4z", "M0 4L4 -3.5H-4z"
_CROSS = "M-4 -2.5L-2.5 -4L0 -1.5L2.5 -4L4 -2.5L1.5 0L4 2.5L2.5 4L0 1.5L-2.5 4L-4 2.5L-1.5 0z"

# Okabe and Ito's colours, which stay apart under each common kind of colour blindness.
CATEGORIES = (
    _swatch("#009e73", "M-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0 -7 0"),
    _swatch("#d55e00", "M-3 -3H3V3H-3z"),
    _swatch("#f0e442", _UP),
    _swatch("#56b4e9", "M0 -4L4 0L0 4L-4 0z"),
    _swatch("#cc79a7", "M-4 -1.2H-1.2V-4H1.2V-1.2H4V1.2H1.2V4H-1.2V1.2H-4z"),
    _swatch("#e69f00", _DOWN),
    _swatch("#0072b2", _CROSS),
)
OTHER = Swatch("", {"light": "#d3d8e0", "dark": "#4a5568"}, "M-4 -1H4V1H-4z")
BELOW_ALL, ABOVE_ALL = _swatch("#009e73", _DOWN, "−∞"), _swatch("#009e73", _UP, "∞")
NOT_A_NUMBER = _swatch("#56d4e9", _CROSS, "NaN")
# From light to dark, so that lightness alone gives the order.
RAMP = ("#fdeeb3", "#fbc584", "#f7956b", "#e5637a", "#b73b84", "#802a86", "#4b2170")


def ramp(labels: list[str], is_reversed: bool = False) -> list[Swatch]:
    """Swatches from weak to strong. The strong end is the one furthest from the paper: dark on light, light on dark."""
    last = len(RAMP) - 1
    places = [round(n * last / (len(labels) - 1)) if len(labels) > 1 else last // 2 for n in range(len(labels))]
    return [
        Swatch(label, {"light": RAMP[place], "dark": RAMP[last - place]})
        for label, place in zip(labels, places[::-1] if is_reversed else places, strict=True)
    ]


def ink_on(fill: str) -> str:
    """Black or white, whichever reads better on a colour."""
    red, green, blue = ((channel / 255) ** 2.2 for channel in bytes.fromhex(fill[1:]))
    return "#000000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 else "#ffffff"
