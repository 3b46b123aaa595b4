// The handlers that choose moves, and what each is given.
import type { Transition } from "../joint/model.js";
import { printEvent, printTransition } from "../joint/print.js";
import { memberKey } from "../machine/keys.js";
import type * as machine from "../machine/machine.js";
import { offersPass } from "../machine/step.js";
import type { Machines } from "../projection/machines.js";
import type { View } from "../projection/view.js";
import { certainlyEnabled } from "../reachability/sizes.js";
import type { EarlyEndings } from "./early-endings.js";
import type { History } from "./history.js";
import type { PayloadTypes } from "./payload-types.js";
import { bracket, docComment, fits, generic, indent, key, objectType, quote, union } from "./text.js";
import { viewsOf, type Variants } from "./variants.js";

export interface TypeContext {
  readonly machines: Machines;
  readonly payloads: PayloadTypes;
  readonly seen: History;
  readonly heard: History;
  readonly early: EarlyEndings;
}

export interface Member {
  readonly name: string;
  readonly type: string;
  readonly optional?: boolean;
  readonly doc?: string;
}

/** A move, with the transitions that it stands for. */
interface Offered {
  readonly move: machine.Move;
  readonly transition: Transition;
  readonly certain: boolean;
}

interface Gathered {
  /** By all that the prompt's type holds but its last message. */
  readonly prompts: Map<string, { rest: string[]; passable: boolean; views: View[] }>;
  readonly moves: Set<string>;
  readonly docs: Set<string>;
}

export function promptMembers(variants: Variants, groups: string | undefined, context: TypeContext): Member[] {
  const { machines, payloads, seen } = context;
  const handlers = new Map<string, Gathered>();
  for (const view of viewsOf(variants, machines)) {
    const written = machines.of(view.module).views[machines.nameOf(view)];
    if (view.action?.kind !== "send" || !written?.moves) continue;
    const offered = view.action.moves.flatMap(({ transition, steps }, index): Offered[] => {
      const move = written.moves?.[index];
      const certain =
        !transition.trigger && steps.every((step) => step.transition && certainlyEnabled(step.transition));
      return move ? [{ move, transition, certain }] : [];
    });
    const free = offered.filter(({ move }) => !move.forced);
    for (const asked of [free, ...offered.filter(({ move }) => move.forced).map((one) => [one])]) {
      const [first] = asked;
      const name = first?.move.handler;
      if (!first || name === undefined) continue;
      const handler: Gathered = handlers.get(name) ?? { prompts: new Map(), moves: new Set(), docs: new Set() };
      handlers.set(name, handler);
      const passable = !first.move.forced && offersPass(written);
      const rest = [sendType(asked, payloads), namesType(written), ...(groups ? [groups] : [])];
      const id = `${rest.join()}${passable}`;
      if (!handler.prompts.get(id)?.views.push(view)) handler.prompts.set(id, { rest, passable, views: [view] });
      for (const { move } of asked) handler.moves.add(quote(move.name));
      const doc = docOf(first);
      if (doc) handler.docs.add(doc);
    }
  }
  return [...handlers].map(([name, { prompts, moves, docs }]) => {
    const given = [...prompts.values()].map(({ rest, passable, views: where }) => {
      const last = payloads.seen(new Set(where.flatMap((view) => [...seen.at(view)])));
      return generic("psc.Prompt", ["NoInfer<Data>", last, ...rest]) + (passable ? " & psc.Passable" : "");
    });
    return {
      name,
      type: generic("psc.Handler", [union(given), union(moves)], name.length + 12),
      doc: [...docs].join("\n"),
    };
  });
}

function docOf({ move, transition }: Offered): string | undefined {
  const { from, declaration } = transition;
  if (from.interrupts && !move.forced) {
    const purpose = `Chooses an interrupt of \`${from.state?.name}\`, or passes. It is asked once for each entry.`;
    return [from.state?.declaration.doc ?? [], purpose].flat().join("\n");
  }
  return from.named && !move.forced
    ? from.state?.declaration.doc
    : (declaration?.doc ?? `\`${printTransition(transition)}\``);
}

function namesType({ knows = [] }: machine.View): string {
  return objectType(knows.map(({ name, group }) => `readonly ${key(memberKey(name))}: ${agentsType(group)}`));
}

export function agentsType(group: boolean | undefined): string {
  return group ? "readonly string[]" : "string";
}

function sendType(asked: readonly Offered[], payloads: PayloadTypes): string {
  const byName = new Map<string, Offered>();
  for (const offered of asked) if (!byName.get(offered.move.name)?.certain) byName.set(offered.move.name, offered);
  return objectType(
    [...byName].map(([name, offered]) => {
      const { event, declaration, trigger } = offered.transition;
      // A handler is asked only when one of its moves is enabled.
      const optional = !offered.certain && byName.size > 1;
      const messages = event.acts.flatMap((act) => (act.kind === "send" ? (act.message.declaration.doc ?? []) : []));
      const written = `\`${optional && trigger ? printTransition(offered.transition) : printEvent(event)}\``;
      const doc = [written, ...(declaration?.doc ? [declaration.doc] : messages)].join("\n");
      return `${docComment(doc)}readonly ${key(name)}${optional ? "?" : ""}: ${methodType(offered, payloads)}`;
    }),
  );
}

export function parametersOf(move: machine.Move, { event }: Transition, payloads: PayloadTypes): string[] {
  const taken = (move.takes ?? []).flatMap((index) => event.acts[index] ?? []);
  const sends = taken.filter(({ kind }) => kind === "send").length;
  const required = taken.findLastIndex(
    (act) => act.kind !== "send" || act.message.fields.some(({ optional }) => !optional),
  );
  const counts = { send: 0, pick: 0 };
  return taken.flatMap((act, index) => {
    if (act.kind === "pick")
      return `${numbered("picked", ++counts.pick, taken.length - sends)}: ${agentsType(act.pick.size !== undefined)}`;
    if (act.kind !== "send") return [];
    return `${numbered("payload", ++counts.send, sends)}${index > required ? "?" : ""}: ${payloads.of(act.message)}`;
  });
}

function methodType({ move, transition }: Offered, payloads: PayloadTypes): string {
  const taken = (move.takes ?? []).flatMap((index) => transition.event.acts[index] ?? []);
  const parameters = parametersOf(move, transition, payloads);
  const method = `${bracket("(", parameters, ",", ")", 2 * move.name.length + 34)} => psc.Choice<${quote(move.name)}>`;
  const picks = new Set(
    taken.flatMap((act) => (act.kind === "pick" && act.pick.from ? [memberKey(act.pick.name.text)] : [])),
  );
  if (picks.size === 0) return method;
  const picking = `psc.Picking<${objectType([...picks].map((name) => `readonly ${key(name)}: readonly string[]`))}>`;
  const flat = `(${method}) & ${picking}`;
  return fits(flat, move.name.length + 18) ? flat : `(${method}) &\n${indent(picking)}`;
}

function numbered(word: string, index: number, count: number): string {
  return count > 1 ? `${word}${index}` : word;
}
