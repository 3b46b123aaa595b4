// The names that handlers are written against. Each depends on its own view alone, so that an edit elsewhere renames nothing.
import type { Event, Node } from "../joint/model.js";
import { eventKey } from "../joint/print.js";
import { wordsOf } from "../joint/sets.js";
import { handlerKey, memberKey } from "../machine/keys.js";
import type { Move, View } from "./view.js";

export function capitalised(word: string): string {
  const [first = ""] = word;
  return first.toUpperCase() + word.slice(first.length);
}

/** `accept`, `pickWinners`, `cancelledAndShow`; in more detail, `helloToB`. */
function spell({ acts }: Event, detailed: boolean): string {
  const words = acts.flatMap((act) => {
    if (act.kind === "decides") return [detailed ? `decide${capitalised(act.word)}` : act.word];
    if (act.kind === "pick") return act.addressed ? [] : [`pick${capitalised(act.pick.name.text)}`];
    return [
      act.message.name +
        (detailed
          ? `To${wordsOf(act.to)
              .map(({ text }) => capitalised(text))
              .join("")}`
          : ""),
    ];
  });
  return words.map((word, index) => (index === 0 ? word : capitalised(word))).join("And");
}

/** By move. Moves with one event and different triggers share a name. */
export function moveNames(moves: readonly Move[]): string[] {
  const events = new Map(moves.map(({ transition: { event } }) => [eventKey(event), event]));
  const counts = new Map<string, number>();
  for (const event of events.values()) counts.set(spell(event, false), (counts.get(spell(event, false)) ?? 0) + 1);
  const names = new Map<string, string>();
  const taken = new Set<string>();
  for (const [key, event] of [...events].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const base = spell(event, counts.get(spell(event, false)) !== 1);
    let name = base;
    for (let n = 2; taken.has(name); n++) name = `${base}$${n}`;
    taken.add(name);
    names.set(key, memberKey(name));
  }
  return moves.map(({ transition }) => names.get(eventKey(transition.event)) ?? "");
}

/** The handler that chooses among `free`, the names of the view's moves that no guard or timer picks by itself. */
export function chooserName({ kernel }: View, free: readonly string[]): string {
  const names = kernel.map(({ position: { node } }) =>
    node.named || new Set(free).size > 1 ? node.state?.name : free[0],
  );
  return handlerKey([...new Set(names)].sort((a = "", b = "") => (a < b ? -1 : 1)).join("_or_"));
}

/** For people who read a generated machine. Nothing depends on it. */
export function placeName(node: Node): string {
  if (node.kind === "final") return node.name;
  const state = node.state?.name ?? "";
  if (node.named) return state;
  if (node.kind === "call") return `${state}: ${node.callee.name}`;
  if (node.kind === "end") return `${state}: ${node.outcome ?? "over"}`;
  const [only, other] = node.kind === "choice" ? node.transitions : [];
  return only && !other ? `before ${spell(only.event, false) || "a notice"}` : `${state}: dialogue`;
}
