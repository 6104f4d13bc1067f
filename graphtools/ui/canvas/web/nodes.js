// Paints the boxes, with less detail the smaller they are.

import { paintBlock, TEXT_FROM } from "./blocks.js";
import { HIDDEN, MIXED, REMAINING, SLICED } from "./scene.js";
import { NO_VALUE_DASH, paintDots, paintSymbol } from "./values.js";

export const DIMMED = 0.18;
const OUTLINES_FROM = 0.1;
const RADIUS = 8;
const MOST_SPECKS = 15000;
const MOST_TAG = 24;

/** @param {Pen} pen @param {Scene} scene @param {Look} look */
export function paintNodes(pen, scene, items, look) {
  if (look.scale < OUTLINES_FROM) return paintSpecks(pen, scene, items, look);
  const { dimsUnlit } = scene.overlay;
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  for (const item of items) if (scene.lit[item] && !dimsUnlit) ring(pen, scene.box(item, true), look.colours.lit, 4, 6);
  for (const item of items) {
    pen.globalAlpha = scene.isRough[item] || (dimsUnlit && !scene.lit[item]) ? DIMMED : 1;
    (scene.groups[item] ? paintBlock : scene.hostOf[item] === HIDDEN ? paintBox : paintChip)(pen, scene, item, look);
  }
  pen.globalAlpha = 1;
  for (const item of items) paintMarks(pen, scene, item, look);
}

/** @param {Pen} pen @param {Scene} scene @param {Look} look */
function paintSpecks(pen, scene, items, look) {
  const { scale, colours, selected } = look;
  const least = 2 / scale;
  const speck = (item, grown = 1, rim = 0) => {
    const i = 4 * item;
    const [width, height] = [Math.max(scene.boxes[i + 2], least * grown), Math.max(scene.boxes[i + 3], least * grown)];
    const out = rim / scale;
    pen.fillRect(scene.boxes[i] + (scene.boxes[i + 2] - width) / 2 - out, scene.boxes[i + 1] - out, width + 2 * out, height + 2 * out);
  };
  // Thousands of nodes share each pixel by now, so a sample of them paints the same picture.
  const stride = Math.ceil(items.length / MOST_SPECKS);
  if (scene.shading) paintDots(pen, scene, items, look, MOST_SPECKS / 3, (item, rim) => speck(item, 1.5, rim));
  for (const isSliced of scene.shading ? [] : [false, true]) {
    pen.fillStyle = isSliced ? colours.sliced : colours.outline;
    for (let i = 0; i < items.length; i += stride) if ((scene.side[items[i]] === SLICED) === isSliced) speck(items[i]);
  }
  pen.fillStyle = colours.lit;
  const lit = items.filter((item) => scene.lit[item]);
  lit.forEach((item, i) => i % Math.ceil(lit.length / MOST_SPECKS) || speck(item, 2));
  const marked = [...scene.cut, selected].filter((item) => item !== HIDDEN);
  // Among coloured specks, orange alone would not stand out.
  pen.fillStyle = colours.selected;
  if (scene.shading) for (const item of marked) speck(item, 4, 2);
  pen.fillStyle = colours.crossing;
  for (const item of marked) speck(item, 4);
}

