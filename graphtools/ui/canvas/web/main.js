// One canvas on the page: it takes each run's data from Python, and sends gestures back.
// It gets a graph's geometry once, and then a bit per node for each click. The viewport is kept outside the DOM, because
// Streamlit remounts a component whenever the page around it changes shape. Tests read `window.graphtoolsCanvas`.

import { askForView, awaitWhole, moor, mooring } from "./arrival.js";
import { blockGesture, paintFrames } from "./blocks.js";
import { element } from "./dom.js";
import { explainToggle, foresee, preview } from "./foresight.js";
import { describe } from "./hook.js";
import { attachKeys, attachPointer } from "./input.js";
import { Minimap } from "./minimap.js";
import { paintNodes } from "./nodes.js";
import { readTheme, showControls, showInspector, showLegend, showSwitches } from "./panels.js";
import { anchorAt, bringUp, follow, jump, resize } from "./placing.js";
import { HIDDEN, Scene } from "./scene.js";
import { attachSearch } from "./search.js";
import { keepLatest, piece, store } from "./store.js";
import { Viewport } from "./viewport.js";
import { crossingAt, paintWires } from "./wires.js";

const CULLING_MARGIN = 150;
const PIECES = ["catalogue", "geometry", "layout", "shading", "otherNames", "edges"];
const GESTURE_NAMES = { expand: "Open", collapse: "Shut", cutAfter: "Cut after", link: "Pick the crossing tensor" };

export class GraphCanvas {
  viewport = new Viewport();
  unanswered = [];
  selected = null;
  selectedScope = null;
  /** @type {Look["aimed"]} */ aimed = null;
  /** @type {Message} */ data;
  /** @type {Scene | null} */ scene = null;
  /** @type {OtherNames | null} */ otherNames = null;
  /** @type {(name: string, value: unknown) => void} */ trigger;
  // Kept by panels.js.
  /** @type {Theme} */ theme;
  /** @type {Colours} */ colours;
  font = "";
  /** @type {string | undefined} */ background;
  legendShown = "";
  inspected = "";
  /** @type {string | number | undefined} */ inspectedSubject;
  inspectorTimer = 0;
  /** @type {Edges | null} */ edges = null;
  // Kept by arrival.js.
  /** @type {string | null} */ awaited = null;
  lookedAt = "";
  lookTimer = 0;
  // Kept by foresight.js.
  /** @type {number | null} */ previewed = null;
  previewText = "";
  // Kept by placing.js.
  isPlaced = false;
  /** @type {{ path: string, x: number, y: number } | null} The block being opened or shut, and its place on the screen. */
  anchor = null;
  jumps = -1;
  /** @type {HTMLElement | null} Where early.js shows this canvas, until the page has a place for it. */
  earlyHost = null;

  /** @param {HTMLElement} frame @param {Message} data */
  constructor(frame, data) {
    this.frame = frame;
    this.picture = /** @type {HTMLCanvasElement} */ (frame.querySelector(".picture"));
    this.stage = /** @type {HTMLElement} */ (frame.querySelector(".stage"));
    this.tip = /** @type {HTMLElement} */ (frame.querySelector(".tip"));
    this.note = /** @type {HTMLElement} */ (frame.querySelector(".note"));
    this.pending = /** @type {HTMLElement} */ (frame.querySelector(".pending"));
    this.waiting = /** @type {HTMLElement} */ (frame.querySelector(".waiting"));
    this.inspector = /** @type {HTMLElement} */ (frame.querySelector(".inspector"));
    this.around = /** @type {HTMLSelectElement} */ (frame.querySelector(".around"));
    this.steps = /** @type {HTMLInputElement} */ (frame.querySelector(".steps"));
    this.search = attachSearch(this);
    this.actions = {
      search: () => this.search.focus(),
      fit: () => this.move(() => this.viewport.centre(this.whole, this.viewport.scaleToFit(this.whole))),
      zoomIn: () => this.zoom(1.4),
      zoomOut: () => this.zoom(1 / 1.4),
      jump: () => jump(this),
      undo: () => this.send({ type: "undo" }),
      toggle: () => this.toggle(),
      cutOnly: () => this.send({ type: "cutOnly", position: this.selected }),
      close: () => this.select(null),
      outline: () => this.send({ type: "drawn", isFlat: false }),
      flat: () => this.send({ type: "drawn", isFlat: true }),
      plumbing: () => this.send({ type: "plumbing", isShown: !this.data.switches.showsPlumbing }),
      enlarge: () => this.frame.classList.toggle("is-inspecting"),
      send: (event) => this.send(event),
      visit: (name) => this.visit(this.scene.position(name)),
    };
    for (const button of /** @type {NodeListOf<HTMLElement>} */ (frame.querySelectorAll("[data-action]"))) {
      button.onclick = () => this.scene && this.actions[button.dataset.action]();
    }
    this.around.onchange = this.steps.onchange = () => {
      this.send({ type: "around", around: this.around.value, steps: Math.min(50, Math.max(1, Math.round(Number(this.steps.value)))) });
      this.around.blur();
    };
    this.minimap = new Minimap(frame.querySelector(".minimap"), (point) => this.move(() => this.viewport.centre(point)));
    const life = new AbortController();
    attachPointer(this.picture, this, life.signal);
    if (data.controls) attachKeys(this, life.signal);
    const resizes = new ResizeObserver(() => resize(this));
    resizes.observe(this.stage);
    // Streamlit tells a component neither of a new theme nor, reliably, of its own end.
    const watch = setInterval(() => {
      if (frame.isConnected) return readTheme(this);
      clearInterval(watch);
      resizes.disconnect();
      life.abort();
    }, 400);
  }

