// The observers of one role, and its `into` groups.
import type { Message } from "../joint/model.js";
import { memberKey } from "../machine/keys.js";
import type { Module } from "../projection/position.js";
import type { Member, TypeContext } from "./prompt-types.js";
import { docComment, generic, key, objectType, quote, union } from "./text.js";
import { viewsOf, type Variants } from "./variants.js";

interface Acts {
  readonly on: Set<Message>;
  readonly sent: Set<Message>;
  readonly decided: Set<string>;
  readonly picked: Set<string>;
}

/** All that an agent can receive or do in these modules. */
export function actsOf(modules: readonly Module[]): Acts {
  const [on, sent] = [new Set<Message>(), new Set<Message>()];
  const [decided, picked] = [new Set<string>(), new Set<string>()];
  for (const { kind, transition, fork } of modules
    .flatMap(({ positions }) => positions)
    .flatMap(({ steps }) => steps)) {
    for (const [index, act] of transition?.event.acts.entries() ?? []) {
      if (act.kind === "send" && fork?.receives.includes(index)) on.add(act.message);
      if (kind !== "sends") continue;
      if (act.kind === "send") sent.add(act.message);
      else if (act.kind === "pick") picked.add(act.pick.name.text);
      else decided.add(act.word);
    }
  }
  return { on, sent, decided, picked };
}

export function observerMembers(variants: Variants, { machines, payloads, early }: TypeContext): Member[] {
  const { on, sent, decided, picked } = actsOf(variants);
  const observer = (name: string, detail: string, doc?: string): string =>
    `${docComment(doc)}readonly ${key(memberKey(name))}?: ${generic("psc.Observer", ["NoInfer<Data>", detail], name.length + 16)}`;
  const ofMessages = (messages: Set<Message>, detail: string): string[] =>
    [...messages].map((message) =>
      observer(message.name, `${detail}<${payloads.of(message)}>`, message.declaration.doc),
    );
  const tables = {
    on: ofMessages(on, "psc.Received"),
    sent: ofMessages(sent, "psc.Sent"),
    decided: [...decided].map((word) => observer(word, "unknown")),
    picked: [...picked].map((name) => observer(name, "psc.Picked")),
  };
  const members = Object.entries(tables).flatMap(([name, table]) =>
    table.length > 0 ? [{ name, optional: true, type: objectType(table) }] : [],
  );

  const endingsOf = new Map<string, Set<string>>();
  for (const { module, callee } of variants.flatMap((variant) => machines.framesOf(variant))) {
    const endings = [...machines.projection.automaton(callee).endings, ...early.ofReturn(module, callee)];
    endingsOf.set(callee.name, new Set([...(endingsOf.get(callee.name) ?? []), ...endings]));
  }
  const returns = [...endingsOf].flatMap(([callee, endings]) =>
    endings.size > 0 ? [generic("psc.Returned", [quote(callee), union([...endings].sort().map(quote))])] : [],
  );
  if (returns.length > 0)
    members.push({
      name: "returned",
      optional: true,
      type: generic("psc.Observer", ["NoInfer<Data>", union(returns)]),
    });
  return members;
}

/** Each member comes with whatever can be the last message that the hub gets from it. */
export function groupMembers(variants: Variants, { machines, payloads, heard }: TypeContext): Member[] {
  const groups = new Map<string, Set<Message | undefined>>();
  const views = viewsOf(variants, machines);
  for (const { action, kernel } of views) {
    const node = kernel[0]?.position.node;
    if (action?.kind === "each" && node?.kind === "each") for (const into of node.intos) groups.set(into, new Set());
  }
  for (const view of views) {
    const owner = view.kernel[0]?.position.node.owner;
    if (view.action?.kind !== "end" || owner?.kind !== "each") continue;
    for (const message of heard.at(view)) groups.get(view.action.outcome ?? "")?.add(message);
  }
  return [...groups].map(([name, lasts]) => ({
    name: memberKey(name),
    type: `readonly ${generic("psc.Member", [payloads.seen(lasts)])}[]`,
  }));
}
