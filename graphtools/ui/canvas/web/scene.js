// A graph's geometry with the overlay of the latest run, in the form that painting and pointing need.

import { copyable } from "./cut.js";

export const HIDDEN = -1;
export const CONTROL = -1;
export const SLICED = 1;
export const REMAINING = 2;
export const MIXED = SLICED | REMAINING;

function bits(text) {
  const bytes = atob(text ?? "");
  return (position) => (bytes.charCodeAt(position >> 3) >> (position & 7)) & 1;
}

export class Scene {
  /** @param {Catalogue} catalogue @param {Geometry} geometry @param {Layout} layout */
  constructor(catalogue, geometry, layout) {
    this.names = catalogue.names;
    this.types = catalogue.types;
    this.typeOf = catalogue.typeOf;
    this.kinds = catalogue.kinds;
    this.calls = new Set(catalogue.calls);
    this.subgraphs = catalogue.subgraphs;
    this.width = layout.width;
    this.height = layout.height;
    this.boxes = layout.boxes;
    this.positions = geometry.positions;
    this.titles = geometry.titles;
    this.titleOf = geometry.titleOf;
    this.groups = geometry.groups;
    this.rows = new Set(geometry.rows);
    this.marks = new Set(geometry.marks);
    this.quiet = new Set(geometry.quiet);
    /** @type {Frame[]} */
    this.frames = layout.frames.map(([path, title, summary, depth, x, y, width, height]) => ({ path, title, summary, depth, box: { x, y, width, height } }));
    this.differences = new Map(Object.entries(layout.differences));
    this.members = geometry.members;
    this.hosts = geometry.hosts;
    this.wires = geometry.wires;
    this.routes = layout.routes;
    this.labels = layout.labels;
    this.labelOf = layout.labelOf;
    this.warnings = layout.warnings;
    /** @type {string[] | undefined} The names in lower case, once a search has needed them. */
    this.foldedNames = undefined;
    this.count = this.positions.length;
    this.itemOf = new Int32Array(this.names.length).fill(HIDDEN);
    this.positions.forEach((position, item) => (this.itemOf[position] = item));
    for (let i = 0; i < this.members.length; i += 2) this.itemOf[this.members[i]] = this.members[i + 1];
    this.hostOf = new Int32Array(this.count).fill(HIDDEN);
    this.chipHeight = new Int32Array(this.count);
    for (let i = 0; i < this.hosts.length; i += 2) {
      this.hostOf[this.hosts[i]] = this.hosts[i + 1];
      this.chipHeight[this.hosts[i + 1]] += this.box(this.hosts[i]).height;
    }
    this.layout = layout;
    this.isWhole = !layout.rough.length;
    this.isRough = new Uint8Array(this.count);
    for (const item of layout.rough) this.isRough[item] = 1;
    for (let i = 0; i < this.hosts.length; i += 2) this.isRough[this.hosts[i]] = this.isRough[this.hosts[i + 1]];
    this.shapeOf = new Map();
    this.routes.forEach((_, wire) => {
      const source = this.wires[4 * wire];
      if (this.hostOf[source] >= 0 && (this.positions[source] === this.wires[4 * wire + 2] || !this.shapeOf.has(source))) this.shapeOf.set(source, this.labels[this.labelOf[wire]]);
    });
  }

  /** @param {Message} data @param {Shading | null} shading */
  setOverlay(data, shading) {
    this.shading = shading;
    this.overlay = data;
    this.lit = this.flagsByItem(bits(data.lit));
    this.litPorts = new Set(data.litPorts.map(String));
  }

  /** `chosen` is a flag per node, or null for no cut. Without it, the core's flags are painted. */
  setCut(edges, cut, chosen = undefined) {
    this.chosen = chosen;
    /** @type {number[] | undefined} The routed wires that cross, once the pointer has needed them. */
    this.crossingRoutes = undefined;
    this.isSliced = chosen ? (position) => chosen[position] : bits(chosen === null ? null : this.overlay.sliced);
    this.side = this.flagsByItem((position) => (this.isSliced(position) ? SLICED : REMAINING));
    this.cut = new Set(cut.map((position) => this.itemOf[position]));
    this.copied = new Set(edges && this.overlay.controls?.copies ? copyable(edges, this.isSliced) : []);
    this.crossedInto = new Set(edges && this.side.includes(MIXED) ? this.crossingsIntoMixed(edges) : []);
  }