  get whole() {
    return { x: 0, y: 0, width: this.scene.width, height: this.scene.height };
  }

  get selectedItem() {
    if (this.selectedScope !== null) return this.scene.blockItem(this.selectedScope);
    return this.selected === null ? HIDDEN : (this.scene.itemOf[this.selected] ?? HIDDEN);
  }

  /** @param {Message} data */
  update(data, trigger) {
    const before = this.data;
    Object.assign(this, { data, trigger });
    this.frame.style.height = data.height;
    this.frame.classList.toggle("has-controls", Boolean(data.controls));
    this.frame.classList.toggle("has-switches", Boolean(data.switches));
    this.frame.classList.toggle("has-search", data.hasSearch);
    readTheme(this);
    this.unanswered = this.unanswered.filter((event) => event.serial > data.answered);
    const [catalogue, geometry] = [piece(data.catalogue, data.pieces), piece(data.geometry, data.pieces)];
    const shading = data.shading && piece(data.shading, data.pieces);
    const first = piece(data.layout, data.pieces);
    const layout = piece(data.wholeLayout, {}) ?? first;
    this.otherNames = data.otherNames && piece(data.otherNames, data.pieces);
    this.edges = data.edges && piece(data.edges, data.pieces);
    this.waiting.hidden = PIECES.every((name) => !data[name] || store.pieces.has(data[name]));
    if (!this.waiting.hidden) {
      this.scene = null;
      if (!this.unanswered.some((event) => event.type === "resend")) this.send({ type: "resend" });
      return;
    }
    const isNewPicture = !this.scene || before.geometry !== data.geometry || before.catalogue !== data.catalogue;
    if (isNewPicture) [this.scene, this.isPlaced, this.previewed] = [new Scene(catalogue, geometry, layout), false, null];
    else if (layout !== this.scene.layout) this.rearrange(new Scene(catalogue, geometry, layout));
    awaitWhole(this);
    if (isNewPicture || (!this.isOwnCut && String(data.cut) !== String(before.cut))) this.note.hidden = true;
    if (!this.unanswered.length && data.controls) this.selectedScope = data.inspector?.block ?? null;
    if (this.selectedScope !== null && this.scene.blockItem(this.selectedScope) === HIDDEN) this.selectedScope = null;
    const wasSelected = this.selected;
    // A page that never names a selection leaves it to the canvas.
    const isToldSelection = data.controls || isNewPicture || data.selected !== null || before.selected !== null;
    if (!this.unanswered.length && isToldSelection) this.selected = data.selected;
    this.scene.setOverlay(data, shading);
    foresee(this);
    showLegend(this);
    showSwitches(this);
    if (data.controls) showControls(this);
    resize(this);
    if (!isNewPicture) follow(this, before, wasSelected);
    if (data.otherNames !== before?.otherNames) this.search.refresh();
  }

  /** Take a later layout of the same picture, and keep what is in view where it is. */
  rearrange(scene) {
    const { viewport } = this;
    const view = this.isPlaced && mooring(this, this.scene.itemsIn(viewport.area()));
    const wasWhole = viewport.shows(this.whole) && (scene.width !== this.scene.width || scene.height !== this.scene.height);
    this.scene = scene;
    if (view && wasWhole) viewport.centre(this.whole, viewport.scaleToFit(this.whole));
    else if (view) moor(this, view);
  }

  send(event) {
    if (["expand", "collapse"].includes(event.type)) this.anchor = anchorAt(this, event.scope);
    store.serial = Math.max(store.serial + 1, Date.now());
    this.unanswered.push({ ...event, serial: store.serial, catalogue: this.data.catalogue });
    if (!["toggle", "look"].includes(event.type)) this.note.hidden = true;
    if (!this.scene || !["toggle", "cutOnly"].includes(event.type)) return void this.tell();
    this.previewed = null;
    foresee(this);
    this.paint();
    // Streamlit's own work on a message would hold up the frame.
    requestAnimationFrame(() => setTimeout(() => this.tell()));
  }

