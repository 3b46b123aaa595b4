// Every word of a file that declares or uses a name. It reads only the tree, so it works in a broken file too.
import { wordsOf } from "../joint/sets.js";
import type * as tree from "../syntax/tree.js";

export type Space = "type" | "message" | "protocol" | "state" | "agent";

export interface Mention {
  readonly word: tree.Word;
  readonly space: Space;
  /** The protocol in which it is written. */
  readonly within: tree.Protocol | undefined;
  /** For a state of another protocol, the name of that one. */
  readonly of?: tree.Word | undefined;
  /** What it declares. A name that an event or an `each` binds is declared by the word itself. */
  readonly declares?: Declaration | undefined;
}

export type Declaration =
  tree.TypeDeclaration | tree.Message | tree.Protocol | tree.Role | tree.State | tree.Final | tree.Word;

export function mentionsIn(file: tree.File): Mention[] {
  const collector = new Collector();
  collector.payloads(file);
  for (const protocol of file.protocols) collector.protocol(protocol);
  return collector.mentions;
}

class Collector {
  readonly mentions: Mention[] = [];
  private within: tree.Protocol | undefined;

  payloads({ types, messages }: tree.File | tree.Protocol): void {
    for (const declaration of types) {
      this.add("type", declaration.name, declaration);
      this.type(declaration.type);
    }
    for (const declaration of messages) {
      this.add("message", declaration.name, declaration);
      for (const { type } of declaration.fields) this.type(type);
    }
  }

  protocol(protocol: tree.Protocol): void {
    this.within = undefined;
    this.add("protocol", protocol.name, protocol);
    this.within = protocol;
    for (const role of protocol.roles) this.add("agent", role.name, role);
    this.payloads(protocol);
    for (const state of protocol.states) this.state(state);
    for (const final of protocol.finals) this.add("state", final.name, final);
    for (const { formula } of protocol.properties) this.formula(formula);
  }

  private add(space: Space, word: tree.Word | undefined, declares?: Declaration, of?: tree.Word): void {
    if (word) this.mentions.push({ word, space, within: this.within, declares, of });
  }

  private type(type: tree.Type): void {
    if (type.kind === "named") this.add("type", type.name);
    else if (type.kind === "list" || type.kind === "map") this.type(type.of);
    else if (type.kind === "union") for (const member of type.members) this.type(member);
    else if (type.kind === "record") for (const field of type.fields) this.type(field.type);
  }

  private set(set: tree.AgentSet | undefined): void {
    for (const word of set ? wordsOf(set) : []) this.add("agent", word);
  }

  private state(state: tree.State): void {
    const { name, among, keeper, body } = state;
    this.add("state", name, state);
    this.set(among);
    this.add("agent", keeper);
    if (body.kind === "each") return this.each(body);
    if (body.kind === "call") return this.call(body);
    for (const child of body.states) this.state(child);
    for (const { trigger, events, target } of [...body.transitions, ...body.interrupts]) {
      if (trigger?.kind === "failed") this.set(trigger.agents);
      for (const { left, right } of trigger?.kind === "when" ? trigger.tests : [])
        for (const { of } of [left, right]) this.set(of);
      for (const event of events) this.event(event);
      this.add("state", target);
    }
  }

  private call({ invokes, continuations = [] }: tree.Call): void {
    for (const invoke of invokes) this.invoke(invoke);
    for (const { ending, target } of continuations) {
      (ending.kind === "tuple" ? ending.of : [ending]).forEach((part, index) => {
        if (part.kind === "final") this.add("state", part.name, undefined, invokes[index]?.protocol);
      });
      this.add("state", target);
    }
  }

  private each({ member, group, hub, dialogue, target }: tree.Each): void {
    this.add("agent", member, member);
    this.set(group);
    this.add("agent", hub);
    this.add("state", target);
    if (dialogue.kind === "call") {
      this.invoke(dialogue.invoke);
      for (const { final, into } of dialogue.sorts) {
        this.add("state", final, undefined, dialogue.invoke.protocol);
        this.add("agent", into, into);
      }
      return;
    }
    if (dialogue.opening) this.event(dialogue.opening);
    for (const { event, into } of dialogue.branches) {
      this.event(event);
      this.add("agent", into, into);
    }
  }

  private invoke(invoke: tree.Invoke): void {
    this.add("protocol", invoke.protocol);
    for (const argument of invoke.arguments) this.set(argument);
  }

  private event({ sender, anyOf, acts }: tree.Event): void {
    this.add("agent", sender, anyOf && sender);
    this.set(anyOf);
    for (const act of acts) {
      if (act.kind === "decides") continue;
      if (act.kind === "send") this.add("message", act.message);
      const agents = act.kind === "send" ? act.to : act.pick;
      // `new` uses the name of a role.
      if (agents.kind === "pick") this.add("agent", agents.name, agents.from && agents.name);
      this.set(agents.kind === "pick" ? agents.from : agents);
    }
  }

  private formula(formula: tree.Formula): void {
    if ("left" in formula) for (const side of [formula.left, formula.right]) this.formula(side);
    if ("of" in formula) this.formula(formula.of);
    if ("role" in formula) this.add("agent", formula.role);
    if ("message" in formula) this.add("message", formula.message);
    if (formula.kind !== "state") return;
    this.add("protocol", formula.protocol);
    this.add("state", formula.state, undefined, formula.protocol);
  }
}
