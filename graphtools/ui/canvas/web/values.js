// Values on nodes: the parts of their painting that boxes, specks and the minimap share, and their legend.

import { element } from "./dom.js";
import { SLICED } from "./scene.js";

export const NO_VALUE_DASH = [4, 3];
const SHARES_HEIGHT = 4;
const SMALLEST_SHARE = 4;

/**
 * Paint items as dots through `dot(item, rim)`. The sliced side gets a rim, and at most `most` dots of a colour are
 * painted, so that a rare colour is never thinned out or covered.
 * @param {Pen} pen @param {Scene} scene @param {Iterable<number>} items @param {Look} look
 */
export function paintDots(pen, scene, items, look, most, dot) {
  const { colours, theme } = look;
  const { legend, stacking, readings, readingOf } = scene.shading;
  const [sliced, missing, bySwatch] = [[], [], legend.map(() => [])];
  for (const item of items) {
    if (scene.side[item] === SLICED) sliced.push(item);
    (readingOf[item] < 0 ? missing : bySwatch[readings[readingOf[item]][1]]).push(item);
  }
  const layer = (own, colour, rim = 0) => {
    pen.fillStyle = colour;
    for (let i = 0, stride = Math.ceil(own.length / most); i < own.length; i += stride) dot(own[i], rim);
  };
  layer(sliced, colours.sliced, 2);
  layer(missing, `${colours.outline}60`);
  for (const swatch of stacking) layer(bySwatch[swatch], legend[swatch].fills[theme]);
}

/** @param {Pen} pen @param {Swatch} swatch */
export function paintSymbol(pen, swatch, x, y, size = 1) {
  pen.save();
  pen.transform(size, 0, 0, size, x, y);
  pen.fill(new Path2D(swatch.symbol));
  pen.restore();
}

/**
 * A bar along the foot of a shut block, divided among the categories of its nodes.
 * @param {Pen} pen @param {Scene} scene @param {Look} look
 */
export function paintShares(pen, scene, item, look) {
  const { shares } = scene.reading(item);
  const { x, y, width, height } = scene.box(item);
  const total = shares.reduce((sum, [, count]) => sum + count, 0);
  let left = x;
  for (const [swatch, count] of shares) {
    const length = SMALLEST_SHARE + ((width - SMALLEST_SHARE * shares.length) * count) / total;
    pen.fillStyle = scene.shading.legend[swatch].fills[look.theme];
    pen.fillRect(left, y + height - SHARES_HEIGHT, length - 1, SHARES_HEIGHT);
    left += length;
  }
}

/** @param {Shading} shading @param {Theme} theme */
export function legendContent(shading, theme) {
  const entry = (sample, label) => element("span", {}, sample, label);
  return [
    element("b", {}, shading.title),
    ...shading.legend.map((swatch) => entry(sampleOf(swatch, theme), swatch.label)),
    entry(element("i", { className: "swatch missing" }), shading.missing),
  ];
}

/** @param {Swatch} swatch @param {Theme} theme */
function sampleOf(swatch, theme) {
  const sample = element("canvas", { className: "swatch", width: 48, height: 36 });
  sample.style.background = swatch.fills[theme];
  const pen = sample.getContext("2d");
  pen.fillStyle = swatch.inks[theme];
  paintSymbol(pen, swatch, 24, 18, 3.4);
  return sample;
}
