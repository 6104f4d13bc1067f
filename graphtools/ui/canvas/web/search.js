// Search, in the browser: names and types at once, and the other names once the server has sent them.

import { element, faint } from "./dom.js";

const MOST_MATCHES = 50;

/**
 * The best matches as rows like those of OtherNames, whole names first, and how many there are.
 * @param {Scene} scene @param {OtherNames | null} others
 */
function find(scene, others, wanted) {
  /** @type {OtherNames["rows"][]} */
  const [whole, partial] = [[], []];
  let count = 0;
  const add = (name, row) => (count++ < MOST_MATCHES || name === wanted) && (name === wanted ? whole : partial).push(row);
  scene.foldedNames ??= scene.names.map((name) => name.toLowerCase());
  const typeMatches = scene.types.map((type) => type.toLowerCase().includes(wanted));
  const isFound = (position) => scene.foldedNames[position].includes(wanted) || typeMatches[scene.typeOf[position]];
  scene.foldedNames.forEach((name, position) => isFound(position) && add(name, [scene.names[position], "node", position]));
  if (others) others.folded ??= others.rows.map((row) => row[0].toLowerCase());
  others?.folded.forEach((name, number) => {
    const row = others.rows[number];
    // A node that is listed already is not listed again for its tensors.
    if (name === wanted || (name.includes(wanted) && !(typeof row[2] === "number" && isFound(row[2])))) add(name, row);
  });
  return { rows: [...whole, ...partial].slice(0, MOST_MATCHES), count, hasWhole: whole.length > 0 };
}

/** @param {Scene} scene @param {OtherNames["rows"][number]} row */
function remark(scene, [, kind, node, graph]) {
  if (kind === "elsewhere") return `in ${graph}`;
  const [name, type] = typeof node === "number" ? [scene.names[node], scene.type(node)] : [node, ""];
  const what = { node: type, origin: `became ${name}`, tensor: `output of ${name}` }[kind];
  return graph === undefined ? what : `${what} in ${graph || "the root graph"}`;
}

/** @param {GraphCanvas} canvas */
export function attachSearch(canvas) {
  const input = /** @type {HTMLInputElement} */ (canvas.frame.querySelector(".search input"));
  const list = /** @type {HTMLElement} */ (canvas.frame.querySelector(".matches"));
  let [matches, active] = [[], 0];
  // A match that is chosen before the other names have come may not be the best.
  let [isSettled, isEntered] = [true, false];

  function refresh() {
    const [{ scene, otherNames, data }, wanted] = [canvas, input.value.trim().toLowerCase()];
    list.hidden = !wanted || !scene || !input.matches(":focus");
    if (list.hidden) return;
    const isWaiting = data.hasSearch && !otherNames;
    if (isWaiting && !canvas.unanswered.some((event) => event.type === "search")) canvas.send({ type: "search" });
    const found = find(scene, otherNames, wanted);
    [matches, isSettled] = [found.rows, found.hasWhole || !isWaiting];
    const rows = matches.map((row) => element("li", { role: "option", onmousedown: () => pick(row) }, row[0], " ", faint(remark(scene, row))));
    const rest = found.count - matches.length;
    const note = rest ? `${rest.toLocaleString()} more; type on to narrow them.` : isWaiting ? "Looking further…" : !found.count && "No node matches.";
    list.replaceChildren(...rows, ...(note ? [element("li", {}, faint(note))] : []));
    activate(0);
    if (isEntered) enter();
  }

  function enter() {
    isEntered = !isSettled && !active;
    if (!isEntered && !list.hidden && matches.length) pick(matches[active]);
  }

  function activate(index) {
    active = Math.max(0, Math.min(matches.length - 1, index));
    [...list.children].forEach((row, i) => (row.ariaSelected = String(i === active && i < matches.length)));
    list.children[active]?.scrollIntoView({ block: "nearest" });
  }

  function pick([, kind, node, graph]) {
    input.blur();
    if (graph === undefined) canvas.visit(node);
    else canvas.send({ type: kind === "elsewhere" ? kind : "visit", name: node, graph });
  }

  for (const type of ["input", "focus"]) {
    input.addEventListener(type, () => {
      isEntered = false;
      refresh();
    });
  }
  input.addEventListener("blur", () => (list.hidden = true));
  input.addEventListener("keydown", (event) => {
    event.stopPropagation(); // or Streamlit takes R for "rerun"
    if (event.key === "ArrowDown") activate(active + 1);
    else if (event.key === "ArrowUp") activate(active - 1);
    else if (event.key === "Enter") enter();
    else if (event.key === "Escape") input.blur();
    else return;
    event.preventDefault();
  });
  return { focus: () => input.select(), refresh };
}
