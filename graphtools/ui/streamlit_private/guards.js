// Mends gestures in the browser, before the server can know of them.

const CELL = "#portal textarea";
const FIELD = `:is([data-testid=stTextInput], [data-testid=stNumberInput]) input:not([type=search]), ${CELL}`;
const LINK = "a[data-testid]";
const ONCE = "[class*=st-key-once_]";
const STATE = "data-test-script-state";
const RUN_BEGAN = "graphtools-run-began";
const CELL_DELAY_MS = 300; // a table waits 150 ms before it sends an edit
const SENT_WITHIN_MS = 2000;
const TAKE_OVER_MS = 2000; // a canvas is mounted a moment after its run has ended

const listen = (type, handle) => window.addEventListener(type, handle, true);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

let messagesSent = 0;

function countMessages() {
  const { send } = WebSocket.prototype;
  WebSocket.prototype.send = function (message) {
    messagesSent += 1;
    send.call(this, message);
  };
}

/** Resolves when the page has next run to its end, however slow the server is, or when nothing has asked for a run. */
function nextRun() {
  const [app, sentBefore] = [document.querySelector(`[${STATE}]`), messagesSent];
  return new Promise((resolve) => {
    const end = () => {
      observer.disconnect();
      window.removeEventListener(RUN_BEGAN, endIfIdle);
      resolve();
    };
    const endIfIdle = () => app.getAttribute(STATE) === "notRunning" && end();
    const observer = new MutationObserver(endIfIdle);
    observer.observe(app, { attributeFilter: [STATE] });
    window.addEventListener(RUN_BEGAN, endIfIdle); // a busy browser may draw a whole run at once, in one state
    setTimeout(() => messagesSent === sentBefore && end(), SENT_WITHIN_MS);
  });
}

/** A click waits for the text typed just before it: a change of page drops that, and a table sends it late. */
function sendTextBeforeClicks() {
  let typedIn = null;
  let sending = null;
  const send = () => {
    if (!typedIn) return;
    const { isCell } = typedIn;
    const done = Promise.all([nextRun(), sleep(isCell ? CELL_DELAY_MS : 0)]);
    [typedIn, sending] = [null, { done, held: isCell ? `${LINK}, .stButton button` : LINK }];
    done.then(() => sending?.done === done && (sending = null));
  };
  const type = ({ target }) => {
    if (target.matches?.(FIELD)) typedIn = { field: target, isCell: target.matches(CELL) };
  };
  listen("input", type);
  listen("focusin", (event) => event.target.matches?.(CELL) && type(event)); // the key that opens a cell is its text
  listen("focusout", send);
  listen("keydown", (event) => event.key === "Enter" && send());
  listen("pointerdown", (event) => event.target !== typedIn?.field && send());
  listen("click", (event) => {
    const control = sending && event.isTrusted && event.target.closest?.(sending.held);
    if (!control) return;
    swallow(event);
    sending.done.then(() => control.click());
  });
}

/** After a button whose key starts with `once_`, a double click's second half would press what the user has not seen. */
function pressOnce() {
  let isAfterOnce = false;
  listen("click", (event) => {
    if (event.detail <= 1) isAfterOnce = Boolean(event.target.closest?.(ONCE));
    else if (isAfterOnce) swallow(event);
  });
}

/** Streamlit adds each part of a new address to the history. Back should take back a whole gesture. */
function oneAddressAGesture() {
  const push = history.pushState.bind(history);
  let hasActed = false;
  for (const type of ["click", "dblclick", "keydown", "change", "drop"]) listen(type, () => (hasActed = true));
  listen("popstate", () => (hasActed = false));
  history.pushState = (...address) => {
    if (hasActed) push(...address);
    else history.replaceState(...address);
    hasActed = false;
  };
}

/** The early picture goes if no canvas takes it over, as when the page has failed. */
function dropEarlyPicture() {
  const early = document.getElementById("first-picture");
  if (!early) return;
  const isIdle = document.querySelector(`[${STATE}=notRunning]`);
  (isIdle ? Promise.resolve() : nextRun()).then(() => sleep(TAKE_OVER_MS)).then(() => early.remove());
}

if (!window["graphtoolsIsGuarded"]) {
  window["graphtoolsIsGuarded"] = true;
  countMessages();
  sendTextBeforeClicks();
  pressOnce();
  oneAddressAGesture();
  dropEarlyPicture();
}

export default () => void window.dispatchEvent(new Event(RUN_BEGAN));