  /**
   * Of the wires into an item with nodes on both sides, only some cross. Yields each as "producer,port,item".
   * @param {Edges} edges
   */
  *crossingsIntoMixed({ starts, producers, ports }) {
    for (let position = 0; position < this.itemOf.length; position++) {
      if (this.side[this.itemOf[position]] !== MIXED || this.isSliced(position)) continue;
      for (let edge = starts[position]; edge < starts[position + 1]; edge++) {
        if (this.isSliced(producers[edge])) yield `${producers[edge]},${ports[edge] ?? CONTROL},${this.itemOf[position]}`;
      }
    }
  }

  crosses(wire) {
    const [, target, producer, port] = this.wires.slice(4 * wire, 4 * wire + 4);
    if (producer === HIDDEN || !this.isSliced(producer)) return false;
    if (port !== CONTROL && this.copied.has(producer)) return false;
    return this.side[target] === REMAINING || (this.side[target] === MIXED && this.crossedInto.has(`${producer},${port},${target}`));
  }

  /** The item of a shut block, or HIDDEN. */
  blockItem(path) {
    return Number(Object.keys(this.groups).find((item) => this.groups[item][0] === path) ?? HIDDEN);
  }

  /** The box of a shut block, or the first frame of an open one. */
  blockBox(path) {
    const item = this.blockItem(path);
    return item === HIDDEN ? this.frames.find((frame) => frame.path === path)?.box : this.box(item);
  }

  /** The positions of the nodes that an item shows. */
  nodesOf(item) {
    return [...this.itemOf.keys()].filter((position) => this.itemOf[position] === item);
  }

  flagsByItem(flagOf) {
    const flags = new Uint8Array(this.count);
    for (let position = 0; position < this.itemOf.length; position++) {
      if (this.itemOf[position] !== HIDDEN) flags[this.itemOf[position]] |= flagOf(position);
    }
    return flags;
  }

  /** An item's own box; `outer` takes in the constants folded under it. */
  box(item, outer = false) {
    const [x, y, width, height] = this.boxes.slice(4 * item, 4 * item + 4);
    return { x, y, width, height: height + (outer ? this.chipHeight[item] : 0) };
  }

  bounds(items) {
    let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
    for (const item of items) {
      if (item === HIDDEN) continue;
      const { x, y, width, height } = this.box(item, true);
      [left, top] = [Math.min(left, x), Math.min(top, y)];
      [right, bottom] = [Math.max(right, x + width), Math.max(bottom, y + height)];
    }
    return left < right ? { x: left, y: top, width: right - left, height: bottom - top } : null;
  }

  /** The items that overlap an area. A plain scan takes about a millisecond for 100,000. */
  itemsIn({ x, y, width, height }) {
    const found = [];
    const boxes = this.boxes;
    for (let item = 0, i = 0; item < this.count; item++, i += 4) {
      const isLevel = boxes[i + 1] <= y + height && boxes[i + 1] + boxes[i + 3] >= y;
      if (isLevel && boxes[i] <= x + width && boxes[i] + boxes[i + 2] >= x) found.push(item);
    }
    return found;
  }

  /** An item's value, if the nodes are coloured and it has one. */
  reading(item) {
    const found = this.shading?.readings[this.shading.readingOf[item]];
    if (!found) return null;
    const [text, swatch, shares] = found;
    return { text: (this.groups[item] ? this.shading.scopePrefix : "") + text, swatch: this.shading.legend[swatch], shares };
  }

  name(item) {
    return this.groups[item]?.[0] ?? this.names[this.positions[item]];
  }

  /** What the pointer learns of an item. */
  description(item) {
    const difference = this.groups[item] && this.differences.get(this.groups[item][0]);
    const kind = !this.groups[item] && this.hostOf[item] === HIDDEN && this.kind(this.positions[item]);
    const remark = this.shading ? (this.reading(item)?.text ?? this.shading.missing) : difference ? `has ${difference}` : kind;
    return [this.name(item).slice(0, 400), this.rows.has(item) && this.shapeOf.get(item), remark].filter(Boolean).join(" · ");
  }

  type(position) {
    return this.types[this.typeOf[position]];
  }

  kind(position) {
    return this.kinds[this.typeOf[position]];
  }

  position(name) {
    return this.names.indexOf(name);
  }
}
