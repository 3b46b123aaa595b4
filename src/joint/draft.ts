// A protocol while it is being lowered. Nodes point at one another, so they are made first and linked afterwards.
import type { Span } from "../diagnostics/source.js";
import type * as tree from "../syntax/tree.js";
import type { Arrow, ChoiceNode, Event, FinalNode, Node, Protocol, Region, State } from "./model.js";
import type { Scope } from "./scope.js";

export type Writable<T> = { -readonly [Key in keyof T]: T[Key] };

/** Stands in for an arrow until it is linked. One is left only in a protocol with an error. */
export const unlinked: Arrow = {
  get to(): Node {
    throw new Error("Followed an arrow that was never linked.");
  },
  starts: [],
};

const noNames: Node["names"] = new Map();

export class Draft {
  readonly nodes: Writable<Node>[] = [];
  readonly finals: FinalNode[] = [];
  readonly states: State[] = [];
  /** The innermost region around each state that is in one, or is one. */
  regions: ReadonlyMap<State | undefined, Region> = new Map();
  readonly interrupts = new Map<Region, ChoiceNode>();
  readonly protocol: Writable<Protocol>;
  /** Every event as written, even one that no node offers. */
  readonly events: Event[] = [];
  /** The states and finals by name. */
  readonly targets = new Map<string, State | FinalNode>();
  /** The roles that the text mentions. */
  readonly mentioned = new Set<string>();
  /** False once an error has left a hole in the graph, so that its paths mean nothing. */
  whole = true;

  constructor(
    readonly declaration: tree.Protocol,
    readonly scope: Scope,
  ) {
    this.protocol = {
      name: declaration.name.text,
      declaration,
      startable: declaration.kind === "protocol",
      roles: declaration.roles.map((role) => {
        return { name: role.name.text, declaration: role, service: role.service, late: role.late, size: role.size };
      }),
      entry: unlinked,
      nodes: this.nodes,
      finals: this.finals,
      states: this.states,
      interrupts: this.interrupts,
    };
  }

  /** What every kind of node has, for the node that is added next. */
  place(span: Span, state: State | undefined, named: boolean, owner?: Node["owner"]) {
    return {
      protocol: this.protocol,
      index: this.nodes.length,
      span,
      state,
      region: this.regions.get(state),
      named,
      owner,
      names: noNames,
    };
  }

  add<Added extends Node>(node: Added): Writable<Added> {
    this.nodes.push(node);
    return node;
  }

  event({ span, sender, anyOf, acts }: tree.Event): Event {
    const event: Event = { span, sender, anyOf, acts: acts.flatMap((act) => this.act(act)) };
    this.events.push(event);
    return event;
  }

  private sized(pick: tree.Pick): tree.Pick {
    if (pick.from) return pick;
    return { ...pick, size: this.protocol.roles.find(({ name, late }) => late && name === pick.name.text)?.size };
  }

  private act(act: tree.Act): Event["acts"] {
    const { span } = act;
    if (act.kind === "decides") return [{ kind: "decides", span, word: act.word.text }];
    if (act.kind === "picks") return [{ kind: "pick", span, pick: this.sized(act.pick), addressed: false }];
    const message = this.scope.messages.use(act.message) ?? {
      name: act.message.text,
      declaration: { name: act.message, stream: false, fields: [], doc: undefined, span },
      scope: undefined,
      stream: false,
      fields: [],
    };
    if (act.to.kind !== "pick") return [{ kind: "send", span, message, to: act.to }];
    const { name } = act.to;
    return [
      { kind: "pick", span: act.to.span, pick: this.sized(act.to), addressed: true },
      { kind: "send", span, message, to: { kind: "name", name, span: name.span } },
    ];
  }
}
