// Each kind of edit that the manual calls `same` or `mixable`.
import type * as tree from "../../../src/syntax/tree.js";
import type { Dice } from "../../reference/random/dice.js";
import { atOne, before, Parts, textOf, type Edit, type Replacement } from "./parts.js";
import { keeperWrittenOut } from "./regions.js";

const shuffle = (items: readonly tree.Located[], dice: Dice): Replacement[] =>
  dice.shuffled(items).map((item, index) => [items[index]!.span, textOf(item)]);

/** Lists that can be put in another order. The lines of a call cannot, since the first that matches is taken. */
const listsOf = (parts: Parts): (readonly tree.Located[])[] => [
  // The first protocol is the one that is compared.
  parts.file.protocols.slice(1),
  [...parts.file.types, ...parts.file.messages],
  ...parts.file.protocols.flatMap(({ messages, states, finals }) => [
    [...messages, ...states],
    finals.map(({ name }) => name),
  ]),
  ...parts.states().map(({ body }) => {
    if (body.kind === "choice") return [...body.states, ...body.transitions, ...body.interrupts];
    return body.kind === "each" && body.dialogue.kind === "branches" ? body.dialogue.branches : [];
  }),
];

const outsideStrings = (text: string, pattern: string, by: (found: string) => string) =>
  text.replace(new RegExp(`"[^"\\n]*"|//.*\\n|/\\*.*?\\*/|(${pattern})`, "g"), (all, found) =>
    found ? by(found) : all,
  );

export const sameEdits: Record<string, Edit> = {
  comments: ({ text }, dice) =>
    outsideStrings(text, " +", (gap) => (dice.chance(0.1) ? dice.one([" /* 5s */ ", " // final\n"]) : gap)),
  layout: ({ text }, dice) => outsideStrings(text, "\\s+", () => dice.one([" ", " ", "\n", "\r\n\t"])),
  "order of declarations": (parts, dice) => {
    let next = parts;
    for (let times = 0; times < 8; times++) {
      const lists = listsOf(next).filter(({ length }) => length > 1);
      if (lists.length > 0) next = new Parts(next.replaced(...shuffle(dice.one(lists), dice)));
    }
    return next.text;
  },
  "a keeper written out": keeperWrittenOut,
  properties: (parts, dice) => {
    const [protocol] = parts.file.protocols;
    if (protocol!.properties.length > 0) return parts.replaced([dice.one(protocol!.properties).span, ""]);
    const state = dice.one(protocol!.states);
    const name = state.name.text;
    return parts.replaced([before(state), `property ${parts.fresh("Holds")}: always (${name} or not ${name})\n`]);
  },
};

export const NEW_TYPES = [
  "string",
  "int(0..5)",
  "bool[]",
  '"x" | "y"',
  "{ deep: { deeper?: bytes } }",
  "json",
  "float",
];
const DURATIONS = ["1ms", "900ms", "2s", "10s", "45s", "3m", "1h", "20h"];

/** In the protocol's own text, and in properties that name it. */
function statesRenamed(parts: Parts, protocol: tree.Protocol, names: ReadonlyMap<string, string>): string {
  const own = [
    ...parts.states(protocol).map(({ name }) => name),
    ...parts.all<tree.Transition>(["target"], protocol).map(({ target }) => target),
  ];
  const inProperties = parts.file.protocols.flatMap((holder) =>
    parts
      .all<Extract<tree.Formula, { kind: "state" }>>(["once"], holder)
      .filter((formula) => (formula.protocol ?? holder.name).text === protocol.name.text)
      .map(({ state }) => state),
  );
  return parts.replaced(...[...own, ...inProperties].map(({ span, text }) => [span, names.get(text) ?? text] as const));
}

const stateNames = (parts: Parts, protocol: tree.Protocol) => parts.states(protocol).map(({ name }) => name.text);
const protocols = ({ file }: Parts) => file.protocols;

export const mixableEdits: Record<string, Edit> = {
  "a duration": atOne(
    (parts) => parts.durations(),
    ({ span }, parts, dice) => parts.replaced([span, dice.one(DURATIONS)]),
  ),
  "all durations": (parts, dice) =>
    parts.replaced(...parts.durations().map(({ span }) => [span, dice.one(DURATIONS)] as const)),
  "durations made equal": (parts) => parts.replaced(...parts.durations().map(({ span }) => [span, "7s"] as const)),
  "a state renamed": atOne(protocols, (protocol, parts, dice) =>
    statesRenamed(
      parts,
      protocol,
      new Map([[dice.one(stateNames(parts, protocol)), parts.fresh(dice.one(["Aa", "Zz"]))]]),
    ),
  ),
  "names of states exchanged": atOne(protocols, (protocol, parts, dice) => {
    const names = stateNames(parts, protocol);
    return statesRenamed(parts, protocol, new Map(dice.shuffled(names).map((name, index) => [name, names[index]!])));
  }),
  "a type renamed": atOne(
    (parts) => parts.types(),
    ({ name }, parts) => parts.renamed(new Map([[name.text, parts.fresh("Sort")]])),
  ),
  "an optional field added": atOne(
    (parts) => parts.holders(),
    (holder, parts, dice) => parts.withField(holder, `${parts.fresh("extra")}?: ${dice.one(NEW_TYPES)}`, dice),
  ),
  "an optional field removed": atOne(
    (parts) => parts.holders().filter(({ fields }) => fields.some(({ optional }) => optional)),
    (holder, parts, dice) => {
      const field = dice.one(holder.fields.filter(({ optional }) => optional));
      return parts.withFields(holder, holder.fields.filter((one) => one !== field).map(textOf));
    },
  ),
  "order of fields": atOne(
    (parts) => parts.holders().filter(({ fields }) => fields.length > 1),
    (holder, parts) => parts.withFields(holder, [...holder.fields.slice(1), holder.fields[0]!].map(textOf)),
  ),
};
