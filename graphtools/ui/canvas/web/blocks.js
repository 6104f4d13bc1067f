// Blocks of the outline: a shut one is a box, an open one a frame. Each has a handle to open or shut it, and scissors.

import { MIXED, SLICED } from "./scene.js";
import { NO_VALUE_DASH, paintShares } from "./values.js";

const HANDLE = 22;
const SCISSORS = 26;
const HEAD = 22;
export const TEXT_FROM = 0.32;
const BLADES = new Path2D("M6 -4.5L-2.6 2.2M6 4.5L-2.6 -2.2M-2.2 3.6a2.2 2.2 0 1 0 0 .01M-2.2 -3.6a2.2 2.2 0 1 0 0 .01");

/**
 * The strip of a frame that bears its label. It keeps within the screen, where the frame is wider.
 * @param {Frame} frame @param {Box} area
 */
export function headOf({ box }, area) {
  const [left, right] = [Math.max(box.x, area.x), Math.min(box.x + box.width, area.x + area.width)];
  return right - left < 3 * HANDLE ? { ...box, height: HEAD } : { x: left, y: box.y, width: right - left, height: HEAD };
}

/**
 * What a click at a point of the layout does to a block, if it is on a handle, a frame's label or scissors.
 * @param {GraphCanvas} canvas @returns {{ type: "expand" | "collapse" | "cutAfter", scope: string } | null}
 */
export function blockGesture(canvas, item, { x, y }) {
  const { scene, viewport, data } = canvas;
  if (!scene || viewport.scale < TEXT_FROM || !(data.controls || data.opensBlocks)) return null;
  const isOnScissors = (box) => data.controls && x > box.x + box.width - SCISSORS;
  if (scene.groups[item]) {
    const [box, [scope]] = [scene.box(item), scene.groups[item]];
    return isOnScissors(box) ? { type: "cutAfter", scope } : x < box.x + HANDLE ? { type: "expand", scope } : null;
  }
  for (const frame of item < 0 ? scene.frames : []) {
    const head = headOf(frame, viewport.area());
    if (x < head.x || x > head.x + head.width || y < head.y || y > head.y + head.height) continue;
    if (isOnScissors(head)) return { type: "cutAfter", scope: frame.path };
    if (x < head.x + HANDLE + 8 * frame.title.length) return { type: "collapse", scope: frame.path };
  }
  return null;
}

/** @param {Pen} pen @param {Scene} scene @param {Box} area @param {Look} look */
export function paintFrames(pen, scene, area, look) {
  const { colours, scale } = look;
  for (const frame of scene.frames) {
    const { x, y, width, height } = frame.box;
    if (y > area.y + area.height || y + height < area.y) continue;
    [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = [frame.depth % 2 ? colours.frame : colours.paper, `${colours.outline}90`, Math.max(1, 0.6 / scale)];
    pen.beginPath();
    pen.roundRect(x, y, width, height, 6);
    pen.fill();
    pen.stroke();
    if (scale >= TEXT_FROM) paintHead(pen, scene, headOf(frame, area), frame, true, [colours.text, colours.faint], look);
  }
}

/** @param {Pen} pen @param {Scene} scene @param {Look} look */
export function paintBlock(pen, scene, item, look) {
  const { scale, colours, theme } = look;
  const [box, side, [path, summary]] = [scene.box(item), scene.side[item], scene.groups[item]];
  const swatch = scene.reading(item)?.swatch;
  const isBlue = side === SLICED && !scene.shading;
  pen.fillStyle = swatch?.fills[theme] ?? (isBlue ? colours.sliced : scene.shading ? colours.node : colours.block);
  pen.strokeStyle = side === SLICED ? colours.sliced : side === MIXED ? colours.crossing : colours.outline;
  pen.lineWidth = Math.max(side === SLICED && !isBlue ? 4 : side === MIXED ? 2 : 1.2, 0.8 / scale);
  if (scene.shading && !swatch && side !== SLICED) pen.setLineDash(NO_VALUE_DASH);
  pen.beginPath();
  pen.roundRect(box.x, box.y, box.width, box.height, side === SLICED ? 8 : 1);
  pen.fill();
  pen.stroke();
  pen.setLineDash([]);
  if (swatch) paintShares(pen, scene, item, look);
  if (side === MIXED) {
    pen.fillStyle = colours.sliced;
    pen.fillRect(box.x + 1, box.y + 1, box.width - 2, 4);
  }
  if (scale < TEXT_FROM) return;
  const ink = swatch?.inks[theme];
  const inks = ink ? [ink, ink] : isBlue ? [colours.slicedText, colours.slicedFaint] : [colours.text, colours.faint];
  paintHead(pen, scene, box, { path, title: scene.titles[scene.titleOf[item]], summary }, false, inks, look);
}

/** @param {Pen} pen @param {Scene} scene @param {Box} box @param {Look} look */
function paintHead(pen, scene, box, label, isOpen, inks, look) {
  const [{ path, title, summary }, [ink, faint]] = [label, inks];
  const [y, right] = [box.y + box.height / 2 + 0.5, box.x + box.width - (scene.overlay.controls ? SCISSORS : 6)];
  const isAimedAt = (...types) => look.aimed?.scope === path && types.includes(look.aimed.type);
  [pen.textAlign, pen.textBaseline, pen.fillStyle] = ["left", "middle", ink];
  pen.font = `600 ${isOpen ? 13 : 14}px ${look.font}`;
  pen.fillText(title, box.x + HANDLE, y, Math.max(1, right - box.x - HANDLE));
  const after = box.x + HANDLE + pen.measureText(title).width + 9;
  [pen.font, pen.fillStyle] = [`12px ${look.font}`, faint];
  const fits = pen.measureText(summary).width * 0.85 < right - after;
  // A frame's summary stops short of its middle, where the edges come in.
  if (fits && (!isOpen || after + pen.measureText(summary).width < box.x + box.width / 2 - 6)) pen.fillText(summary, after, y, right - after);
  pen.textAlign = "center";
  const chevron = new Path2D(isOpen ? "M-4 -2L0 2L4 -2" : "M-2 -4L2 0L-2 4");
  paintIcon(pen, chevron, box.x + HANDLE / 2 + 1, y, faint, isAimedAt("expand", "collapse") && look.colours.selected, look);
  if (scene.overlay.controls) paintIcon(pen, BLADES, right + SCISSORS / 2, y, faint, isAimedAt("cutAfter") && look.colours.crossing, look);
}

/** @param {Pen} pen @param {Look} look */
function paintIcon(pen, shape, x, y, ink, disc, look) {
  pen.save();
  pen.translate(x, y);
  if (disc) {
    pen.fillStyle = disc;
    pen.beginPath();
    pen.arc(0, 0, 10, 0, 2 * Math.PI);
    pen.fill();
  }
  [pen.strokeStyle, pen.lineWidth, pen.lineCap] = [disc ? look.colours.paper : ink, 1.4, "round"];
  pen.stroke(shape);
  pen.restore();
}
