// The read-only hook for browser tests.

import { HIDDEN, SLICED } from "./scene.js";

/**
 * Where a node is on the screen, and how it is painted.
 * @param {GraphCanvas} canvas
 */
export function describe(canvas, name) {
  const { scene, viewport } = canvas;
  if (!scene || !canvas.isPlaced || !canvas.frame.isConnected) return null;
  if (name === undefined) return { nodes: scene.names.length, items: scene.count, scale: viewport.scale, isWhole: scene.isWhole && scene.labelOf.length === scene.routes.length, showsAll: viewport.shows(canvas.whole), crossing: crossing(scene), isBusy: canvas.unanswered.length > 0 };
  const item = scene.itemOf[scene.position(name)] ?? scene.blockItem(name);
  const frame = scene.frames.find((each) => each.path === name);
  const corner = canvas.picture.getBoundingClientRect();
  const onScreen = (x, y) => ({ x: corner.left + viewport.toScreen(x, y).x, y: corner.top + viewport.toScreen(x, y).y });
  const buttons = ({ x, y, width }) => ({ top: onScreen(x + width / 2, y), handle: onScreen(x + 11, y + 11), scissors: onScreen(x + width - 11, y + 11) });
  if (frame && !scene.names.includes(name)) return { isOpen: true, ...buttons(frame.box) };
  if (item === HIDDEN) return null;
  const box = scene.box(item);
  return {
    ...onScreen(box.x + box.width / 2, box.y + box.height / 2),
    ...buttons(box),
    block: scene.groups[item]?.[0] ?? null,
    row: scene.rows.has(item) || scene.marks.has(item) ? `${scene.titles[scene.titleOf[item]]} ${scene.shapeOf.get(item) ?? ""}`.trim() : null,
    isOnScreen: viewport.shows(box),
    side: scene.side[item] === SLICED ? "sliced" : "remaining",
    isCut: scene.cut.has(item),
    isForeseen: scene.chosen !== undefined,
    isRough: Boolean(scene.isRough[item]),
    isLit: Boolean(scene.lit[item]),
    isSelected: item === canvas.selectedItem,
    mark: scene.overlay.marks[scene.positions[item]] ?? null,
    badge: scene.overlay.badges[scene.positions[item]] ?? null,
    value: scene.reading(item)?.text ?? null,
    size: [box.width * viewport.scale, box.height * viewport.scale],
  };
}

/**
 * The outputs whose wires are painted as crossing, as NODE:PORT. Only for small pictures, since tests poll this.
 * @param {Scene} scene
 */
function crossing(scene) {
  const wires = scene.routes.length > 2000 ? [] : [...scene.routes.keys()].filter((wire) => scene.crosses(wire));
  return [...new Set(wires.map((wire) => `${scene.names[scene.wires[4 * wire + 2]]}:${scene.wires[4 * wire + 3]}`))];
}
