// One canvas on the page: it takes each run's data from Python, and sends gestures back.

import { attachKeys, attachPointer } from "./input.js";
import { inspectorContent, scopeContent } from "./inspector.js";
import { Minimap } from "./minimap.js";
import { TEXT_FROM, paintNodes } from "./nodes.js";
import { HIDDEN, SLICED, Scene } from "./scene.js";
import { attachSearch } from "./search.js";
import { keepLatest, piece, store } from "./store.js";
import { READABLE, Viewport } from "./viewport.js";
import { paintWires } from "./wires.js";

const DOUBLE_CLICK_MS = 320;
const SMALLEST_FIRST_FIT = 0.55;
const FEW_ITEMS = 15;
const CULLING_MARGIN = 150;

class GraphCanvas {
  viewport = new Viewport();
  unanswered = [];
  selected = null;
  selectedScope = null;

  constructor(frame, data) {
    this.frame = frame;
    for (const name of ["picture", "stage", "tip", "waiting", "inspector", "around", "steps"]) {
      this[name] = frame.querySelector(`.${name}`);
    }
    this.actions = {
      search: attachSearch(frame, () => this.scene, (position) => this.visit(position)),
      fit: () => this.move(() => this.viewport.centre(this.whole, this.viewport.scaleToFit(this.whole))),
      zoomIn: () => this.zoom(1.4),
      zoomOut: () => this.zoom(1 / 1.4),
      jump: () => this.jump(),
      undo: () => this.send({ type: "undo" }),
      toggle: () => this.toggle(),
      close: () => this.select(null),
      collapse: () => this.send({ type: this.data.controls.isCollapsed ? "expandAll" : "collapseAll" }),
      send: (event) => this.send(event),
      visit: (name) => this.visit(this.scene.position(name)),
    };
    for (const button of frame.querySelectorAll("[data-action]")) {
      button.onclick = () => this.scene && this.actions[button.dataset.action]();
    }
    this.around.onchange = this.steps.onchange = () => {
      this.send({ type: "around", around: this.around.value, steps: Math.min(50, Math.max(1, Math.round(this.steps.value))) });
      this.around.blur();
    };
    this.minimap = new Minimap(frame.querySelector(".minimap"), (point) => this.move(() => this.viewport.centre(point)));
    attachPointer(this.picture, this);
    const life = new AbortController();
    if (data.controls) attachKeys(this, life.signal);
    const resizes = new ResizeObserver(() => this.resize());
    resizes.observe(this.stage);
    // Streamlit tells a component neither of a new theme nor, reliably, of its own end.
    const watch = setInterval(() => {
      if (frame.isConnected) return this.readTheme();
      clearInterval(watch);
      resizes.disconnect();
      life.abort();
    }, 400);
  }

  get whole() {
    return { x: 0, y: 0, width: this.scene.width, height: this.scene.height };
  }

  get selectedItem() {
    if (this.selectedScope !== null) return this.scopeItem(this.selectedScope);
    return this.selected === null ? HIDDEN : (this.scene.itemOf[this.selected] ?? HIDDEN);
  }

  scopeItem(scope) {
    return Number(Object.keys(this.scene.groups).find((item) => this.scene.groups[item][0] === scope) ?? HIDDEN);
  }

  update(data, trigger) {
    const before = this.data;
    Object.assign(this, { data, trigger });
    this.frame.style.height = data.height;
    this.frame.classList.toggle("has-controls", Boolean(data.controls));
    this.readTheme();
    this.unanswered = this.unanswered.filter((event) => event.serial > data.answered);
    const [catalogue, geometry] = [piece(data.catalogue, data.pieces), piece(data.geometry, data.pieces)];
    this.waiting.hidden = Boolean(catalogue && geometry);
    if (!this.waiting.hidden) {
      this.scene = null;
      if (!this.unanswered.some((event) => event.type === "resend")) this.send({ type: "resend" });
      return;
    }
    const isNewPicture = !this.scene || before.geometry !== data.geometry || before.catalogue !== data.catalogue;
    if (isNewPicture) [this.scene, this.isPlaced] = [new Scene(catalogue, geometry), false];
    if (this.selectedScope !== null && this.scopeItem(this.selectedScope) === HIDDEN) this.selectedScope = null;
    const wasSelected = this.selected;
    if (!this.unanswered.length && (data.controls || data.selected !== null || isNewPicture)) this.selected = data.selected;
    this.scene.setOverlay(data);
    this.minimap.invalidate();
    if (data.controls) this.showControls();
    this.resize();
    if (!isNewPicture) this.follow(before, wasSelected);
  }

