// What surrounds a canvas's picture: its theme, its toolbar and its inspector.

import { element } from "./dom.js";
import { blockContent, inspectorContent } from "./inspector.js";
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
  canvas.around.value = controls.around;
  canvas.around.options[1].disabled = !cut.length;
  canvas.around.options[2].disabled = canvas.selected === null && controls.around !== "node";
  Object.assign(canvas.steps, { value: controls.steps, hidden: controls.around === "all" });
  showColourChoice(canvas);
  showInspector(canvas);
}

/** @param {GraphCanvas} canvas */
export function showSwitches({ data: { switches }, frame }) {
  const pressed = switches ? { outline: !switches.isFlat, flat: switches.isFlat, plumbing: switches.showsPlumbing } : {};
  for (const [name, isOn] of Object.entries(pressed)) frame.querySelector(`[data-action=${name}]`).ariaPressed = String(isOn);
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
  // While the server answers, the panel keeps what it has, so that the picture does not move twice.
  const report = (canvas.selected !== null || canvas.selectedScope !== null) && data.inspector;
  const hasOtherCuts = data.cut.some((position) => position !== data.selected);
  const item = scene.itemOf[data.selected];
  const isFolded = scene.marks.has(item) || (scene.rows.has(item) && scene.nodesOf(item).length > 1);
  const state = { isCut: data.cut.includes(data.selected), hasOtherCuts, trace: data.controls.trace, isFolded, isCall: scene.calls.has(data.selected) };
  const shown = JSON.stringify([report, state]);
  inspector.hidden = !report;
  if (!report || shown === canvas.inspected) return;
  const [subject, savesBefore] = [report.block ?? report.position, inspector.querySelectorAll(".saves").length];
  canvas.inspected = shown;
  inspector.replaceChildren(...(report.block ? blockContent(report, canvas.actions) : inspectorContent(report, state, canvas.actions)));
  const saves = inspector.querySelectorAll(".saves");
  if (subject !== canvas.inspectedSubject) inspector.scrollTop = 0;
  else if (saves.length > savesBefore) inspector.scrollTop += Math.max(0, saves[saves.length - 1].getBoundingClientRect().bottom + 6 - inspector.getBoundingClientRect().bottom);
  canvas.inspectedSubject = subject;
}
