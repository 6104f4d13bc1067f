// The panel that describes the selected node, and offers what can be done with it.

import { button, element, faint } from "./dom.js";
import { tensorRows } from "./tensors.js";

const MOST_CONTROL_PEERS = 30;
const MOST_ORIGINS = 100;

/** `act` has `send(event)`, `toggle()`, `cutOnly()`, `close()` and `visit(name)`. */
export function inspectorContent(report, { isCut, hasOtherCuts, trace }, act) {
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
        button("×", act.close, { ariaLabel: "Close the inspector", title: "Esc" }),
      ),
      element("div", { className: "code" }, report.name),
    ),
    row(
      traceButton("Ancestors", "ancestors"),
      traceButton("Descendants", "descendants"),
      button("Neighbourhood", () => act.send({ type: "around", around: "node", steps: 3 })),
    ),
    section("Made from", madeFrom(report)),
    section("Runs on", [report.engine && row(report.engine, report.stream !== null && faint(`stream ${report.stream}`))]),
    section("Subgraphs", report.subgraphs.map((label) => row(button(`Open ${label}`, () => act.send({ type: "enter", label }), { className: "link" })))),
    section("Inputs", ports(report.inputs, report.input_count, "from", peer)),
    section("Outputs", ports(report.outputs, report.output_count, "to", peer)),
    section("Values", tensorRows(report.tensors ?? [], report.position, act)),
    section("Runs after", controlPeers(report.control_inputs, peer)),
    section("Runs before", controlPeers(report.control_outputs, peer)),
    section("Attributes", [own.length > 0 && pairs(own), folded("internal", bookkeeping), folded("other fields", Object.entries(report.extras))]),
    section("Name scopes", report.scopes.map((scope) => scopeRow(scope, act))),
  ].filter(Boolean);
}

export function scopeContent(scope, size, act) {
  return [
    element("header", {}, row(element("h3", {}, `Name scope of ${size}`), button("×", act.close, { ariaLabel: "Close the inspector" })), element("div", { className: "code" }, scope)),
    row(
      button("Cut after this scope", () => act.send({ type: "cutAfter", scope }), { className: "primary", title: "X" }),
      button("Expand", () => act.send({ type: "expand", scope })),
    ),
  ];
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
    button("Collapse", () => act.send({ type: "collapse", scope })),
    button("Cut after", () => act.send({ type: "cutAfter", scope })),
  );
}