  /** Bring into view what changed from elsewhere on the page: a lit row, a cut from a list, a selection. */
  follow(before, wasSelected) {
    const { scene, data } = this;
    let items = [];
    if (this.selected !== wasSelected) items = [this.selectedItem];
    else if (data.lit !== before.lit && !data.dimsUnlit) items = [...scene.lit.keys()].filter((item) => scene.lit[item]);
    if (!items.length) items = data.cut.filter((position) => !before.cut.includes(position)).map((position) => scene.itemOf[position]);
    if (this.isOwnCut && data.lit === before.lit) items = [];
    this.isOwnCut &&= this.unanswered.length > 0;
    const bounds = scene.bounds(items);
    if (bounds && !this.viewport.shows(bounds)) this.bringUp(items);
  }

  /** Show these items at a readable size: all if they fit, else the first. */
  bringUp(items) {
    const { scene, viewport } = this;
    const shown = items.filter((item) => item !== HIDDEN);
    if (!shown.length) return;
    const fitting = viewport.scaleToFit(scene.bounds(shown));
    const scale = Math.max(viewport.scale, READABLE);
    const fitsAll = fitting >= SMALLEST_FIRST_FIT;
    this.move(() => {
      viewport.centre(scene.bounds(fitsAll ? shown : shown.slice(0, 1)), fitsAll ? Math.min(scale, fitting) : scale);
      viewport.keepFilled(this.whole);
    });
  }

  jump() {
    const cut = [...this.scene.cut];
    this.jumps = (this.jumps ?? -1) + 1;
    this.bringUp([...cut.slice(this.jumps % cut.length), ...cut.slice(0, this.jumps % cut.length)]);
  }

  /** The first viewport of a picture: where it was left, or all of it, or the part that matters. */
  place() {
    const { scene, viewport, data } = this;
    this.isPlaced = true;
    const saved = store.viewports.get(`${data.key} ${data.geometry}`);
    const fitting = viewport.scaleToFit(this.whole);
    const wanted = [this.selectedItem, this.anchor === undefined ? HIDDEN : (scene.itemOf[this.anchor] ?? HIDDEN)];
    const [focus] = wanted.filter((item) => item !== HIDDEN);
    this.anchor = undefined;
    if (saved && focus === undefined) return viewport.centre(saved, saved.scale);
    const smallest = scene.count < FEW_ITEMS ? TEXT_FROM + 0.05 : SMALLEST_FIRST_FIT;
    if (fitting >= smallest) return viewport.centre(this.whole, fitting);
    viewport.scale = Math.min(READABLE, Math.max(0.7, viewport.scaleToFit({ width: scene.width, height: 1 })));
    const marked = Object.keys(data.marks).map((position) => scene.itemOf[position]);
    const [first] = [focus, ...scene.cut, ...marked].filter((item) => item !== undefined && item !== HIDDEN);
    const [top] = scene.itemsIn({ x: 0, y: 0, width: scene.width, height: 10 }).sort((a, b) => scene.boxes[4 * a] - scene.boxes[4 * b]);
    viewport.centre(scene.box(first ?? top ?? 0));
    viewport.keepFilled(this.whole);
  }

