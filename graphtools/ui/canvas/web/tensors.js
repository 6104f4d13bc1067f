// The inspector's part on a node's weights and tensors: range, NaNs and a histogram, once asked for.

import { button, element, faint } from "./dom.js";

/** @param {TensorFinding[]} findings */
export function tensorRows(findings, position, act) {
  return findings.map(({ name, basis, isRunning, error, contents }, offer) => {
    const send = (type, sample = 0) => act.send({ type, position, offer, sample });
    const ask = button(isRunning ? "Working…" : "Show values", () => send("lookInto"), { disabled: isRunning });
    const saves = (contents?.shapes ?? []).map((shape, sample, all) =>
      button(all.length > 1 ? `Sample ${sample + 1} as .npy` : "Save as .npy", () => send("save", sample), { title: shape }),
    );
    return element(
      "div",
      { className: "port tensor" },
      element("div", { className: "row" }, element("span", { className: "code grow" }, name), !contents && ask),
      error && element("div", { role: "alert" }, error),
      contents && [histogram(contents), figures(contents), element("div", {}, faint(basis)), element("div", { className: "row saves" }, saves)],
    );
  });
}

function text(number) {
  const isShort = Number.isInteger(number) && Math.abs(number) < 1e15;
  const short = Number(number.toPrecision(5));
  return isShort ? String(number) : Math.abs(short) >= 1e7 || Math.abs(short) < 1e-4 ? short.toExponential() : String(short);
}

/** @param {TensorContents} contents */
function figures({ size, nans, infs, zeros, mean, min, max, shapes }) {
  const counts = [`${size.toLocaleString("en")} values${shapes.length > 1 ? ` in ${shapes.length} samples` : ""}`, `${zeros.toLocaleString("en")} zeros`];
  const strange = element(nans + infs ? "b" : "span", {}, `${nans.toLocaleString("en")} NaN, ${infs.toLocaleString("en")} Inf`);
  return element("div", {}, min !== null && `${text(min)} to ${text(max)}, mean ${text(mean)}. `, `${counts.join(", ")}, `, strange);
}

/**
 * A bar with any value at all stays visible: the outliers are what one looks for.
 * @param {TensorContents} contents
 */
function histogram({ histogram: counts, min, max }) {
  const [tallest, width] = [Math.max(...counts), (max - min) / counts.length];
  const bars = counts.map((count, i) => {
    const bar = element("i", { title: `${count.toLocaleString("en")} from ${text(min + i * width)} to ${text(min + (i + 1) * width)}` });
    bar.style.height = count ? `max(2px, ${(100 * count) / tallest}%)` : "0";
    return bar;
  });
  return counts.length > 1 && element("div", { className: "histogram", role: "img", ariaLabel: "Histogram" }, bars);
}
