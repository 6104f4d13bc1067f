// What surrounds a canvas's picture: its theme, its toolbar and its inspector.

import { element } from "./dom.js";
import { inspectorContent, scopeContent } from "./inspector.js";
import { legendContent } from "./values.js";

const DOUBLE_CLICK_MS = 320;

/** @param {GraphCanvas} canvas */
export function readTheme(canvas) {
  const style = getComputedStyle(canvas.frame);
  const background = style.getPropertyValue("--st-background-color").trim();
  if (background === canvas.background) return;
  canvas.background = background;
  const pen = canvas.picture.getContext("2d");
  pen.fillStyle = background || "#fff"; // which normalises it to #rrggbb
  const theme = parseInt(String(pen.fillStyle).slice(3, 5), 16) < 128 ? "dark" : "light";
  [canvas.theme, canvas.colours, canvas.font] = [theme, canvas.data.palettes[theme], style.fontFamily];
  canvas.frame.style.colorScheme = theme;
  for (const [name, colour] of Object.entries(canvas.colours)) canvas.frame.style.setProperty(`--c-${name}`, colour);
  canvas.minimap.invalidate();
  if (canvas.scene) showLegend(canvas);
  document.fonts.ready.then(() => canvas.move(() => {}));
}

/**
 * Under the picture: what its colours mean, and what went wrong in laying it out.
 * @param {GraphCanvas} canvas
 */
export function showLegend(canvas) {
  const { frame, scene, theme } = canvas;
  const shown = `${scene.overlay.geometry} ${scene.overlay.shading} ${theme} ${scene.warnings}`;
  if (shown === canvas.legendShown) return;
  canvas.legendShown = shown;
  const fill = (selector, content) => {
    frame.querySelector(selector).replaceChildren(...content);
    frame.querySelector(selector).toggleAttribute("hidden", !content.length);
  };
  fill(".warning", scene.warnings);
  fill(".values", scene.shading ? legendContent(scene.shading, theme) : []);
  frame.classList.toggle("has-values", Boolean(scene.shading));
}

/** @param {GraphCanvas} canvas */
export function showControls(canvas) {
  const { controls, cut } = canvas.data;
  const action = (name) => /** @type {HTMLButtonElement} */ (canvas.frame.querySelector(`[data-action=${name}]`));
  action("jump").disabled = !cut.length;
  Object.assign(action("collapse"), { disabled: !controls.hasScopes, textContent: controls.isCollapsed ? "Expand" : "Collapse" });
  canvas.around.value = controls.around;
  canvas.around.options[1].disabled = !cut.length;
  canvas.around.options[2].disabled = canvas.selected === null && controls.around !== "node";
  Object.assign(canvas.steps, { value: controls.steps, hidden: controls.around === "all" });
  showColourChoice(canvas);
  showInspector(canvas);
}

/** @param {GraphCanvas} canvas */
function showColourChoice(canvas) {
  const { colourBy, colourings, hasColours } = canvas.data.controls;
  const select = /** @type {HTMLSelectElement} */ (canvas.frame.querySelector(".colour select"));
  if (!select.length) select.append(...colourings.map((value) => element("option", { value }, value)));
  for (const option of select.options) option.text = option.value + (option.value === colourBy && !hasColours ? " (none yet)" : "");
  if (!canvas.unanswered.some((event) => event.type === "colour")) select.value = colourBy;
  select.onchange = () => canvas.send({ type: "colour", choice: select.value });
}

/** @param {GraphCanvas} canvas */
export function showInspector(canvas) {
  const { inspector, data, scene } = canvas;
  // Opening it moves the picture, which must not happen between the two clicks of a double click.
  const wait = (canvas.clickedAt ?? -Infinity) + DOUBLE_CLICK_MS - performance.now();
  clearTimeout(canvas.inspectorTimer);
  if (inspector.hidden && wait > 0) return void (canvas.inspectorTimer = setTimeout(() => showInspector(canvas), wait));
  if (!scene || !data.controls) return;
  const report = canvas.selected !== null && data.inspector;
  const hasOtherCuts = data.cut.some((position) => position !== data.selected);
  const state = { isCut: data.cut.includes(data.selected), hasOtherCuts, trace: data.controls.trace };
  const shown = JSON.stringify([canvas.selectedScope, report, state]);
  inspector.hidden = canvas.selectedScope === null && !report;
  if (inspector.hidden || shown === canvas.inspected) return;
  canvas.inspected = shown;
  const group = scene.groups[canvas.selectedItem];
  const isScope = canvas.selectedScope !== null;
  inspector.replaceChildren(...(isScope ? scopeContent(group[0], group[1], canvas.actions) : inspectorContent(report, state, canvas.actions)));
}
