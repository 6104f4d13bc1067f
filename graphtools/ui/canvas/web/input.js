// Pointer and keyboard gestures, turned into calls on a canvas.

import { HIDDEN } from "./scene.js";
import { store } from "./store.js";

const DRAG_FROM = 4;
const ARROW_STEP = 120;

/** @param {HTMLCanvasElement} picture @param {GraphCanvas} canvas */
export function attachPointer(picture, canvas, signal) {
  let pointer = null;
  let press = null;
  let clicked = HIDDEN;
  picture.addEventListener("pointerdown", (event) => {
    if (event.button > 1) return;
    press = { x: event.clientX, y: event.clientY, isDrag: false };
    picture.setPointerCapture(event.pointerId);
  });
  picture.addEventListener("pointermove", (event) => {
    pointer = { offsetX: event.offsetX, offsetY: event.offsetY };
    if (!press || !event.buttons) return canvas.hover(canvas.itemAt(pointer), pointer, event.shiftKey);
    const [dx, dy] = [event.clientX - press.x, event.clientY - press.y];
    if (!press.isDrag && Math.hypot(dx, dy) < DRAG_FROM) return;
    press = { x: event.clientX, y: event.clientY, isDrag: true };
    canvas.hover(HIDDEN);
    canvas.pan(dx, dy);
  });
  const leave = () => {
    pointer = null;
    canvas.hover(HIDDEN);
  };
  picture.addEventListener("pointerleave", leave);
  window.addEventListener("blur", leave, { signal });
  // Shift starts and ends a preview under a pointer that rests, unless it is making a capital letter.
  const shift = (event) => {
    if (event.key !== "Shift" || event.repeat || !pointer) return;
    canvas.hover(canvas.itemAt(pointer), pointer, event.shiftKey && !isTyping(event.composedPath()[0]));
  };
  for (const type of ["keydown", "keyup"]) document.addEventListener(type, shift, { signal });
  picture.addEventListener("click", (event) => {
    if (press?.isDrag || event.detail > 1) return;
    const gesture = canvas.gestureAt(event);
    clicked = gesture ? HIDDEN : canvas.itemAt(event);
    if (gesture) {
      canvas.isOwnCut = gesture.type === "cutAfter";
      canvas.hover(HIDDEN);
      return canvas.send(gesture);
    }
    canvas.click(clicked);
    if (event.shiftKey && clicked !== HIDDEN && canvas.data.controls) canvas.toggle();
  });
  picture.addEventListener("dblclick", () => canvas.activate(clicked));
  picture.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      canvas.hover(HIDDEN);
      const unit = event.deltaMode ? 30 : 1;
      if (event.shiftKey) canvas.pan(0, -(event.deltaY || event.deltaX) * unit);
      else canvas.zoom(Math.exp(-event.deltaY * unit * (event.ctrlKey ? 0.01 : 0.002)), event.offsetX, event.offsetY);
    },
    { passive: false },
  );
}

/** The page's stylesheet marks the widgets that have keys of their own, such as tables. */
function takesKeys(target) {
  return target instanceof Element && Boolean(getComputedStyle(target).getPropertyValue("--takes-keys"));
}

function isTyping(target) {
  return target.closest?.("input, textarea, select, [contenteditable]") || takesKeys(target);
}

/** @param {GraphCanvas} canvas */
export function attachKeys(canvas, signal) {
  const { actions } = canvas;
  const keys = {
    "/": actions.search,
    f: actions.fit,
    x: actions.toggle,
    z: (event) => (event.shiftKey ? actions.send({ type: "redo" }) : actions.undo()),
    j: actions.jump,
    "+": actions.zoomIn,
    "=": actions.zoomIn,
    "-": actions.zoomOut,
    escape: actions.close,
    arrowup: () => canvas.pan(0, ARROW_STEP),
    arrowdown: () => canvas.pan(0, -ARROW_STEP),
    arrowleft: () => canvas.pan(ARROW_STEP, 0),
    arrowright: () => canvas.pan(-ARROW_STEP, 0),
  };
  // Of several canvases on a page, the one last used takes the keys.
  const claim = () => (store.keyOwner = canvas.data.key);
  for (const type of ["pointerdown", "focusin"]) canvas.frame.addEventListener(type, claim, { signal });
  const listen = (event) => {
    if (!canvas.frame.isConnected) return;
    if (!store.canvases.get(store.keyOwner)?.frame.isConnected) claim();
    if (store.keyOwner !== canvas.data.key) return;
    const [key, target] = [event.key?.toLowerCase(), event.composedPath()[0]];
    const isOthers = key?.startsWith("arrow") && target !== document.body && target.closest?.("[role]");
    const isBrowsers = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z");
    if (!keys[key] || isTyping(target) || isOthers || isBrowsers || !canvas.scene) return;
    if (key !== "escape") event.preventDefault();
    keys[key](event);
  };
  document.addEventListener("keydown", listen, { signal });
}