  tell() {
    if (this.unanswered.length) this.trigger("events", [...this.unanswered]);
  }

  select(position, scope = null) {
    if (position !== this.selected || scope !== this.selectedScope) this.send({ type: "select", position, block: scope });
    [this.selected, this.selectedScope] = [position, scope];
    showInspector(this);
    this.paint();
  }

  visit(position) {
    if (position < 0) return;
    this.select(position);
    if (!this.scene.groups[this.selectedItem]) bringUp(this, [this.selectedItem]);
  }

  click(item) {
    if (!this.scene) return;
    this.clickedAt = performance.now();
    this.hover(HIDDEN);
    const scope = this.scene.groups[item]?.[0] ?? null;
    this.select(item === HIDDEN || scope !== null ? null : this.scene.positions[item], scope);
  }

  /** A double click: open a block, or put a node in or out of the cut. */
  activate(item) {
    const { scene, data } = this;
    if (item === HIDDEN || !scene) return;
    if (scene.groups[item] && (data.controls || data.opensBlocks)) this.send({ type: "expand", scope: scene.groups[item][0] });
    else if (data.controls) this.toggle();
  }

  /** What a click here would do, if it is on a block's handle or scissors, or on a crossing edge. */
  gestureAt(pointer) {
    const [item, point] = [this.itemAt(pointer), this.viewport.toLayout(pointer.offsetX, pointer.offsetY)];
    const isFree = item === HIDDEN && this.scene && this.data.controls && this.previewed === null;
    return blockGesture(this, item, point) ?? (isFree ? crossingAt(this.picture.getContext("2d"), this.scene, point) : null);
  }

  toggle() {
    this.isOwnCut = true;
    if (this.selectedScope !== null) this.send({ type: "cutAfter", scope: this.selectedScope });
    else if (this.selected !== null) {
      explainToggle(this, this.selected);
      this.send({ type: "toggle", position: this.selected });
    }
  }

  itemAt({ offsetX, offsetY }) {
    return this.scene?.itemsIn({ ...this.viewport.toLayout(offsetX, offsetY), width: 0, height: 0 })[0] ?? HIDDEN;
  }

  hover(item, event, isPreview = false) {
    const { tip, viewport } = this;
    const aimed = event ? this.gestureAt(event) : null;
    const outcome = preview(this, isPreview || aimed?.type === "cutAfter" ? item : HIDDEN);
    if (JSON.stringify(aimed) !== JSON.stringify(this.aimed)) this.move(() => (this.aimed = aimed));
    this.picture.style.cursor = item === HIDDEN && !aimed ? "" : "pointer";
    tip.hidden = item === HIDDEN && !aimed;
    if (tip.hidden) return;
    const subject = aimed && ("scope" in aimed ? aimed.scope : `${this.scene.names[aimed.position]}:${aimed.port}`);
    tip.textContent = aimed ? `${GESTURE_NAMES[aimed.type]} ${subject.slice(0, 400)}` : this.scene.description(item);
    if (outcome) tip.append(element("b", {}, outcome));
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
    const look = { scale, colours: this.colours, theme: this.theme, font: this.font, selected: this.selectedItem, aimed: this.aimed, visible: viewport.area() };
    const area = viewport.area(CULLING_MARGIN);
    paintFrames(pen, scene, look.visible, look);
    paintWires(pen, scene, area, look);
    const items = scene.itemsIn(area);
    paintNodes(pen, scene, items, look);
    this.minimap.paint(scene, viewport, look);
    keepLatest(store.viewports, `${data.key} ${data.geometry}`, mooring(this, items), 50);
    askForView(this, items);
  }
}

window.graphtoolsCanvas = (key, name) => (store.canvases.has(key) ? describe(store.canvases.get(key), name) : null);

export default function ({ parentElement, data: [data], setTriggerValue }) {
  const [frame, known] = [parentElement.querySelector(".frame"), store.canvases.get(data.key)];
  const isEarly = known?.earlyHost?.isConnected;
  if (isEarly) {
    const typedIn = /** @type {HTMLElement | null} */ (known.earlyHost.shadowRoot.activeElement);
    frame.replaceWith(known.frame);
    known.earlyHost.remove();
    known.background = undefined; // so that the page's own theme is read
    typedIn?.focus();
  } else if (known?.frame !== frame) store.canvases.set(data.key, new GraphCanvas(frame, data));
  store.canvases.get(data.key).update(data, setTriggerValue);
  if (isEarly) known.tell();
}