  resize() {
    const { viewport, picture, stage } = this;
    const [width, height] = [stage.clientWidth, stage.clientHeight];
    if (!width || !height || !this.scene) return;
    if (width !== viewport.width || height !== viewport.height || picture.width !== Math.round(width * devicePixelRatio)) {
      const selected = this.isPlaced && this.selectedItem !== HIDDEN && this.scene.box(this.selectedItem, true);
      const wasShown = selected && viewport.shows(selected);
      const wasWhole = this.isPlaced && viewport.shows(this.whole);
      viewport.pan((width - viewport.width) / 2, 0);
      Object.assign(viewport, { width, height });
      [picture.width, picture.height] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
      const fitting = viewport.scaleToFit(this.whole);
      const stillFits = fitting >= Math.min(viewport.scale, SMALLEST_FIRST_FIT);
      if (wasWhole && stillFits) viewport.centre(this.whole, fitting);
      else if (wasShown) viewport.reveal(selected);
      this.minimap.invalidate();
    }
    if (!this.isPlaced) this.place();
    this.paint();
  }

  readTheme() {
    const style = getComputedStyle(this.frame);
    const background = style.getPropertyValue("--st-background-color").trim();
    if (background === this.background) return;
    this.background = background;
    const pen = this.picture.getContext("2d");
    pen.fillStyle = background || "#fff"; // which normalises it to #rrggbb
    const theme = parseInt(pen.fillStyle.slice(3, 5), 16) < 128 ? "dark" : "light";
    [this.colours, this.font] = [PALETTES[theme], style.fontFamily];
    this.frame.style.colorScheme = theme;
    for (const [name, colour] of Object.entries(this.colours)) this.frame.style.setProperty(`--c-${name}`, colour);
    this.minimap.invalidate();
    document.fonts.ready.then(() => this.move(() => {}));
  }

  showControls() {
    const { controls, cut } = this.data;
    const action = (name) => this.frame.querySelector(`[data-action=${name}]`);
    action("jump").disabled = !cut.length;
    Object.assign(action("collapse"), { disabled: !controls.hasScopes, textContent: controls.isCollapsed ? "Expand" : "Collapse" });
    this.around.value = controls.around;
    this.around.options[1].disabled = !cut.length;
    this.around.options[2].disabled = this.selected === null && controls.around !== "node";
    Object.assign(this.steps, { value: controls.steps, hidden: controls.around === "all" });
    this.showInspector();
  }

  showInspector() {
    const { inspector, data, scene } = this;
    // Opening it moves the picture, which must not happen between the two clicks of a double click.
    const wait = (this.clickedAt ?? -Infinity) + DOUBLE_CLICK_MS - performance.now();
    clearTimeout(this.inspectorTimer);
    if (inspector.hidden && wait > 0) return void (this.inspectorTimer = setTimeout(() => this.showInspector(), wait));
    if (!scene || !data.controls) return;
    const report = this.selected !== null && data.inspector;
    const hasOtherCuts = data.cut.some((position) => position !== data.selected);
    const state = { isCut: data.cut.includes(data.selected), hasOtherCuts, trace: data.controls.trace };
    const shown = JSON.stringify([this.selectedScope, report, state]);
    inspector.hidden = this.selectedScope === null && !report;
    if (inspector.hidden || shown === this.inspected) return;
    this.inspected = shown;
    const group = scene.groups[this.selectedItem];
    const isScope = this.selectedScope !== null;
    inspector.replaceChildren(...(isScope ? scopeContent(...group, this.actions) : inspectorContent(report, state, this.actions)));
  }

  send(event) {
    if (event.scope !== undefined) {
      this.anchor = this.scene.names.findIndex((name) => name.startsWith(`${event.scope}/`));
    }
    store.serial = Math.max(store.serial + 1, Date.now());
    this.unanswered.push({ ...event, serial: store.serial, catalogue: this.data.catalogue });
    this.trigger("events", [...this.unanswered]);
  }

  select(position, scope = null) {
    if (position !== this.selected) this.send({ type: "select", position });
    [this.selected, this.selectedScope] = [position, scope];
    this.showInspector();
    this.paint();
  }

  visit(position) {
    if (position < 0) return;
    this.select(position);
    if (!this.scene.groups[this.selectedItem]) this.bringUp([this.selectedItem]);
  }

  click(item) {
    if (!this.scene) return;
    this.clickedAt = performance.now();
    this.hover(HIDDEN);
    const scope = this.scene.groups[item]?.[0] ?? null;
    this.select(item === HIDDEN || scope !== null ? null : this.scene.positions[item], scope);
  }

