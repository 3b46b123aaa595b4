// The same specification, declared in another order, laid out differently, and with other names for its states.
import type { Span } from "../../../src/diagnostics/source.js";
import type { File, Protocol, State } from "../../../src/syntax/tree.js";
import { statesIn } from "../../reference/chart.js";
import type { Dice } from "../../reference/random/dice.js";

const textOf = ({ span: { source, start, end } }: { span: Span }) => source.text.slice(start, end);

/** A call's lines stay as they are, since the first that matches is taken. The file must declare no types. */
export function reordered(file: File, dice: Dice): string {
  const gap = () => dice.one([" ", "\n", "\n\n\t", "; ", " // remark\n"]);
  const list = (items: readonly string[]) =>
    dice
      .shuffled(items)
      .map((item) => item + gap())
      .join("");
  const state = (one: State): string => {
    const { body, name, among, keeper, initial, endless } = one;
    if (body.kind !== "choice") return textOf(one);
    const head = `${initial ? "initial " : ""}${endless ? "endless " : ""}state ${name.text}${among ? ` among ${textOf(among)}` : ""}`;
    const items = [...body.states.map(state), ...[...body.transitions, ...body.interrupts].map(textOf)];
    return `${head}${keeper ? ` with ${keeper.text}` : ""} { ${list(items)}}`;
  };
  const protocol = ({ head, notices, messages, states, finals, properties }: Protocol): string => {
    const items = [
      ...states.map(state),
      ...finals.map(({ name }) => `final ${name.text}`),
      ...[...messages, ...properties].map(textOf),
    ];
    return `${textOf({ span: head })}${notices ? " with notices" : ""} { ${list(items)}}`;
  };
  return list([...file.messages.map(textOf), ...file.protocols.map(protocol)]);
}

/** From old names to new ones, in an order of their own. No other word of the file may be spelt like an old one. */
export function newNames({ protocols }: File, what: "states" | "finals", dice: Dice): Map<string, string> {
  const named = protocols.flatMap(({ states, finals }) => (what === "states" ? statesIn(states) : finals));
  const names = dice.shuffled([...new Set(named.map(({ name }) => name.text))]);
  return new Map(names.map((name, at) => [name, `${what === "states" ? "Phase" : "End"}${at}`]));
}

export const renamed = (text: string, names: ReadonlyMap<string, string>) =>
  text.replace(/\w+/g, (word) => names.get(word) ?? word);
