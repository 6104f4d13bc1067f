// The read-only hook for browser tests.

import { HIDDEN, SLICED } from "./scene.js";

/**
 * Where a node is on the screen, and how it is painted.
 * @param {GraphCanvas} canvas
 */
export function describe(canvas, name) {
  const { scene, viewport } = canvas;
  if (!scene || !canvas.isPlaced || !canvas.frame.isConnected) return null;
  if (name === undefined) return { nodes: scene.names.length, items: scene.count, scale: viewport.scale, isWhole: scene.isWhole, isBusy: canvas.unanswered.length > 0 };
  const item = scene.itemOf[scene.position(name)] ?? canvas.scopeItem(name);
  if (item === HIDDEN) return null;
  const [box, corner] = [scene.box(item), canvas.picture.getBoundingClientRect()];
  const centre = viewport.toScreen(box.x + box.width / 2, box.y + box.height / 2);
  return {
    x: corner.left + centre.x,
    y: corner.top + centre.y,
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
