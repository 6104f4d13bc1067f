// A large picture arrives in steps: first the part in view, with the rest in rough places, and then the whole.

import { HIDDEN } from "./scene.js";
import { keepLatest, store } from "./store.js";

const POLL_MS = 250;
const PAUSE_MS = 80;
const ASKS_FROM = 0.1;
const MOST_ASKED = 16;

/**
 * Fetch the whole layout once the server has it, and show it.
 * @param {GraphCanvas} canvas
 */
export async function awaitWhole(canvas) {
  const address = canvas.data.wholeLayout;
  if (!address || address === canvas.awaited || store.pieces.has(address)) return;
  canvas.awaited = address;
  const isWanted = () => canvas.frame.isConnected && canvas.data.wholeLayout === address;
  while (isWanted()) {
    // If the server has gone, the page's next run tries again.
    const whole = await fetch(new URL(address, document.baseURI), { cache: "no-store" }).then((reply) => reply.json()).catch(() => undefined);
    if (whole) keepLatest(store.pieces, address, whole);
    if (whole && isWanted()) canvas.update(canvas.data, canvas.trigger);
    if (whole !== null) break;
    await new Promise((done) => setTimeout(done, POLL_MS));
  }
  if (canvas.awaited === address) canvas.awaited = null;
}

/**
 * When the view comes to rest on items in rough places, have the server lay those out first.
 * @param {GraphCanvas} canvas @param {number[]} items
 */
export function askForView(canvas, items) {
  const { scene } = canvas;
  const rough = scene.isWhole ? [] : items.filter((item) => scene.isRough[item]);
  canvas.pending.hidden = !rough.length;
  clearTimeout(canvas.lookTimer);
  if (!rough.length || canvas.viewport.scale < ASKS_FROM || canvas.unanswered.length) return;
  const asked = rough.filter((_, i) => i % Math.ceil(rough.length / MOST_ASKED) === 0);
  if (String(asked) === canvas.lookedAt) return;
  canvas.lookTimer = setTimeout(() => {
    canvas.lookedAt = String(asked);
    canvas.send({ type: "look", geometry: canvas.data.geometry, items: asked });
  }, PAUSE_MS);
}

/**
 * The view, with an item that it keeps to if the layout changes: the selected one, or the final one nearest the middle.
 * @param {GraphCanvas} canvas @param {number[]} items
 */
export function mooring(canvas, items) {
  const { scene, viewport, selectedItem } = canvas;
  const area = viewport.area();
  const [x, y] = [area.x + area.width / 2, area.y + area.height / 2];
  const distance = (item) => Math.abs(scene.boxes[4 * item] - x) + Math.abs(scene.boxes[4 * item + 1] - y) + scene.isRough[item] * (area.width + area.height);
  let nearest = HIDDEN;
  if (selectedItem !== HIDDEN && viewport.shows(scene.box(selectedItem))) nearest = selectedItem;
  else if (!scene.isWhole) for (const item of items) if (nearest === HIDDEN || distance(item) < distance(nearest)) nearest = item;
  if (nearest === HIDDEN) nearest = items[0] ?? 0;
  return { area, scale: viewport.scale, item: nearest, box: scene.box(nearest) };
}

/**
 * Go back to a view, wherever its item now is.
 * @param {GraphCanvas} canvas
 */
export function moor(canvas, { area, scale, item, box }) {
  const now = canvas.scene.box(item);
  canvas.viewport.centre({ ...area, x: area.x + (now.x - box.x || 0), y: area.y + (now.y - box.y || 0) }, scale);
}
