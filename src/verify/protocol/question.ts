// A property in the evaluator's terms, with all that the model must keep track of to answer it.
import type { Message, Node, Protocol, State, Transition } from "../../joint/model.js";
import { messagesOf, referentsOf, withCallees } from "../../joint/properties.js";
import { namingsOf } from "../../joint/roles.js";
import { includes, listOf, only, unionOf, type Agents } from "../../joint/run/agents.js";
import type * as tree from "../../syntax/tree.js";
import type { Atom } from "../explicit/graph-model.js";
import type { Recaller } from "../explicit/recall.js";
import { always, and, eventually, implies, knows, not, or, possibly, type Formula } from "../formula.js";
import type { Company } from "./cast.js";
import { uses } from "./formula-shape.js";
import { framesOf } from "./threads.js";
import type { Tracking } from "./tracking.js";
import { outermostNames, type World } from "./world.js";

type Claim = Formula<Atom<World>, Recaller>;
type StateFormula = tree.Formula & { readonly kind: "state" };

interface Watched {
  /** With none, the state is one of the outermost call. */
  readonly protocol: tree.Protocol | undefined;
  readonly name: string;
  readonly once: boolean;
  readonly mark: bigint;
}

const prefixes = { not, always, eventually, possibly };

export class Question implements Tracking {
  readonly formula: Claim;
  readonly viewers: Recaller[] = [];
  viewing: Agents = 0n;
  readonly descent: Tracking["descent"];
  private bits = 0;
  private readonly sendings = new Map<tree.Message, bigint>();
  /** From `offset` on there is a mark for each agent, which is kept if it is one of `agents`. */
  private readonly arrivals = new Map<tree.Message, { readonly offset: bigint; agents: Agents }>();
  /** For a late group that can be named with no members, and so look as it did before. */
  private readonly namings = new Map<string, bigint>();
  private readonly watched: Watched[] = [];

  constructor(
    private readonly protocol: Protocol,
    /** With none, nothing is tracked, and the model is the chart's own runs. */
    formula: tree.Formula | undefined,
    private readonly company: Company,
    /** The groups for which the knowledge of the first member stands for that of each. */
    private readonly represented: readonly string[] = [],
  ) {
    this.formula = formula ? this.translate(formula).claim : and([]);
    if (formula && uses(formula, "eventually")) this.descent = "all";
    else this.descent = formula && !uses(formula, "knows") ? "unsplit" : "none";
  }

  isViewer(agent: number): boolean {
    return this.viewing !== 0n && includes(this.viewing, agent);
  }

  sent(message: Message): bigint {
    return this.sendings.get(message.declaration) ?? 0n;
  }

  named({ event }: Transition): bigint {
    return this.namings.size === 0
      ? 0n
      : unionOf(namingsOf(event).map(({ name }) => this.namings.get(name.text) ?? 0n));
  }

  got(agent: number, message: Message): bigint {
    const arrival = this.arrivals.get(message.declaration);
    return arrival ? (arrival.agents & only(agent)) << arrival.offset : 0n;
  }

  /** The marks of all that these agents can have got. */
  gotBy(agents: Agents): bigint {
    return unionOf(Array.from(this.arrivals.values(), ({ offset }) => agents << offset));
  }

  setBy(transition: Transition): bigint {
    return (
      this.named(transition) |
      unionOf(
        transition.event.acts.map((act) => {
          if (act.kind !== "send") return 0n;
          const arrival = this.arrivals.get(act.message.declaration);
          return this.sent(act.message) | (arrival ? arrival.agents << arrival.offset : 0n);
        }),
      )
    );
  }

  /** For each message, who has got it; and the marks that are about no one agent. */
  divide(marks: bigint): { common: bigint; receivers: Agents[] } {
    const arrivals = [...new Set(this.arrivals.values())];
    return {
      common: marks & ~unionOf(arrivals.map(({ agents, offset }) => agents << offset)),
      receivers: arrivals.map(({ agents, offset }) => (marks >> offset) & agents),
    };
  }

  marksOf(node: Node, outermost: boolean): { once: bigint; now: bigint } {
    const marks = { once: 0n, now: 0n };
    for (const { protocol, name, once, mark } of this.watched)
      if ((protocol ? node.protocol.declaration === protocol : outermost) && isIn(node, name))
        marks[once ? "once" : "now"] |= mark;
    return marks;
  }

  private reserve(count: number): bigint {
    return BigInt((this.bits += count) - count);
  }

  private translate(formula: tree.Formula): { claim: Claim; height: number } {
    const operands = ("left" in formula ? [formula.left, formula.right] : "of" in formula ? [formula.of] : []).map(
      (operand) => this.translate(operand),
    );
    const height = Math.max(0, ...operands.map((one) => one.height)) + Number(formula.kind === "knows");
    const { source, start, end } = formula.span;
    const claim = this.claim(
      formula,
      operands.map((one) => one.claim),
      height,
    );
    return { claim: { ...claim, text: source.text.slice(start, end) }, height };
  }

