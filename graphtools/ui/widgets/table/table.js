// A page of a table. Cells are text nodes only, so nothing from a file is ever parsed as HTML.

const LEAST_ROWS_TO_SEARCH = 20;
const LEAST_HEIGHT = 240;
const MOST_ROOM_LEFT_BELOW = 170;
const LONGEST_UNBROKEN = 20;
const CHARACTERS_A_LINE = { least: 14, most: 26 };

const tables = new WeakMap();

export default function ({ data, parentElement, setStateValue }) {
  if (!tables.has(parentElement)) tables.set(parentElement, new Table(parentElement));
  const table = tables.get(parentElement);
  table.send = (change) => setStateValue("event", { content: data.content, change, at: Date.now() });
  table.update(data);
  table.watch();
  return () => table.observer.disconnect();
}

class Table {
  constructor(parent) {
    this.send = (_change) => {};
    this.box = element("div", { className: "rows" });
    this.find = element("input", { type: "search", placeholder: "Find in table", ariaLabel: "Find in table" });
    this.find.oninput = () => {
      clearTimeout(this.typing);
      this.typing = setTimeout(() => this.send({ find: this.find.value, page: 0 }), 300);
    };
    this.pager = element("span", { className: "pager" });
    this.footer = element("footer", {}, this.find, this.pager);
    this.root = element("div", { className: "fitted-table" }, this.box, this.footer);
    this.root.dataset.testid = "stDataFrame"; // the stylesheet and the tests treat it as one of Streamlit's
    parent.append(this.root);
    this.observer = new ResizeObserver(() => requestAnimationFrame(() => this.fit()));
  }

  watch() {
    const scroller = scrollerOf(this.root);
    for (const each of [this.root, scroller, ...scroller.children]) this.observer.observe(each);
  }

  update(data) {
    const drawn = JSON.stringify({ ...data, row: null });
    this.data = data;
    if (drawn !== this.drawn) {
      this.drawn = drawn;
      this.width = this.box.scrollTop = 0;
      this.footer.hidden = data.total < LEAST_ROWS_TO_SEARCH;
      if (document.activeElement !== this.find) this.find.value = data.find;
      this.pager.replaceChildren(...this.paging());
      this.draw(data.columns.length);
      this.fit();
    }
    this.mark(data.row);
  }

  /** Moves the last columns under their rows until the rest fit, and takes the height that there is. */
  fit() {
    const { box, root } = this;
    if (!root.offsetWidth) return;
    const height = `${Math.max(LEAST_HEIGHT, Math.floor(roomFor(box)))}px`;
    const isResized = height !== box.style.maxHeight;
    box.style.maxHeight = height;
    if (this.width !== root.offsetWidth) {
      this.width = root.offsetWidth;
      if (this.across !== this.data.columns.length) this.draw(this.data.columns.length);
    }
    while (box.scrollWidth > box.clientWidth && this.across > 1) this.draw(this.across - 1);
    if (isResized) this.reveal();
  }

  draw(across) {
    const { columns, numbers } = this.data;
    this.across = across;
    const headings = columns.slice(0, across).map((column, number) => {
      const heading = element("th", { className: column.isNumber ? "number" : "" }, this.title(number));
      if (across > 1) heading.style.minWidth = `${leastWidth(column)}ch`;
      return heading;
    });
    const head = element("thead", {}, element("tr", {}, headings));
    const below = columns.slice(across).map((_, number) => this.title(across + number));
    if (below.length) head.append(element("tr", { className: "below" }, element("th", { colSpan: across }, element("i", {}, "Under each row:"), below)));
    this.box.replaceChildren(element("table", {}, head, numbers.map((_, place) => this.row(place))));
    this.mark(this.selected);
  }

  row(place) {
    const { columns, numbers, canSelect } = this.data;
    const cells = columns.slice(0, this.across).map((column) => {
      const className = column.isNumber ? "number" : "";
      return element("td", { className }, value(column, place));
    });
    const body = element("tbody", {}, element("tr", {}, cells));
    const below = columns.slice(this.across).filter((column) => column.texts[place]);
    const facts = below.map((column) => element("p", {}, element("i", {}, column.title), value(column, place)));
    if (facts.length) body.append(element("tr", { className: "below" }, element("td", { colSpan: this.across }, facts)));
    if (canSelect) {
      body.tabIndex = 0;
      body.onclick = () => getSelection().isCollapsed && this.pick(numbers[place]);
      body.onkeydown = (event) => {
        const step = { Enter: 0, " ": 0, ArrowUp: -1, ArrowDown: 1 }[event.key];
        if (numbers[place + step] === undefined) return;
        event.preventDefault();
        this.box.querySelectorAll("tbody")[place + step].focus();
        this.pick(numbers[place + step]);
      };
    }
    return body;
  }

