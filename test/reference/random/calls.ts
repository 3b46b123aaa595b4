// The bodies of call states.
import { block, type Author, type Goal, type Signature } from "./author.js";

/** Gives the goals that a state leads to: first the one that keeps the protocol going, then any. */
export type Onward = () => Goal;

/** The subprotocols that this one may call without recursion. */
export function later({ draft: { signatures }, signature }: Author): Signature[] {
  return signatures.slice(signatures.indexOf(signature) + 1);
}

export function pairs(author: Author): Signature[] {
  return later(author).filter(({ singles, groups }) => singles.length === 2 && groups.length === 0);
}

/** `caller` is the first argument, and `given` all of them. */
export function call(author: Author, callee: Signature, given: readonly string[], onward: Onward): string {
  const { dice, parties, signature } = author;
  const head = `call ${callee.name}(${given.join(", ")})`;
  const tail = callee.finals.every((name) => signature.finals.includes(name));
  const everyone = parties.every((name) => given.includes(name));
  if (tail && (everyone ? dice.chance(0.35) : dice.slip(2))) return head;

  let endings = dice.shuffled(callee.finals);
  if (endings.length > 1 && dice.slip(4)) endings = endings.slice(1);
  else if (endings.length === 0 || dice.chance(0.3)) endings = [...endings.slice(1), "_"];
  const speakers = given.slice(0, callee.singles.length);
  return block(
    head,
    endings.map((ending) => `${ending} -> ${author.reach(onward(), dice.one(speakers), given)}`),
  );
}

/** Arguments from the caller's own roles, with `opener` first; undefined if it has too few. */
export function argumentsFor(author: Author, callee: Signature, opener: string): string[] | undefined {
  const { dice, signature } = author;
  const singles = [opener, ...dice.shuffled(signature.singles.filter((name) => name !== opener))];
  if (singles.length < callee.singles.length) return undefined;
  const given = singles.splice(0, callee.singles.length);
  const groups = dice.shuffled(signature.groups);
  for (const { size } of callee.groups) {
    const group = groups.pop();
    const fits = group && (group.size >= size || dice.slip(6));
    if (fits && (singles.length === 0 || dice.chance(0.7))) given.push(group.name);
    else if (singles.length > 0) given.push(`{${[singles.pop(), ...(group ? [group.name] : [])].join(", ")}}`);
    else return undefined;
  }
  if (dice.slip()) given[callee.singles.length - 1] = dice.one(signature.singles);
  return given;
}

/** Two calls side by side, which `hub` opens. */
export function parallelCall(author: Author, hub: string, partners: readonly string[], onward: Onward): string {
  const { dice } = author;
  const callees = partners.map(() => dice.one(pairs(author)));
  const invokes = callees.map(
    ({ name }, i) => `${name}(${(dice.slip() ? [partners[i], hub] : [hub, partners[i]]).join(", ")})`,
  );
  const [left, right] = callees.map(({ finals }) => finals);
  let endings = dice.chance(0.5)
    ? left!.map((name) => `(${name}, _)`)
    : [`(${dice.one([...left!, "_"])}, ${dice.one([...right!, "_"])})`, "_"];
  if (endings.length > 1 && dice.slip(4)) endings = endings.slice(0, -1);
  if (endings.length === 0) endings = ["_"];
  return block(
    `call ${invokes.join(" and ")}`,
    endings.map((ending) => `${ending} -> ${author.reach(onward(), hub)}`),
  );
}
