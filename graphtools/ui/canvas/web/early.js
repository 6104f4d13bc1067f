// The first picture, shown where the Slicer's canvas will be while Streamlit still starts.
// It is that very canvas: main.js moves it into the page, with its view and the gestures made on it so far.

import { element } from "./dom.js";
import { GraphCanvas } from "./main.js";
import { store } from "./store.js";

const PAINTING_MS = 50;
const LONGEST_HOLD_MS = 400; // a large file needs the page, for its progress bar

/** Resolves when Streamlit may start, which keeps the browser from painting for a while. */
export default () => new Promise((start) => {
  setTimeout(start, LONGEST_HOLD_MS);
  show().finally(() => requestAnimationFrame(() => setTimeout(start, PAINTING_MS)));
});

async function show() {
  const first = await (await fetch("first-picture")).json().catch(() => null);
  if (!first || window["graphtoolsIsGuarded"]) return; // the page itself has begun to run
  const host = document.body.appendChild(element("div", { id: "first-picture" }));
  // The links to other pages can be clicked before any script of the page has run.
  window.addEventListener("click", (event) => leavesPage(event) && host.remove(), true);
  const root = host.attachShadow({ mode: "open" });
  root.innerHTML = first.html;
  root.append(element("style", {}, first.css));
  const canvas = new GraphCanvas(root.querySelector(".frame"), first.data);
  canvas.earlyHost = host;
  store.canvases.set(first.data.key, canvas);
  canvas.update(first.data, () => {});
}

function leavesPage({ target }) {
  const link = target.closest?.("a[href]");
  return link && link.pathname !== location.pathname;
}