  private claim(formula: tree.Formula, operands: readonly Claim[], height: number): Claim {
    const [first = and([]), second = first] = operands;
    switch (formula.kind) {
      case "and":
        return and(operands);
      case "or":
        return or(operands);
      case "implies":
        return implies(first, second);
      case "state":
        return this.state(formula);
      case "sent":
        return this.message(formula.message, undefined);
      case "got":
        return this.message(formula.message, formula.role.text);
      case "knows": {
        const role = formula.role.text;
        const all = this.company.pools.get(role) ?? 0n;
        const pool = this.represented.includes(role) ? all & -all : all;
        this.viewing |= pool;
        const isLate = this.company.reserves.has(role);
        const members = listOf(pool).map((agent) => {
          const viewer = { agent, height };
          this.viewers.push(viewer);
          const isCast: Claim = isLate
            ? this.ofLateRole(role, (agents) => includes(agents, agent))
            : { kind: "atom", atom: ({ cast }) => includes(cast.get(role) ?? 0n, agent) };
          return implies(isCast, knows(viewer, first));
        });
        return and(isLate ? [this.ofLateRole(role, () => true), ...members] : members);
      }
      default:
        return prefixes[formula.kind](first);
    }
  }

  /** That it has been sent, or that everyone in the role has got it. */
  private message(word: tree.Word, role: string | undefined): Claim {
    const messages = referentsOf(this.protocol).messages.get(word) ?? [];
    const [first] = messages;
    const isSent = (node: Node): boolean => messagesOf(node).some((one) => messages.includes(one.declaration));
    // What no event sends is not sent beyond a cut either.
    if (!first || !withCallees([this.protocol]).some(({ nodes }) => nodes.some(isSent)))
      return { kind: "atom", atom: ({ cast }) => role !== undefined && cast.get(role) === 0n };
    if (role === undefined) {
      const mark = this.sendings.get(first) ?? 1n << this.reserve(1);
      for (const message of messages) this.sendings.set(message, mark);
      return marked(() => mark);
    }
    const arrival = this.arrivals.get(first) ?? { offset: this.reserve(this.company.names.length), agents: 0n };
    arrival.agents |= this.company.pools.get(role) ?? 0n;
    for (const message of messages) this.arrivals.set(message, arrival);
    if (this.company.reserves.has(role))
      return this.ofLateRole(role, (agents, { marks }) => ((agents << arrival.offset) & ~marks) === 0n);
    return marked(({ cast }) => (cast.get(role) ?? 0n) << arrival.offset);
  }

  /** A claim about the agents that a late role stands for at present. It is false until the role is named. */
  private ofLateRole(role: string, holds: (agents: Agents, world: World) => boolean): Claim {
    const mayBeEmpty = this.protocol.roles.some(({ name, size }) => name === role && size === 0);
    if (mayBeEmpty && !this.namings.has(role)) this.namings.set(role, 1n << this.reserve(1));
    const named = this.namings.get(role) ?? 0n;
    const atom: Atom<World> = (world, certainty) => {
      const agents = outermostNames(world)?.get(role);
      if (agents === undefined) return certainty === "maybe";
      return (agents !== 0n || (world.marks & named) !== 0n) && holds(agents, world);
    };
    return { kind: "atom", atom };
  }

  private state({ protocol: qualifier, state: { text: name }, once }: StateFormula): Claim {
    const protocol = qualifier && referentsOf(this.protocol).protocols.get(qualifier);
    const known = this.watched.find((one) => one.protocol === protocol && one.name === name && one.once === once);
    const mark = known?.mark ?? 1n << this.reserve(1);
    if (!known) this.watched.push({ protocol, name, once, mark });
    if (once) return marked(() => mark);
    const atom: Atom<World> = ({ thread, passing }, certainty) => {
      if (!thread) return certainty === "maybe";
      return (passing & mark) !== 0n || framesOf(thread).some(({ inside }) => (inside & mark) !== 0n);
    };
    return { kind: "atom", atom };
  }
}

/** A mark stays, so past a cut it is sure if it was set, and open if not. */
function marked(marksOf: (world: World) => bigint): Claim {
  return {
    kind: "atom",
    atom: (world, certainty) => (marksOf(world) & ~world.marks) === 0n || (!world.thread && certainty === "maybe"),
  };
}

function isIn(node: Node, name: string): boolean {
  if (node.kind === "final") return node.name === name;
  // A chain that leaves a region is in it until its last event.
  return isWithin(node.state, name) || isWithin(node.region?.state, name);
}

function isWithin(state: State | undefined, name: string): boolean {
  return state !== undefined && (state.name === name || isWithin(state.parent, name));
}