  /** A double click: open a collapsed scope, or put a node in or out of the cut. */
  activate(item) {
    if (item === HIDDEN || !this.data.controls || !this.scene) return;
    if (this.selectedScope !== null) this.send({ type: "expand", scope: this.selectedScope });
    else this.toggle();
  }

  toggle() {
    this.isOwnCut = true;
    if (this.selectedScope !== null) this.send({ type: "cutAfter", scope: this.selectedScope });
    else if (this.selected !== null) this.send({ type: "toggle", position: this.selected });
  }

  itemAt({ offsetX, offsetY }) {
    return this.scene?.itemsIn({ ...this.viewport.toLayout(offsetX, offsetY), width: 0, height: 0 })[0] ?? HIDDEN;
  }

  hover(item, event) {
    const { tip, viewport } = this;
    this.picture.style.cursor = item === HIDDEN ? "" : "pointer";
    tip.hidden = item === HIDDEN;
    if (tip.hidden) return;
    tip.textContent = this.scene.name(item).slice(0, 400);
    tip.style.left = "0";
    tip.style.left = `${Math.max(0, Math.min(event.offsetX + 12, viewport.width - tip.offsetWidth - 4))}px`;
    tip.style.top = `${Math.min(event.offsetY + 22, viewport.height - tip.offsetHeight)}px`;
  }

  pan(dx, dy) {
    this.move(() => this.viewport.pan(dx, dy));
  }

  zoom(factor, x, y) {
    this.move(() => this.viewport.zoom(factor, this.viewport.scaleToFit(this.whole) / 2, x, y));
  }

  move(change) {
    if (!this.scene) return;
    change();
    this.nextFrame ??= requestAnimationFrame(() => {
      this.nextFrame = undefined;
      this.paint();
    });
  }

  paint() {
    const { scene, viewport, picture, data } = this;
    if (!scene || !this.isPlaced) return;
    const pen = picture.getContext("2d");
    const [ratio, { scale }] = [picture.width / viewport.width, viewport];
    pen.resetTransform();
    pen.clearRect(0, 0, picture.width, picture.height);
    pen.setTransform(scale * ratio, 0, 0, scale * ratio, viewport.x * ratio, viewport.y * ratio);
    const look = { scale, colours: this.colours, font: this.font, selected: this.selectedItem };
    const area = viewport.area(CULLING_MARGIN);
    paintWires(pen, scene, area, look);
    paintNodes(pen, scene, scene.itemsIn(area), look);
    this.minimap.paint(scene, viewport, this.colours);
    keepLatest(store.viewports, `${data.key} ${data.geometry}`, { ...viewport.area(), scale }, 50);
  }

  /** What a test may ask: where a node is on the screen, and how it is painted. */
  describe(name) {
    const { scene, viewport } = this;
    if (!scene || !this.isPlaced || !this.frame.isConnected) return null;
    if (name === undefined) return { nodes: scene.names.length, items: scene.count, scale: viewport.scale, isBusy: this.unanswered.length > 0 };
    const item = scene.itemOf[scene.position(name)] ?? this.scopeItem(name);
    if (item === HIDDEN) return null;
    const [box, corner] = [scene.box(item), this.picture.getBoundingClientRect()];
    const centre = viewport.toScreen(box.x + box.width / 2, box.y + box.height / 2);
    return {
      x: corner.left + centre.x,
      y: corner.top + centre.y,
      isOnScreen: viewport.shows(box),
      side: scene.side[item] === SLICED ? "sliced" : "remaining",
      isCut: scene.cut.has(item),
      isLit: Boolean(scene.lit[item]),
      isSelected: item === this.selectedItem,
      mark: scene.overlay.marks[scene.positions[item]] ?? null,
      badge: scene.overlay.badges[scene.positions[item]] ?? null,
    };
  }
}

window.graphtoolsCanvas = (key, name) => store.canvases.get(key)?.describe(name) ?? null;

export default function ({ parentElement, data, setTriggerValue }) {
  const frame = parentElement.querySelector(".frame");
  if (store.canvases.get(data.key)?.frame !== frame) store.canvases.set(data.key, new GraphCanvas(frame, data));
  store.canvases.get(data.key).update(data, setTriggerValue);
}
