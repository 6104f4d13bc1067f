// Search by name or type, in the browser.

import { element, faint } from "./dom.js";

const MOST_MATCHES = 50;

/** @param {() => Scene | null} currentScene */
export function attachSearch(root, currentScene, choose) {
  const [input, list] = [root.querySelector(".search input"), root.querySelector(".matches")];
  let [matches, active] = [[], 0];

  function refresh() {
    const [scene, wanted] = [currentScene(), input.value.trim().toLowerCase()];
    list.hidden = !wanted || !scene;
    if (list.hidden) return;
    scene.foldedNames ??= scene.names.map((name) => name.toLowerCase());
    const typeMatches = scene.types.map((type) => type.toLowerCase().includes(wanted));
    const found = [];
    scene.foldedNames.forEach((name, position) => {
      if (name === wanted) found.unshift(position);
      else if (name.includes(wanted) || typeMatches[scene.typeOf[position]]) found.push(position);
    });
    matches = found.slice(0, MOST_MATCHES);
    const rows = matches.map((position) =>
      element("li", { role: "option", onmousedown: () => pick(position) }, scene.names[position], " ", faint(scene.type(position))),
    );
    const rest = found.length - matches.length;
    const note = !found.length ? "No node matches." : rest ? `${rest.toLocaleString()} more; type on to narrow them.` : "";
    list.replaceChildren(...rows, ...(note ? [element("li", {}, faint(note))] : []));
    activate(0);
  }

  function activate(index) {
    active = Math.max(0, Math.min(matches.length - 1, index));
    [...list.children].forEach((row, i) => (row.ariaSelected = String(i === active && i < matches.length)));
    list.children[active]?.scrollIntoView({ block: "nearest" });
  }

  function pick(position) {
    input.blur();
    choose(position);
  }

  input.addEventListener("input", refresh);
  input.addEventListener("focus", refresh);
  input.addEventListener("blur", () => (list.hidden = true));
  input.addEventListener("keydown", (event) => {
    event.stopPropagation(); // or Streamlit takes R for "rerun"
    if (event.key === "ArrowDown") activate(active + 1);
    else if (event.key === "ArrowUp") activate(active - 1);
    else if (event.key === "Enter" && !list.hidden && matches.length) pick(matches[active]);
    else if (event.key === "Escape") input.blur();
    else return;
    event.preventDefault();
  });
  return () => input.select();
}
