"""The colours of every picture. A sliced node is filled and a remaining one hollow, so colour is never the only cue."""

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
}

PALETTES = {"light": LIGHT, "dark": DARK}
