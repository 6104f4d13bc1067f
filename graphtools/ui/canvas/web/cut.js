// The core's rule for a cut, repeated here so that a cut shows before the server has answered. The core's answer replaces it.
// tests/browser/test_instant.py holds the two equal.

/**
 * A flag per node, 1 if a cut at these positions puts it in the sliced half. Null where the core would make no cut.
 * @param {Edges} edges @param {number[]} cut
 */
export function choose(edges, cut, isExact) {
  const { starts, producers } = edges;
  if (!cut.length || edges.namesRepeat) return null;
  const chosen = new Uint8Array(starts.length - 1);
  const queue = new Int32Array(chosen.length);
  let count = 0;
  const take = (position) => {
    if (!chosen[position]) queue[count++] = position;
    chosen[position] = 1;
  };
  cut.forEach(take);
  const named = count;
  edges.inputs.forEach(take);
  for (let i = 0; i < count; i++) {
    for (let edge = starts[queue[i]]; edge < starts[queue[i] + 1]; edge++) take(producers[edge]);
  }
  if (isExact && count > named) return null;
  return edges.exits.some((position) => chosen[position]) ? chosen.fill(1) : chosen;
}

/**
 * How much would pass between the halves. Without `copies`, constants cross like any other tensor.
 * @param {Edges} edges @param {Uint8Array} chosen
 */
export function boundary(edges, chosen, copies) {
  const { starts, producers, ports } = edges;
  const [sources, control] = [new Map(), new Set()];
  const cross = (producer, port) => sources.set(producer, (sources.get(producer) ?? new Set()).add(port));
  let sliced = 0;
  for (let position = 0; position < chosen.length; position++) {
    if (chosen[position]) sliced++;
    else {
      for (let edge = starts[position]; edge < starts[position + 1]; edge++) {
        if (!chosen[producers[edge]]) continue;
        if (ports[edge] === null) control.add(producers[edge] * chosen.length + position);
        else cross(producers[edge], ports[edge]);
      }
    }
  }
  if (sliced < chosen.length) for (const [producer, port] of edges.listed) if (chosen[producer]) cross(producer, port);
  let copied = copies ? edges.copyable.filter((position) => sources.has(position)) : [];
  if (edges.needsCrossing && copied.length === sources.size) copied = [];
  for (const position of copied) sources.delete(position);
  let tensors = 0;
  for (const own of sources.values()) tensors += own.size;
  return { sliced, tensors, copied: copied.length, control: control.size };
}

/**
 * The sources that the remaining half gets a copy of, if it reads them, so that they do not cross.
 * @param {Edges} edges @param {(position: number) => unknown} isSliced
 */
export function copyable(edges, isSliced) {
  if (!edges.needsCrossing) return edges.copyable;
  const chosen = Uint8Array.from({ length: edges.starts.length - 1 }, (_, position) => (isSliced(position) ? 1 : 0));
  return boundary(edges, chosen, true).copied ? edges.copyable : [];
}

export function toggled(cut, position) {
  return cut.includes(position) ? cut.filter((each) => each !== position) : [...cut, position];
}
