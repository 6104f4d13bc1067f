// Paints the boxes, with less detail the smaller they are.

import { HIDDEN, MIXED, SLICED } from "./scene.js";

export const TEXT_FROM = 0.32;
export const DIMMED = 0.18;
const OUTLINES_FROM = 0.1;
const RADIUS = 8;

export function paintNodes(pen, scene, items, look) {
  if (look.scale < OUTLINES_FROM) return paintSpecks(pen, scene, items, look);
  const { dimsUnlit } = scene.overlay;
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  for (const item of items) if (scene.lit[item] && !dimsUnlit) ring(pen, scene.box(item, true), look.colours.lit, 4, 6);
  for (const item of items) {
    pen.globalAlpha = dimsUnlit && !scene.lit[item] ? DIMMED : 1;
    (scene.hostOf[item] === HIDDEN ? paintBox : paintChip)(pen, scene, item, look);
  }
  pen.globalAlpha = 1;
  for (const item of items) paintMarks(pen, scene, item, look);
}

function paintSpecks(pen, scene, items, { scale, colours, selected }) {
  const least = 2 / scale;
  const speck = (item, grown = 1) => {
    const i = 4 * item;
    const [width, height] = [Math.max(scene.boxes[i + 2], least * grown), Math.max(scene.boxes[i + 3], least * grown)];
    pen.fillRect(scene.boxes[i] + (scene.boxes[i + 2] - width) / 2, scene.boxes[i + 1], width, height);
  };
  // Thousands of nodes share each pixel by now, so a sample of them paints the same picture.
  const stride = Math.ceil(items.length / 15000);
  for (const isSliced of [false, true]) {
    pen.fillStyle = isSliced ? colours.sliced : colours.outline;
    for (let i = 0; i < items.length; i += stride) if ((scene.side[items[i]] === SLICED) === isSliced) speck(items[i]);
  }
  pen.fillStyle = colours.lit;
  const lit = items.filter((item) => scene.lit[item]);
  lit.forEach((item, i) => i % Math.ceil(lit.length / 15000) || speck(item, 2));
  pen.fillStyle = colours.crossing;
  for (const item of [...scene.cut, selected]) if (item !== HIDDEN) speck(item, 4);
}

function paintBox(pen, scene, item, { scale, colours, font }) {
  const { x, y, width, height } = scene.box(item);
  const [group, position, side] = [scene.groups[item], scene.positions[item], scene.side[item]];
  const mark = scene.overlay.marks[position];
  const isFilled = side === SLICED && !mark;
  const [top, bottom] = [isFilled ? RADIUS : 1, isFilled && !scene.chipHeight[item] ? RADIUS : 1];
  pen.fillStyle = isFilled ? colours.sliced : colours.node;
  pen.strokeStyle = mark ? colours[mark] : isFilled ? colours.sliced : colours.outline;
  pen.lineWidth = Math.max(mark ? 2 : 1, 0.8 / scale);
  // A collapsed scope looks like a stack of cards.
  for (const offset of group ? [6, 3, 0] : [0]) {
    pen.beginPath();
    pen.roundRect(x + offset, y - offset, width, height, [top, top, bottom, bottom]);
    pen.fill();
    if (offset && isFilled) pen.strokeStyle = colours.paper;
    pen.stroke();
  }
  if (side === MIXED) {
    pen.fillStyle = colours.sliced;
    pen.fillRect(x, y, width, 5);
  }
  if (scale < TEXT_FROM) return;
  pen.fillStyle = isFilled ? colours.slicedText : colours.text;
  pen.font = `600 14px ${font}`;
  pen.fillText(scene.titles[scene.titleOf[item]], x + width / 2, y + 13, width - 8);
  pen.fillStyle = isFilled ? colours.slicedFaint : colours.faint;
  pen.font = `11.5px ${font}`;
  pen.fillText(group?.[1] ?? tail(scene.names[position], 30), x + width / 2, y + 28, width - 8);
}

function paintChip(pen, scene, item, { scale, colours, font }) {
  const { x, y, width, height } = scene.box(item);
  const isSliced = scene.side[item] === SLICED;
  const crosses = isSliced && scene.side[scene.hostOf[item]] !== SLICED;
  pen.fillStyle = isSliced ? colours.slicedChip : colours.chip;
  pen.strokeStyle = crosses ? colours.crossing : isSliced ? colours.sliced : colours.outline;
  pen.lineWidth = crosses ? 2 : 1;
  pen.fillRect(x, y, width, height);
  pen.strokeRect(x, y, width, height);
  if (scale < TEXT_FROM) return;
  const shape = tail(scene.shapeOf.get(item) ?? "", 16);
  const name = tail(scene.name(item).split("/").pop(), Math.floor((width - 26) / 5.4) - shape.length);
  pen.font = `10.5px ${font}`;
  pen.fillStyle = colours.faint;
  pen.textAlign = "right";
  pen.fillText(shape, x + width - 5, y + height / 2 + 0.5);
  pen.textAlign = "left";
  pen.fillText(name, x + 13, y + height / 2 + 0.5, width - 21 - pen.measureText(shape).width);
  pen.textAlign = "center";
  paintDiamond(pen, x + 7, y + height / 2, isSliced);
}

/** Drawn, since not every system has a font with one. */
function paintDiamond(pen, x, y, isFilled) {
  pen.beginPath();
  for (const [dx, dy] of [[-3, 0], [0, -3], [3, 0], [0, 3]]) pen.lineTo(x + dx, y + dy);
  pen.closePath();
  [pen.strokeStyle, pen.lineWidth] = [pen.fillStyle, 0.8];
  if (isFilled) pen.fill();
  pen.stroke();
}

function paintMarks(pen, scene, item, look) {
  const { colours } = look;
  const box = scene.box(item, true);
  const isCut = scene.cut.has(item);
  if (isCut) ring(pen, box, colours.crossing, 2, 3);
  if (item === look.selected) ring(pen, box, colours.selected, isCut ? 6 : 3.5, 2);
  if (look.scale < TEXT_FROM || scene.groups[item]) return;
  const position = scene.positions[item];
  const [mark, subgraphs] = [scene.overlay.marks[position], scene.subgraphs[position]];
  const tags = [
    [isCut && "cut", colours.crossing],
    [mark, colours[mark]],
    [scene.overlay.badges[position], colours.copied],
    [subgraphs && `${subgraphs} subgraph${subgraphs > 1 ? "s" : ""}`, colours.faint],
  ];
  pen.font = `600 10px ${look.font}`;
  const shown = tags.filter(([text]) => text).map(([text, colour]) => [text, colour, pen.measureText(text).width + 10]);
  // Tags end at the right corner, but never cover the middle, where the edges arrive.
  const total = shown.reduce((sum, [, , width]) => sum + width + 2, 0);
  let left = Math.max(box.x + box.width / 2 + 8, box.x + box.width + 8 - total);
  for (const [text, colour, width] of shown) {
    pen.fillStyle = colour;
    pen.beginPath();
    pen.roundRect(left, box.y - 10, width, 14, 7);
    pen.fill();
    pen.fillStyle = colours.paper;
    pen.fillText(text, left + width / 2, box.y - 2.5);
    left += width + 2;
  }
}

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
