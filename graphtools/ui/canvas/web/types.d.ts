// What Python sends (see ../payload.py and ../__init__.py), and short names for the types in JSDoc comments.
// Only `make lint` reads this file.

type GraphCanvas = import("./main.js").GraphCanvas;
type Scene = import("./scene.js").Scene;
type Viewport = import("./viewport.js").Viewport;
type Pen = CanvasRenderingContext2D;
type Theme = "light" | "dark";
type Box = { x: number; y: number; width: number; height: number };

type Colours = Record<
  | "paper" | "node" | "outline" | "text" | "faint" | "edge" | "sliced" | "slicedText" | "slicedFaint" | "slicedChip"
  | "chip" | "crossing" | "inserted" | "copied" | "lit" | "selected" | "block" | "frame",
  string
>;

/** How one frame is painted. `selected` is an item. */
type Look = { scale: number; colours: Colours; theme: Theme; font: string; selected: number; visible: Box; aimed: { type: string; scope?: string } | null };

/** An open block, or the part of it that lies in one chunk of the layout. */
type Frame = { path: string; title: string; summary: string; depth: number; box: Box };

/** The selected block: see outline/contents.py. */
type BlockReport = { block: string; kind: string; nodes: number; parameters: number; same_as: string | null; difference: string | null; types: [string, number][] };

/** Every node, by position. */
interface Catalogue {
  names: string[];
  types: string[];
  kinds: (string | null)[];
  typeOf: number[];
  calls: number[];
  subgraphs: Record<number, number>;
}

/** What else a search finds. The node is a position in the catalogue, or a name in the scope labelled `graph`. */
interface OtherNames {
  rows: [name: string, kind: "node" | "origin" | "tensor" | "elsewhere", node: number | string, graph?: string][];
  folded?: string[];
}

/** What decides a cut. A node's edges run from `starts[position]` to the next start, and a control edge has no port. */
interface Edges {
  starts: number[];
  producers: number[];
  ports: (number | null)[];
  inputs: number[];
  exits: number[];
  copyable: number[];
  listed: [position: number, port: number][];
  needsCrossing: boolean;
  namesRepeat: boolean;
}

/** The items and wires of one view. Wires take four numbers each, members and hosts two. */
interface Geometry {
  positions: number[];
  titles: string[];
  titleOf: number[];
  groups: Record<number, [path: string, summary: string]>;
  /** The items that are folded plumbing, and the wires that only serve it. */
  rows: number[];
  marks: number[];
  quiet: number[];
  members: number[];
  hosts: number[];
  wires: number[];
}

/** Where a geometry's items and wires go. Boxes take four numbers each. Labels come only with the whole layout. */
interface Layout {
  width: number;
  height: number;
  boxes: number[];
  routes: (number[] | 0)[];
  frames: [path: string, title: string, summary: string, depth: number, x: number, y: number, width: number, height: number][];
  differences: Record<string, string>;
  rough: number[];
  labels: string[];
  labelOf: number[];
  warnings: string[];
}

type Swatch = { label: string; fills: Record<Theme, string>; inks: Record<Theme, string>; symbol: string; is_quiet: boolean };

/** A label on the top edge of a box, with the symbol of a swatch before it. */
type Tag = { text: string; colour: string; swatch?: Swatch };

/** Values on nodes, by item: see drawing/shading.py. */
interface Shading {
  title: string;
  missing: string;
  legend: Swatch[];
  stacking: number[];
  readings: [text: string, swatch: number, shares: [swatch: number, count: number][]][];
  readingOf: number[];
  scopePrefix: string;
}

/** A weight or a tensor of the selected node: see state/tensors.py. */
type TensorFinding = { name: string; basis: string; isRunning?: boolean; error?: string | null; contents?: TensorContents | null };
type TensorContents = Record<"size" | "zeros" | "nans" | "infs", number> & Record<"min" | "max" | "mean", number | null> & { histogram: number[]; shapes: string[] };

/** What each run sends. The pieces are given by id, and `pieces` holds the JSON of those that are new. */
interface Message {
  key: string;
  height: string;
  catalogue: string;
  geometry: string;
  layout: string;
  /** If `layout` is only a first one, the address at which the whole will be. */
  wholeLayout: string | null;
  shading: string | null;
  hasSearch: boolean;
  otherNames: string | null;
  edges: string | null;
  pieces: Record<string, string>;
  palettes: Record<Theme, Colours>;
  answered: number;
  sliced: string | null;
  cut: number[];
  lit: string;
  litPorts: [position: number, port: number][];
  dimsUnlit: boolean;
  selected: number | null;
  reveal: number[];
  opensOn: number | null;
  marks: Record<number, "inserted" | "copied">;
  badges: Record<number, string>;
  inspector: (BlockReport & { position?: number }) | null;
  opensBlocks: boolean;
  switches: { isFlat: boolean; showsPlumbing: boolean } | null;
  controls: {
    around: string;
    steps: number;
    trace: string | null;
    isExact: boolean;
    copies: boolean;
    colourBy: string;
    colourings: string[];
    hasColours: boolean;
  } | null;
}

interface Window {
  graphtoolsCanvas(key: string, name?: string): object | null;
}