  pick(number) {
    this.mark(number === this.selected ? null : number);
    this.send({ row: this.selected });
  }

  mark(selected) {
    const isOther = selected !== this.selected;
    this.selected = selected;
    this.box.querySelectorAll("tbody").forEach((body, place) => {
      const isSelected = this.data.numbers[place] === selected;
      if (isSelected === body.classList.contains("selected")) return;
      body.classList.toggle("selected", isSelected);
      for (const name of body.querySelectorAll("[title]")) {
        name.replaceChildren(...breakable(isSelected ? name.title : name.dataset.short));
      }
    });
    if (isOther) this.reveal();
  }

  reveal() {
    const row = this.box.querySelector(".selected")?.getBoundingClientRect();
    if (!row) return;
    const above = row.top - this.box.querySelector("thead").getBoundingClientRect().bottom;
    this.box.scrollTop += Math.min(above, Math.max(0, row.bottom - this.box.getBoundingClientRect().bottom));
  }

  title(number) {
    const { shared } = this.data.columns[number];
    return [this.sorter(number), shared ? element("small", {}, "in ", breakable(shared)) : ""];
  }

  /** A heading. Its clicks sort up, sort down, and bring back the first order. */
  sorter(number) {
    const { sort, columns } = this.data;
    const descends = sort?.[0] === number ? sort[1] : null;
    const onclick = () => this.send({ sort: descends ? null : [number, descends === false], page: 0 });
    const arrow = descends === null ? "" : descends ? "\u00a0↓" : "\u00a0↑";
    return element("button", { onclick, title: columns[number].help ?? "Sort" }, columns[number].title + arrow);
  }

  paging() {
    const { first, found, numbers, page, total } = this.data;
    const [from, to, all] = [first + 1, first + numbers.length, found].map((count) => count.toLocaleString("en"));
    if (numbers.length === found) return [`${all}${found < total ? ` of ${total.toLocaleString("en")}` : ""} rows`];
    const turn = (label, ariaLabel, step, disabled) =>
      element("button", { ariaLabel, disabled, onclick: () => this.send({ page: page + step }) }, label);
    const isLast = first + numbers.length >= found;
    return [`${from} to ${to} of ${all}`, turn("‹", "Earlier rows", -1, !page), turn("›", "Later rows", 1, isLast)];
  }
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat(Infinity));
  return made;
}

function value({ texts, full }, place) {
  const made = element("span", {}, breakable(texts[place]));
  if (full[place]) made.dataset.short = texts[place];
  return full[place] ? Object.assign(made, { title: full[place] }) : made;
}

/** A name may wrap after its separators, and inside a long word. */
function breakable(text) {
  const indent = text.match(/^\u2003+/)?.[0];
  // An indented text wraps under its own start.
  if (indent) return [element("span", { className: "indented" }, [element("span", { className: "whole" }, indent), element("span", {}, breakable(text.slice(indent.length)))])];
  if (text.length <= CHARACTERS_A_LINE.least) return [element("span", { className: "whole" }, text)];
  const words = text.split(/(?<=[/ ])/).flatMap((word) => (word.length > LONGEST_UNBROKEN ? word.split(/(?<=[_.])/) : word));
  const parts = words.flatMap((word) => word.match(new RegExp(`.{1,${LONGEST_UNBROKEN}}`, "gsu")));
  return parts.flatMap((part) => [part, element("wbr", {})]);
}

/** In characters: enough for the longest text to take about three lines. */
function leastWidth({ texts, isNumber }) {
  const longest = Math.max(0, ...texts.map((text) => text.length));
  if (isNumber || longest <= CHARACTERS_A_LINE.least) return 0;
  return Math.min(Math.max(longest / 3, CHARACTERS_A_LINE.least), CHARACTERS_A_LINE.most);
}

function scrollerOf(inner) {
  const outer = inner.parentElement;
  if (!outer) return inner;
  const isPanel = outer.clientHeight > inner.offsetHeight || outer.scrollHeight > outer.clientHeight;
  return isPanel && /auto|scroll/.test(getComputedStyle(outer).overflowY) ? outer : scrollerOf(outer);
}

/** The height from the box's top to the bottom of the panel that it scrolls in, less some for what follows it. */
function roomFor(box) {
  const scroller = scrollerOf(box);
  let following = 0;
  for (let each = box; each !== scroller; each = each.parentElement) {
    const last = each.parentElement.lastElementChild.getBoundingClientRect();
    const { bottom } = each.getBoundingClientRect();
    if (last.top >= bottom - 1) following += last.bottom - bottom;
  }
  const frame = scroller.getBoundingClientRect();
  const top = box.getBoundingClientRect().top + scroller.scrollTop;
  return Math.min(frame.bottom, innerHeight) - top - Math.min(following, MOST_ROOM_LEFT_BELOW) - 10;
}
