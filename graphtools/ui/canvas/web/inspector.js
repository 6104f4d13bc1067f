// The panel that describes the selected node, and offers what can be done with it.

import { button, element, faint } from "./dom.js";
import { tensorRows } from "./tensors.js";

const MOST_CONTROL_PEERS = 30;
const MOST_ORIGINS = 100;

/** `act` has `send(event)`, `toggle()`, `cutOnly()`, `close()` and `visit(name)`. */
export function inspectorContent(report, { isCut, hasOtherCuts, trace, isFolded, isCall }, act) {
  const peer = (name, label = name) => button(label, () => act.visit(name), { className: "link" });
  const traceButton = (label, direction) =>
    button(label, () => act.send({ type: "trace", direction }), { ariaPressed: String(trace === direction) });
  const [own, bookkeeping] = [false, true].map((hidden) =>
    Object.entries(report.attrs).filter(([name]) => isBookkeeping(name) === hidden),
  );
  return [
    element(
      "header",
      {},
      row(
        element("h3", {}, report.type),
        hasOtherCuts && button("Cut only here", () => act.cutOnly(), { title: "Replace the cut with this node" }),
        button(isCut ? "Remove from cut" : "Add to cut", act.toggle, { className: isCut ? "" : "primary", title: "X" }),
        panelButtons(act),
      ),
      element("div", { className: "code" }, report.name),
    ),
    whereFrom(report),
    isFolded && row(faint("Folded into the marked row."), button("Show the plumbing", act.plumbing, { className: "link" })),
    row(
      isCall && button("Open the function", () => act.send({ type: "openCall", position: report.position }), { title: "Show each call as a block, which can be cut inside" }),
      traceButton("Ancestors", "ancestors"),
      traceButton("Descendants", "descendants"),
      button("Neighbourhood", () => act.send({ type: "around", around: "node", steps: 3 })),
    ),
    section("Made from", madeFrom(report)),
    section("Runs on", [report.engine && row(report.engine, report.stream !== null && faint(`stream ${report.stream}`))]),
    section("Subgraphs", report.subgraphs.map((label) => row(button(`Open ${label}`, () => act.send({ type: "enter", label }), { className: "link" })))),
    section("Values", tensorRows(report.tensors ?? [], report.position, act)),
    section("Inputs", ports(report.inputs, report.input_count, "from", peer)),
    section("Outputs", ports(report.outputs, report.output_count, "to", peer)),
    section("Runs after", controlPeers(report.control_inputs, peer)),
    section("Runs before", controlPeers(report.control_outputs, peer)),
    section("Attributes", [own.length > 0 && pairs(own), folded("internal", bookkeeping), folded("other fields", Object.entries(report.extras))]),
    section("Blocks", report.scopes.map((scope) => scopeRow(scope, act))),
  ].filter(Boolean);
}

/** @param {BlockReport} report */
export function blockContent({ block, kind, nodes, parameters, same_as, difference, types }, act) {
  const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
  return [
    element(
      "header",
      {},
      row(
        element("h3", {}, kind),
        button("Open", () => act.send({ type: "expand", scope: block }), { title: "Double-click" }),
        button("Cut after this block", () => act.send({ type: "cutAfter", scope: block }), { className: "primary", title: "X" }),
        panelButtons(act),
      ),
      element("div", { className: "code" }, block),
    ),
    // A dump may not say how large its weights are, so none counted does not mean none.
    row(`${count(nodes, "node")}${parameters ? `, ${count(parameters, "parameter")}` : ""}.`),
    same_as && row(faint("Built like"), element("span", { className: "code" }, same_as)),
    difference && row(`It has ${difference}.`),
    section("Op types", [row(types.map(([type, number]) => `${number.toLocaleString("en")} ${type}`).join(", "))]),
  ].filter(Boolean);
}

function panelButtons(act) {
  return [
    button("↕", act.enlarge, { className: "enlarge", ariaLabel: "Enlarge or shrink the inspector", title: "Enlarge or shrink" }),
    button("×", act.close, { ariaLabel: "Close the inspector", title: "Esc" }),
  ];
}

/** A name that begins with its module says enough. */
function whereFrom({ name, scope, source }) {
  const entry = (word, text, title = "") => [faint(`${word} `), element("span", { className: "code", title }, text), " "];
  const parts = [scope && !name.startsWith(scope) && entry("in", scope), source && entry("from", source.split(/[\\/]/).slice(-2).join("/"), source)];
  return parts.some(Boolean) && element("div", { className: "origin" }, parts);
}

function madeFrom({ origins, passes }) {
  const names = (origins ?? []).slice(0, MOST_ORIGINS);
  return [
    origins && row(names.length ? element("span", { className: "code" }, names.join(", ")) : "Nothing: the compiler inserted it", more(names.length, origins.length)),
    passes.length > 0 && row(faint("by"), passes.join(", ")),
  ];
}

/** GE's own notes start with an underscore. So do dataflow settings, which are the user's. */
function isBookkeeping(name) {
  return name.startsWith("_") && !/^_(dflow|count_batch|time_batch|balance|flow)_/.test(name);
}

function row(...children) {
  return element("div", { className: "row" }, children);
}

function section(title, rows) {
  return rows.some(Boolean) && element("section", {}, element("h4", {}, title), rows);
}

function pairs(entries) {
  return element("dl", {}, entries.map(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
}

function folded(what, entries) {
  return entries.length > 0 && element("details", {}, element("summary", {}, `${entries.length} ${what}`), pairs(entries));
}

function more(shown, count) {
  return count > shown && faint(`and ${(count - shown).toLocaleString()} more`);
}

function ports(reports, count, direction, peer) {
  const rows = reports.map((port) =>
    element(
      "div",
      { className: "port" },
      row(
        element("b", {}, port.number, port.name && !/^__(in|out)put\d+$/.test(port.name) && ` ${port.name}`),
        element("span", { className: "grow" }, port.descriptor),
        port.symbol && element("span", { className: "code faint", title: "Equivalence symbol" }, port.symbol),
      ),
      row(
        faint(port.peers.length ? direction : direction === "to" ? "not read" : "not connected"),
        port.peers.map(([name, number]) => peer(name, `${name}:${number}`)),
        more(port.peers.length, port.peer_count),
      ),
      folded("descriptor attributes", Object.entries(port.attrs)),
    ),
  );
  return [...rows, more(reports.length, count)];
}

function controlPeers(names, peer) {
  return [...names.slice(0, MOST_CONTROL_PEERS).map((name) => row(peer(name))), more(MOST_CONTROL_PEERS, names.length)];
}

function scopeRow(scope, act) {
  return row(
    element("span", { className: "code grow" }, scope),
    button("Shut", () => act.send({ type: "collapse", scope })),
    button("Cut after", () => act.send({ type: "cutAfter", scope })),
  );
}
