// Paints the edges: along their routes, or as markers where they have none.

import { DIMMED } from "./nodes.js";
import { CONTROL, HIDDEN } from "./scene.js";

const WIRES_FROM = 0.04;
const LABELS_FROM = 0.6;
const SHORTEST_LABELLED = 16;
const POINTER_REACH = 14;
const MOST_ON_A_LINE = 4;
const MOST_DRAWN_IN_FULL = 200;

/** @param {Pen} pen @param {Scene} scene @param {Box} area @param {Look} look */
export function paintWires(pen, scene, area, look) {
  if (look.scale < WIRES_FROM) return;
  const { wires, boxes, routes, hostOf } = scene;
  const [top, bottom] = [area.y, area.y + area.height];
  const [labels, markers] = [new Map(), new Map()];
  const views = []; // a reshape belongs to the reader, not to the tensor
  const [crossing, between] = [[], new Map()];
  let drawnInFull = 0;
  for (let wire = 0, i = 0; wire < routes.length; wire++, i += 4) {
    const [source, target] = [wires[i], wires[i + 1]];
    const from = boxes[4 * (source === HIDDEN ? target : source) + 1];
    const to = boxes[4 * (target === HIDDEN ? source : target) + 1];
    if ((from < top && to < top) || (from > bottom && to > bottom)) continue;
    if (target !== HIDDEN && (hostOf[source] === target || (hostOf[target] === source && scene.marks.has(target)) || (scene.isRough[source] && scene.isRough[target]))) continue;
    const style = styleOf(scene, wire, look);
    const isQuiet = scene.quiet.has(wire);
    if (isQuiet && !style.crosses && !style.isLit && !(style.isPicked && !scene.groups[look.selected])) continue;
    // Thousands of tensors may pass between two blocks, all along one line.
    if (scene.groups[source] && routes[wire] && !style.isLit) {
      const key = `${source} ${target} ${style.crosses} ${isQuiet}`;
      if (between.set(key, (between.get(key) ?? 0) + 1).get(key) > MOST_ON_A_LINE) continue;
    }
    let route = routes[wire];
    // Edges between two blocks share a route, and one that crosses must not be painted over.
    if (route && style.crosses) crossing.push({ route, style });
    if (!route && style.isPicked && source !== HIDDEN && target !== HIDDEN && drawnInFull++ < MOST_DRAWN_IN_FULL) {
      route = curveBetween(scene.box(source, true), scene.box(target));
    }
    if (route) {
      paintRoute(pen, route, style);
      const key = `${wires[i + 2]}:${wires[i + 3]}`;
      if (look.scale < LABELS_FROM || (route.at(-1) - route[1] < SHORTEST_LABELLED && route.at(-1) >= route[1]) || (isQuiet && !style.crosses)) continue;
      const [text, view] = (scene.labels[scene.labelOf[wire]] ?? "").split(/ ?→ /);
      if (view) views.push({ text: `as ${view}`, route, style, isAtEnd: true });
      if (!labels.has(key) || style.crosses) labels.set(key, { text, route, style });
    } else {
      if (source !== HIDDEN && from >= top && from <= bottom) note(markers, -source - 1, style);
      if (target !== HIDDEN && to >= top && to <= bottom) note(markers, target, style);
    }
  }
  for (const { route, style } of crossing) paintRoute(pen, route, style);
  const taken = [];
  for (const label of [...views, ...[...labels.values()].sort((a, b) => b.style.crosses - a.style.crosses)]) {
    paintLabel(pen, label, taken, area, look);
  }
  for (const [key, marker] of markers) paintMarker(pen, scene, key < 0 ? -key - 1 : key, key < 0, marker, look);
  pen.globalAlpha = 1;
  pen.setLineDash([]);
}

/** @param {Scene} scene @param {Look} look */
function styleOf(scene, wire, look) {
  const { colours, selected, scale } = look;
  const [source, target, producer, port] = scene.wires.slice(4 * wire, 4 * wire + 4);
  const { dimsUnlit } = scene.overlay;
  const crosses = scene.crosses(wire);
  const isLit = scene.litPorts.size > 0 && scene.litPorts.has(`${producer},${port}`);
  const isSelected = selected !== HIDDEN && (source === selected || target === selected || scene.itemOf[producer] === selected);
  return {
    colour: crosses ? colours.crossing : isSelected ? colours.selected : colours.edge,
    halo: isLit && colours.lit,
    width: Math.max(crosses ? 3 : isSelected ? 1.8 : 1.2, (crosses ? 2 : 0.5) / scale),
    dash: port === CONTROL ? [5, 4] : [],
    alpha: dimsUnlit && !(scene.lit[source] && scene.lit[target]) ? DIMMED : 1,
    crosses,
    isLit,
    isPicked: isLit || isSelected,
  };
}

function curveBetween(from, to) {
  const [x0, y0, x1, y1] = [from.x + from.width / 2, from.y + from.height, to.x + to.width / 2, to.y];
  const bend = Math.min(200, Math.max(40, Math.abs(y1 - y0) / 2));
  // Sideways, or an edge down one column would hide behind the nodes between its ends.
  const swing = Math.abs(x1 - x0) < from.width && Math.abs(y1 - y0) > 100 ? from.width * 1.2 : 0;
  return [x0, y0, x0 + swing, y0 + bend, x1 + swing, y1 - bend, x1, y1];
}