/** @param {Pen} pen @param {Scene} scene @param {Look} look */
function paintBox(pen, scene, item, look) {
  const { scale, colours, theme, font } = look;
  const { x, y, width, height } = scene.box(item);
  const [position, side] = [scene.positions[item], scene.side[item]];
  const mark = scene.overlay.marks[position];
  const isFilled = side === SLICED && !mark;
  const [top, bottom] = [isFilled ? RADIUS : 1, isFilled && !scene.chipHeight[item] ? RADIUS : 1];
  // A value takes the fill, and leaves the sliced side its round corners and a thick outline.
  const swatch = scene.reading(item)?.swatch;
  const isBlue = isFilled && !scene.shading;
  const ink = swatch?.inks[theme];
  pen.fillStyle = swatch?.fills[theme] ?? (isBlue ? colours.sliced : colours.node);
  pen.strokeStyle = mark ? colours[mark] : isFilled ? colours.sliced : colours.outline;
  pen.lineWidth = isFilled && !isBlue ? Math.max(4, 2 / scale) : Math.max(mark ? 2 : 1, 0.8 / scale);
  if (scene.shading && !swatch && !isFilled) pen.setLineDash(NO_VALUE_DASH);
  pen.beginPath();
  pen.roundRect(x, y, width, height, [top, top, bottom, bottom]);
  pen.fill();
  pen.stroke();
  pen.setLineDash([]);
  const kindColour = !scene.shading && colours[scene.kind(position)?.split(",")[0]];
  if (kindColour) {
    pen.fillStyle = kindColour;
    pen.fillRect(x + 3, y + 6, 3, height - 12);
  }
  if (side === MIXED) {
    pen.fillStyle = colours.sliced;
    pen.fillRect(x, y, width, 5);
  }
  pen.fillStyle = ink ?? (isBlue ? colours.slicedText : scene.shading ? colours.faint : colours.text);
  if (scale < TEXT_FROM) return void (swatch?.symbol && paintSymbol(pen, swatch, x + width / 2, y + height / 2, 3.5));
  pen.font = `600 14px ${font}`;
  pen.fillText(scene.titles[scene.titleOf[item]], x + width / 2, y + 13, width - 8);
  pen.fillStyle = ink ?? (isBlue ? colours.slicedFaint : colours.faint);
  pen.font = `11.5px ${font}`;
  pen.fillText(tail(scene.names[position], 30), x + width / 2, y + 28, width - 8);
}

/** @param {Pen} pen @param {Scene} scene @param {Look} look */
function paintChip(pen, scene, item, look) {
  const { scale, colours, theme, font } = look;
  const { x, y, width, height } = scene.box(item);
  const isSliced = scene.side[item] === SLICED;
  const [isMark, [own, host]] = [scene.marks.has(item), [item, scene.hostOf[item]].map((each) => scene.side[each])];
  // A row feeds its box, and a mark is fed by it.
  const crosses = own === MIXED || (isMark ? host === SLICED && !isSliced : isSliced && host === REMAINING && !scene.copied.has(scene.positions[item]));
  const reading = scene.reading(item);
  const plain = scene.shading ? colours.node : isSliced ? colours.slicedChip : colours.chip;
  pen.fillStyle = reading?.swatch.fills[theme] ?? plain;
  pen.strokeStyle = crosses ? colours.crossing : isSliced ? colours.sliced : colours.outline;
  pen.lineWidth = crosses ? 2 : 1;
  pen.beginPath();
  pen.roundRect(x, y, width, height, isMark ? [0, 0, RADIUS, RADIUS] : 0);
  pen.fill();
  if (scene.shading && !reading && !isSliced) pen.setLineDash(NO_VALUE_DASH);
  pen.stroke();
  pen.setLineDash([]);
  if (scale < TEXT_FROM) return;
  pen.font = `10.5px ${font}`;
  pen.fillStyle = reading?.swatch.inks[theme] ?? colours.faint;
  const title = scene.titles[scene.titleOf[item]];
  if (isMark) return void pen.fillText(title, x + width / 2, y + height / 2, width - 6);
  const letters = Math.floor((width - 26) / 5.2);
  const shape = tail(reading?.text ?? scene.shapeOf.get(item) ?? "", title === "shape" ? letters + 6 : 16);
  const name = tail(scene.rows.has(item) ? title : scene.name(item).split("/").pop(), Math.max(5, letters - shape.length));
  const room = Math.min(pen.measureText(shape).width, width - 48);
  pen.textAlign = "right";
  pen.fillText(shape, x + width - 5, y + height / 2 + 0.5, width - 48);
  pen.textAlign = "left";
  pen.fillText(name, x + 13, y + height / 2 + 0.5, width - 21 - room);
  pen.textAlign = "center";
  paintDiamond(pen, x + 7, y + height / 2, isSliced);
}

/**
 * Drawn, since not every system has a font with one.
 * @param {Pen} pen
 */
function paintDiamond(pen, x, y, isFilled) {
  pen.beginPath();
  for (const [dx, dy] of [[-3, 0], [0, -3], [3, 0], [0, 3]]) pen.lineTo(x + dx, y + dy);
  pen.closePath();
  [pen.strokeStyle, pen.lineWidth] = [pen.fillStyle, 0.8];
  if (isFilled) pen.fill();
  pen.stroke();
}

