// Which cut a canvas paints: the core's, the one that a gesture on its way will make, or the one under the pointer.

import { boundary, choose, toggled } from "./cut.js";
import { button } from "./dom.js";
import { HIDDEN } from "./scene.js";

const UNFORESEEN = new Set(["undo", "cutAfter", "enter", "openCall"]);

/**
 * The cut once the server has answered all gestures. Null if only the core can tell.
 * @param {GraphCanvas} canvas
 */
function comingCut(canvas) {
  const { data, edges, unanswered } = canvas;
  if (!edges || unanswered.some((event) => UNFORESEEN.has(event.type))) return null;
  let [cut, isExact] = [data.cut, data.controls.isExact];
  for (const { type, position, catalogue } of unanswered) {
    if (catalogue !== data.catalogue) continue;
    if (type === "toggle") cut = toggled(cut, position);
    if (type === "cutOnly") [cut, isExact] = [[position], false];
  }
  return { cut, isExact };
}

/**
 * Put the cut to paint into the scene.
 * @param {GraphCanvas} canvas
 */
export function foresee(canvas) {
  const { scene, data, previewed } = canvas;
  const coming = comingCut(canvas);
  const isBlock = previewed !== null && scene.groups[scene.itemOf[previewed]];
  const cut = coming && (previewed === null ? coming.cut : isBlock ? scene.nodesOf(scene.itemOf[previewed]) : toggled(coming.cut, previewed));
  if (cut && cut !== data.cut) scene.setCut(canvas.edges, cut, choose(canvas.edges, cut, coming.isExact && !isBlock));
  else scene.setCut(canvas.edges, data.cut);
  canvas.frame.classList.toggle("is-previewing", Boolean(cut) && previewed !== null);
  canvas.minimap.invalidate();
}

/**
 * Paint what cutting at this item would do, and return it in words. HIDDEN ends the preview.
 * @param {GraphCanvas} canvas
 */
export function preview(canvas, item) {
  const { scene, data } = canvas;
  const coming = scene && item !== HIDDEN && comingCut(canvas);
  const position = coming ? scene.positions[item] : null;
  if (position === canvas.previewed) return position === null ? "" : canvas.previewText;
  canvas.previewed = position;
  if (!scene) return "";
  canvas.move(() => foresee(canvas));
  if (!coming) return "";
  const { chosen } = scene;
  if (!chosen) return (canvas.previewText = scene.cut.size ? "This cut would be refused" : "No cut would be left");
  const { sliced, tensors, copied, control } = boundary(canvas.edges, chosen, data.controls.copies);
  const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
  const parts = [
    `${counted(tensors, "tensor")}${control ? ` and ${counted(control, "control edge")}` : ""} would cross`,
    copied && `${counted(copied, "source")} copied`,
    `${sliced.toLocaleString("en")} of ${counted(chosen.length, "node")} sliced`,
  ];
  return (canvas.previewText = parts.filter(Boolean).join(" · "));
}

/**
 * If toggling this node will leave both halves as they are, say why. Call it before the gesture is sent.
 * @param {GraphCanvas} canvas
 */
export function explainToggle(canvas, position) {
  const { edges, scene, note } = canvas;
  const coming = comingCut(canvas);
  const others = coming?.cut.filter((each) => each !== position);
  note.hidden = !coming || coming.isExact || !choose(edges, others, false)?.[position];
  if (note.hidden) return;
  const isInput = edges.inputs.includes(position);
  // The first of the others that takes it in, found by halving: a cut may have thousands of nodes.
  let [low, high] = [0, others.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (choose(edges, others.slice(0, middle + 1), false)[position]) high = middle;
    else low = middle + 1;
  }
  const cause = isInput ? "it is an input of the graph" : `the cut at ${scene.names[others[low]].slice(-120)} takes it in`;
  note.replaceChildren(
    `The halves stay the same: this node is sliced either way, since ${cause}.`,
    button("Move the cut here", () => canvas.send({ type: "cutOnly", position })),
  );
}