/** @param {Pen} pen */
function usePen(pen, { colour, width, dash, alpha }) {
  pen.strokeStyle = pen.fillStyle = colour;
  pen.lineWidth = width;
  pen.globalAlpha = alpha;
  pen.setLineDash(dash);
}

/** @param {Pen} pen */
function trace(pen, route) {
  pen.beginPath();
  pen.moveTo(route[0], route[1]);
  for (let i = 2; i < route.length; i += 6) pen.bezierCurveTo(route[i], route[i + 1], route[i + 2], route[i + 3], route[i + 4], route[i + 5]);
}

/** @param {Pen} pen */
function paintRoute(pen, route, style) {
  trace(pen, route);
  if (style.halo) {
    usePen(pen, { colour: style.halo, width: style.width + 7, dash: [], alpha: 1 });
    pen.stroke();
  }
  usePen(pen, style);
  pen.stroke();
  const [beforeX, beforeY, , , x, y] = route.slice(-6);
  const [angle, size] = [Math.atan2(y - beforeY, x - beforeX), style.crosses ? 10 : 7];
  pen.beginPath();
  pen.moveTo(x + Math.cos(angle), y + Math.sin(angle));
  for (const turn of [0.45, -0.45]) pen.lineTo(x - size * Math.cos(angle + turn), y - size * Math.sin(angle + turn));
  pen.fill();
}

/**
 * Beside the start or the end of its edge, on whichever side no other label has `taken`.
 * @param {Pen} pen @param {Box} area @param {Look} look
 */
function paintLabel(pen, label, taken, area, look) {
  const { text, style, isAtEnd } = label;
  const { colours, font } = look;
  const route = isAtEnd ? label.route.slice(-2) : label.route;
  const y = route[1] + (isAtEnd ? -8 : 12);
  if (!text || y < area.y || route[0] < area.x || route[0] > area.x + area.width) return;
  pen.font = `11.5px ${font}`;
  pen.textBaseline = "middle";
  pen.textAlign = "left";
  const { width } = pen.measureText(text);
  const lean = isAtEnd ? 0 : Math.max(-24, Math.min(24, (12 * (route[4] - route[0])) / Math.max(1, route[5] - route[1])));
  const sides = [route[0] + lean + 7, route[0] + lean - 7 - width];
  const isFree = (left) => !taken.some(([l, r, top]) => Math.abs(top - y) < 11 && left < r + 4 && left + width > l - 4);
  const free = (lean < -4 ? sides.reverse() : sides).filter(isFree);
  const x = free.find((left) => left >= look.visible.x && left + width <= look.visible.x + look.visible.width) ?? free[0];
  if (x === undefined) return;
  taken.push([x, x + width, y]);
  usePen(pen, { colour: colours.paper, width: 3, dash: [], alpha: style.alpha });
  pen.strokeText(text, x, y);
  pen.fillStyle = style.crosses ? colours.crossing : colours.faint;
  pen.fillText(text, x, y);
}

/** One marker stands for all the far edges on one side of an item; a crossing edge decides its look. */
function note(markers, key, style) {
  const known = markers.get(key);
  markers.set(key, { style: known?.style.crosses ? known.style : style, count: (known?.count ?? 0) + 1 });
}

/** @param {Pen} pen @param {Scene} scene @param {Look} look */
function paintMarker(pen, scene, item, isLeaving, { style, count }, look) {
  const box = scene.box(item, true);
  const isChip = scene.hostOf[item] !== HIDDEN;
  const isAtSide = isChip || scene.groups[item]; // blocks stand too close for a marker between them
  const [side, way] = isChip ? [box.x + box.width, 1] : [box.x, -1];
  const [x, y] = isAtSide ? [side, box.y + box.height * (isChip ? 0.5 : isLeaving ? 0.75 : 0.3)] : [box.x + 12, isLeaving ? box.y + box.height : box.y];
  const [endX, endY] = isAtSide ? [x + 9 * way, y] : [x, y + (isLeaving ? 11 : -11)];
  usePen(pen, { ...style, width: Math.min(style.width, 2.5), dash: style.dash.length ? [2, 2] : [] });
  pen.beginPath();
  pen.moveTo(x, y);
  pen.lineTo(endX, endY);
  pen.stroke();
  pen.setLineDash([]);
  pen.beginPath();
  pen.arc(endX, endY, 3, 0, 2 * Math.PI);
  pen.fillStyle = look.colours.paper;
  pen.fill();
  pen.stroke();
  if (count > 1 && look.scale >= LABELS_FROM) {
    pen.font = `10px ${look.font}`;
    pen.textAlign = endX < x ? "right" : "left";
    pen.fillStyle = style.colour;
    pen.fillText(String(count), endX + (endX < x ? -6 : 6), endY);
  }
}

/**
 * The output that a crossing edge carries, if one passes this point of the layout.
 * @param {Pen} pen @param {Scene} scene @returns {{ type: "link", position: number, port: number } | null}
 */
export function crossingAt(pen, scene, { x, y }) {
  scene.crossingRoutes ??= [...scene.routes.keys()].filter((wire) => scene.routes[wire] && scene.crosses(wire));
  pen.resetTransform();
  pen.lineWidth = POINTER_REACH;
  const wire = scene.crossingRoutes.find((each) => {
    trace(pen, scene.routes[each]);
    return scene.wires[4 * each + 3] !== CONTROL && pen.isPointInStroke(x, y);
  });
  return wire === undefined ? null : { type: "link", position: scene.wires[4 * wire + 2], port: scene.wires[4 * wire + 3] };
}
