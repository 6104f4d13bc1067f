// What must outlive a canvas: Streamlit remounts one whenever the page around it changes shape.

const MOST_PIECES = 24;

export const store = (window[Symbol.for("graphtools.canvas")] ??= {
  pieces: new Map(),
  viewports: new Map(),
  canvases: new Map(),
  keyOwner: null,
  serial: 0,
});

export function keepLatest(map, key, value, most = MOST_PIECES) {
  map.delete(key);
  map.set(key, value);
  if (map.size > most) map.delete(map.keys().next().value);
  return value;
}

/** The piece with this id, from the message if it came with it, else from before. */
export function piece(id, arrived) {
  const found = store.pieces.get(id) ?? (arrived[id] && JSON.parse(arrived[id]));
  return found && keepLatest(store.pieces, id, found);
}
