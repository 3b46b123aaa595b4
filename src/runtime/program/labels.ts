import { label, labelCode, labelStem, senderLabel, UNNAMED, withNotices } from "../../machine/label.js";
import type { Move, Send } from "../../machine/machine.js";
import { Writer } from "../bytes.js";
import type { Label, Labels } from "./program.js";

/**
 * The labels of a send or, without one, of the move's notices where they go alone. There is one for each combination
 * of terms and notices, so each is made only when a recipient needs it.
 */
export function labelsOf(protocol: string, move: Move, send?: Send): Labels {
  const { sender, notices = [] } = move;
  const { tells = [] } = send ?? move;
  const known = new Map<string, Label>();
  const make = (key: string, terms: string, held: string): Label => {
    const all = send?.to.map((term) => (typeof term === "string" ? term : UNNAMED)) ?? [];
    const base = send
      ? label(labelStem(protocol, sender, send.send.name, all), itemsAt(all, terms))
      : senderLabel(protocol, sender);
    const text = withNotices(base, itemsAt(notices, held));
    const code = labelCode(text);
    const head = new Writer();
    head.u32(code);
    head.uint(0);
    const made = { code, tells: tells.filter((tell) => tell.label === text), bareHead: head.copy() };
    known.set(key, made);
    return made;
  };
  return (terms, held) => {
    const key = held === "" ? terms : `${terms}+${held}`;
    return known.get(key) ?? make(key, terms, held);
  };
}

/** `indices` has commas between them. */
export function itemsAt<T>(items: readonly T[], indices: string): T[] {
  return indices === "" ? [] : indices.split(",").flatMap((index) => items[Number(index)] ?? []);
}
