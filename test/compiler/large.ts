// Specifications that are large in one direction each.
const times = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, i) => line(i)).join("\n");

/** `state(i, next)` is the body of each of `count` states in a row. */
export function chain(count: number, state: (index: number, next: string) => string, roles = "A, B") {
  const states = times(count, (i) => `state S${i} { ${state(i, `S${i + 1}`)} }`);
  return `message m\nprotocol P(${roles}) { initial ${states}\nfinal S${count} }`;
}

/** Each protocol calls the next `calls` times in a row; the last has the given states. */
export function tower(count: number, calls: number, last = "initial state S { A m to B -> Done }") {
  const level = (i: number) =>
    times(calls, (c) => `state S${c} { call P${i + 1}(A, B) { _ -> ${c + 1 < calls ? `S${c + 1}` : "Done"} } }`);
  const levels = times(count, (i) => `${i > 0 ? "sub" : ""}protocol P${i}(A, B) { initial ${level(i)} final Done }`);
  return `message m\n${levels}\nsubprotocol P${count}(A, B) { ${last} final Done }`;
}
