// Which part of the picture a canvas shows, when the user has not just moved it by hand.

import { moor } from "./arrival.js";
import { TEXT_FROM } from "./blocks.js";
import { HIDDEN } from "./scene.js";
import { store } from "./store.js";
import { READABLE } from "./viewport.js";

const SMALLEST_FIRST_FIT = 0.55;
const SMALLEST_OUTLINE_FIT = 0.62;
const OUTLINE_SCALE = 0.75;
const FEW_ITEMS = 15;

/**
 * Bring into view what changed from elsewhere on the page: a lit row, a cut from a list, a selection.
 * @param {GraphCanvas} canvas @param {Message} before
 */
export function follow(canvas, before, wasSelected) {
  const { scene, data } = canvas;
  if (String(data.reveal) !== String(before.reveal) && reveal(canvas)) return;
  let items = [];
  if (canvas.selected !== wasSelected) items = [canvas.selectedItem];
  else if (data.lit !== before.lit && !data.dimsUnlit) items = [...scene.lit.keys()].filter((item) => scene.lit[item]);
  if (!items.length) items = data.cut.filter((position) => !before.cut.includes(position)).map((position) => scene.itemOf[position]);
  if (canvas.isOwnCut && data.lit === before.lit) items = [];
  canvas.isOwnCut &&= canvas.unanswered.length > 0;
  const bounds = scene.bounds(items);
  if (bounds && !canvas.viewport.shows(bounds)) bringUp(canvas, items);
}

/**
 * Show these items at a readable size: all if they fit, else the first.
 * @param {GraphCanvas} canvas
 */
export function bringUp(canvas, items) {
  const { scene, viewport } = canvas;
  const shown = items.filter((item) => item !== HIDDEN);
  if (!shown.length) return;
  const fitting = viewport.scaleToFit(scene.bounds(shown));
  const scale = Math.max(viewport.scale, READABLE);
  const fitsAll = fitting >= SMALLEST_FIRST_FIT;
  canvas.move(() => {
    viewport.centre(scene.bounds(fitsAll ? shown : shown.slice(0, 1)), fitsAll ? Math.min(scale, fitting) : scale);
    viewport.keepFilled(canvas.whole);
  });
}

/**
 * Show all the nodes that the page asks for, however small that makes them. False if the view has none of them.
 * @param {GraphCanvas} canvas
 */
function reveal(canvas) {
  const { scene, viewport, data } = canvas;
  const bounds = scene.bounds(data.reveal.map((position) => scene.itemOf[position]));
  if (!bounds) return false;
  const scale = Math.min(Math.max(viewport.scale, READABLE), viewport.scaleToFit(bounds));
  if (viewport.shows(bounds) && viewport.scale >= Math.min(scale, SMALLEST_FIRST_FIT)) return true;
  canvas.move(() => {
    viewport.centre(bounds, scale);
    viewport.keepFilled(canvas.whole);
  });
  return true;
}

/** @param {GraphCanvas} canvas */
export function jump(canvas) {
  const cut = [...canvas.scene.cut];
  canvas.jumps += 1;
  bringUp(canvas, [...cut.slice(canvas.jumps % cut.length), ...cut.slice(0, canvas.jumps % cut.length)]);
}

/**
 * Where the middle of a block's top edge is on the screen. It stays there when the block is opened or shut.
 * @param {GraphCanvas} canvas
 */
export function anchorAt({ scene, viewport }, path) {
  const box = scene?.blockBox(path);
  const at = box && viewport.toScreen(box.x + box.width / 2, box.y);
  return box ? { path, x: at.x, y: at.y < 0 || at.y > viewport.height ? viewport.height / 3 : at.y } : { path, x: viewport.width / 2, y: viewport.height / 3 };
}

/**
 * The first viewport of a picture: where it was left, or all of it, or the part that matters.
 * @param {GraphCanvas} canvas
 */
function place(canvas) {
  const { scene, viewport, data } = canvas;
  canvas.isPlaced = true;
  const saved = store.viewports.get(`${data.key} ${data.geometry}`);
  const fitting = viewport.scaleToFit(canvas.whole);
  const { anchor } = canvas;
  const anchored = anchor && scene.blockBox(anchor.path);
  canvas.anchor = null;
  if (anchored) {
    const at = viewport.toScreen(anchored.x + anchored.width / 2, anchored.y);
    return viewport.pan(anchor.x - at.x, anchor.y - at.y);
  }
  const [focus] = [canvas.selectedItem, scene.lit.indexOf(1)].filter((item) => item !== HIDDEN && (item === canvas.selectedItem || !data.dimsUnlit));
  if (saved && focus === undefined) return moor(canvas, saved);
  const hasBlocks = scene.frames.length || Object.keys(scene.groups).length;
  const smallest = hasBlocks ? (data.opensOn === null ? SMALLEST_OUTLINE_FIT : OUTLINE_SCALE) : scene.count < FEW_ITEMS ? TEXT_FROM + 0.05 : SMALLEST_FIRST_FIT;
  if (fitting >= smallest) return viewport.centre(canvas.whole, fitting);
  viewport.scale = Math.min(hasBlocks ? OUTLINE_SCALE : READABLE, Math.max(0.7, viewport.scaleToFit({ width: scene.width, height: 1 })));
  const marked = [data.opensOn, ...Object.keys(data.marks)].map((position) => scene.itemOf[position]);
  const [first] = [focus, ...scene.cut, ...marked].filter((item) => item !== undefined && item !== HIDDEN);
  const [top] = scene.itemsIn({ x: 0, y: 0, width: scene.width, height: 90 }).sort((a, b) => scene.boxes[4 * a + 1] - scene.boxes[4 * b + 1] || scene.boxes[4 * a] - scene.boxes[4 * b]);
  viewport.centre(scene.box(first ?? top ?? 0));
  viewport.keepFilled(canvas.whole);
}

/** @param {GraphCanvas} canvas */
export function resize(canvas) {
  const { viewport, picture, stage } = canvas;
  const [width, height] = [stage.clientWidth, stage.clientHeight];
  if (!width || !height || !canvas.scene) return;
  if (width !== viewport.width || height !== viewport.height || picture.width !== Math.round(width * devicePixelRatio)) {
    const selected = canvas.isPlaced && canvas.selectedItem !== HIDDEN && canvas.scene.box(canvas.selectedItem, true);
    const wasShown = selected && viewport.shows(selected);
    const wasWhole = canvas.isPlaced && viewport.shows(canvas.whole);
    viewport.pan((width - viewport.width) / 2, 0);
    Object.assign(viewport, { width, height });
    [picture.width, picture.height] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
    const fitting = viewport.scaleToFit(canvas.whole);
    const stillFits = fitting >= Math.min(viewport.scale, SMALLEST_FIRST_FIT);
    if (wasWhole && stillFits) viewport.centre(canvas.whole, fitting);
    else if (wasShown) viewport.reveal(selected);
    canvas.minimap.invalidate();
  }
  if (!canvas.isPlaced) {
    place(canvas);
    reveal(canvas);
  }
  canvas.paint();
}
