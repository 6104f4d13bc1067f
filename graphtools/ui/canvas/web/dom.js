// Elements are built from text nodes only, so nothing from a file is ever parsed as HTML.

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return made;
}

export function button(label, onclick, properties = {}) {
  return element("button", { onclick, ...properties }, label);
}

export function faint(text) {
  return element("span", { className: "faint" }, text);
}