/** @param {Pen} pen @param {Scene} scene @param {Look} look */
function paintMarks(pen, scene, item, look) {
  const { colours } = look;
  const box = scene.box(item, true);
  const isCut = scene.cut.has(item);
  if (isCut) ring(pen, box, colours.crossing, 2, 3);
  if (item === look.selected) ring(pen, box, colours.selected, isCut ? 6 : 3.5, 2);
  const tags = look.scale >= TEXT_FROM ? tagsOf(scene, item, look) : [];
  if (!tags.length) return;
  // Blocks and rows stand too close for a tag above them, so theirs go beside them where that is free.
  const beside = { x: box.x + box.width + 4, y: box.y + 4, width: 60, height: 8 };
  paintTags(pen, box, tags, (scene.groups[item] || scene.hostOf[item] !== HIDDEN) && !scene.itemsIn(beside).length, look);
}

/** @param {Scene} scene @param {Look} look @returns {Tag[]} */
function tagsOf(scene, item, look) {
  const { colours } = look;
  // A constant's row has its value written in it.
  const reading = scene.hostOf[item] === HIDDEN && scene.reading(item);
  const text = reading && (reading.text.length > MOST_TAG ? `${reading.text.slice(0, MOST_TAG - 1)}…` : reading.text);
  const value = reading && !reading.swatch.is_quiet ? [{ text, colour: colours.text, swatch: reading.shares.length ? null : reading.swatch }] : [];
  if (scene.groups[item]) {
    const cut = scene.side[item] === MIXED ? "cut inside" : scene.cut.has(item) && "cut";
    const differs = !scene.shading && scene.differences.has(scene.groups[item][0]) && "differs";
    return [{ text: cut, colour: colours.crossing }, { text: differs, colour: colours.faint }, ...value].filter((tag) => tag.text);
  }
  const position = scene.positions[item];
  const [mark, subgraphs] = [scene.overlay.marks[position], scene.subgraphs[position]];
  return [
    { text: scene.cut.has(item) && "cut", colour: colours.crossing },
    { text: mark, colour: colours[mark] },
    { text: scene.overlay.badges[position], colour: colours.copied },
    { text: subgraphs && `${subgraphs} subgraph${subgraphs > 1 ? "s" : ""}`, colour: colours.faint },
    { text: scene.calls.has(position) && "function", colour: colours.faint },
    ...value,
  ].filter((tag) => tag.text);
}

/** @param {Pen} pen @param {Box} box @param {Look} look @param {Tag[]} tags */
function paintTags(pen, box, tags, isBeside, look) {
  pen.font = `600 10px ${look.font}`;
  const indents = tags.map((tag) => (tag.swatch?.symbol ? 10 : 0));
  const widths = tags.map((tag, i) => pen.measureText(tag.text).width + 10 + indents[i]);
  // Tags end at the right corner, but never cover the middle, where the edges arrive.
  const total = widths.reduce((sum, width) => sum + width + 2, 0);
  let left = isBeside ? box.x + box.width + 6 : Math.max(box.x + box.width / 2 + 8, box.x + box.width + 8 - total);
  const y = isBeside ? box.y + Math.min(box.height, 28) / 2 : box.y - 3;
  tags.forEach(({ text, colour, swatch }, i) => {
    pen.fillStyle = colour;
    pen.beginPath();
    pen.roundRect(left, y - 7, widths[i], 14, 7);
    pen.fill();
    pen.fillStyle = look.colours.paper;
    pen.fillText(text, left + (widths[i] + indents[i]) / 2, y + 0.5);
    if (indents[i]) paintSymbol(pen, swatch, left + 8, y);
    left += widths[i] + 2;
  });
}

/** @param {Pen} pen */
function ring(pen, { x, y, width, height }, colour, gap, thickness) {
  pen.strokeStyle = colour;
  pen.lineWidth = thickness;
  pen.beginPath();
  pen.roundRect(x - gap, y - gap, width + 2 * gap, height + 2 * gap, RADIUS);
  pen.stroke();
}

function tail(text, most) {
  return text.length <= most ? text : `…${text.slice(-Math.max(1, most - 1))}`;
}
