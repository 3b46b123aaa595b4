// Groups are judged for all sizes at once by following one arbitrary agent and the names that it belongs to.
import { LimitError } from "../diagnostics/limit-error.js";
import { bindersOf, toInterrupts } from "../joint/graph.js";
import type { AgentSet, EachNode, Joint, Node, Notice, Protocol, Role, Transition } from "../joint/model.js";
import { lateRolesOf } from "../joint/roles.js";
import { contains } from "../joint/sets.js";
import { liveNames, namesOf, type KeptNames } from "../joint/liveness.js";
import { dependsOnCounts, mayBeEnabled } from "./guards.js";
import type { Reachability } from "./reachability.js";

/** The most combinations of names that agents may have at one node. */
const MAX_SEATS = 1024;

/** Among the names of an agent that `new` has yet to name. No specification can spell it. */
export const NOT_YET_NAMED = " new";

/**
 * The role and the live bound names that an agent belongs to. Equal seats of a protocol are one object. A late role is
 * among the `names` only as a bound name: from the `new` that names the agent until the next.
 */
export interface Seat {
  readonly role: string;
  readonly names: ReadonlySet<string>;
  readonly key: string;
}

/** One way that an event can go for an agent: each binder chooses it or does not. */
export interface Fork {
  readonly sends: boolean;
  /** The indices of the acts that reach it. */
  readonly receives: readonly number[];
  /** The transition's notices that reach it. */
  readonly notices: readonly Notice[];
  readonly before: Seat;
  /** Its names when each act is read. */
  readonly at: readonly ReadonlySet<string>[];
  readonly after: Seat;
}

interface Table {
  readonly live: readonly ReadonlySet<string>[];
  readonly interned: Map<string, Seat>;
  readonly at: Map<Node, Seat[]>;
  readonly late: ReadonlySet<string>;
}

export class Seats {
  private readonly tables = new Map<Protocol, Table>();

  /** In the `guarded` protocols, an agent takes no transition whose guard or pick its own seat rules out. */
  constructor(
    joint: Pick<Joint, "protocols">,
    reachability: Reachability,
    private readonly guarded: ReadonlySet<Protocol>,
    private readonly kept?: KeptNames,
  ) {
    for (const protocol of joint.protocols) this.explore(protocol, reachability);
  }

  /** Every seat that an agent can have at the node. In an `each` these are the hub's and the member's. */
  at(node: Node): readonly Seat[] {
    return this.table(node.protocol).at.get(node) ?? [];
  }

  /** The seat in which an agent of the role begins. */
  first({ entry }: Protocol, { name, late }: Role): Seat {
    return this.seat(entry.to, name, late ? [NOT_YET_NAMED] : []);
  }

  /** The seat at `node` of an agent that has `role` and belongs to `names`. */
  private seat(node: Node, role: string, names: Iterable<string>): Seat {
    const { live, interned, late } = this.table(node.protocol);
    const kept = [...names].filter((name) => live[node.index]?.has(name) || name === NOT_YET_NAMED).sort();
    const key = [role, ...kept].join(" ");
    let seat = interned.get(key);
    if (!seat) interned.set(key, (seat = { role, names: new Set(late.has(role) ? kept : [role, ...kept]), key }));
    return seat;
  }

  /** The seat at `node` of an agent whose names have not changed on the way. At a region's interrupts it has lost those bound inside. */
  carry(node: Node, seat: Seat): Seat {
    return seat.key === seat.role ? seat : this.seat(node, seat.role, seat.names);
  }

  /** The seat inside an `each`, of its hub or of a member. */
  inside(node: EachNode, seat: Seat): Seat {
    const names = withName(seat.names, node.member, !seat.names.has(node.hub));
    return this.seat(node.dialogue.to, seat.role, names);
  }

  /** The seat after an `each`, of an agent that joins the group `into` or none. */
  past(node: EachNode, seat: Seat, into?: string): Seat {
    const names = [...seat.names].filter((name) => name !== node.member && !node.intos.includes(name));
    return this.seat(node.next.to, seat.role, into === undefined ? names : [...names, into]);
  }

  /** Whether another agent may take the transition while one has this seat. */
  allows(transition: Transition, { names }: Seat): boolean {
    const { from } = transition;
    // In a dialogue, only its two agents have a seat.
    if (!this.guarded.has(from.protocol) || from.owner || !dependsOnCounts(transition)) return true;
    const seats = this.at(from).map((seat) => seat.names);
    return mayBeEnabled(transition, names, seats);
  }

  forks(transition: Transition, seat: Seat): readonly Fork[] {
    const { event, from, to, notices } = transition;
    const sender = event.sender.text;
    let ways: Way[] = [];
    const begin = (sends: boolean, names: ReadonlySet<string>): number =>
      ways.push({ sends, names, receives: [], at: [] });
    if (event.anyOf) {
      const eligible = contains(event.anyOf, seat.names);
      if (eligible) begin(true, withName(seat.names, sender, true));
      if (!eligible || this.hasRival(from, seat, event.anyOf)) begin(false, withName(seat.names, sender, false));
    } else begin(seat.names.has(sender), seat.names);
    // A sender tests its guards as it runs, so it keeps every move.
    if (ways.some(({ sends }) => !sends) && !this.allows(transition, seat)) ways = ways.filter(({ sends }) => sends);

    event.acts.forEach((act, index) => {
      for (const way of ways) way.at.push(way.names);
      if (act.kind === "send") {
        for (const way of ways) if (!way.sends && contains(act.to, way.names)) way.receives.push(index);
      } else if (act.kind === "pick") {
        const { name, size, from: pool } = act.pick;
        // No pick draws on a name that `new` has bound earlier in its event.
        const rebound = bindersOf(event).flatMap((binder) => (binder.from ? binder.word.text : []));
        const optional =
          !pool ||
          size === 0 ||
          namesOf(pool).some((used) => rebound.includes(used)) ||
          this.hasRival(from, seat, pool, event.anyOf ? undefined : sender);
        ways = ways.flatMap((way) => {
          const isUnnamed = seat.role === name.text && way.names.has(NOT_YET_NAMED);
          const eligible = pool ? !way.sends && contains(pool, way.names) : isUnnamed;
          return (eligible ? (optional ? [true, false] : [true]) : [false]).map((chosen) => ({
            sends: way.sends,
            names: withName(chosen ? withName(way.names, NOT_YET_NAMED, false) : way.names, name.text, chosen),
            receives: [...way.receives],
            at: [...way.at],
          }));
        });
        if (ways.length > MAX_SEATS) throw tooMany(from);
      }
    });
    return ways.map(({ sends, receives, at, names }) => ({
      sends,
      receives,
      notices: notices.length === 0 ? notices : notices.filter((notice) => !sends && names.has(notice.to)),
      before: seat,
      at,
      after: names === seat.names ? this.carry(to, seat) : this.seat(to, seat.role, names),
    }));
  }

  /** Whether the set can hold an agent other than the one in `seat` and other than `except`. */
  private hasRival(node: Node, seat: Seat, set: AgentSet, except?: string): boolean {
    const own = [...seat.names].filter((name) => node.names.get(name) === "one");
    if (except !== undefined) own.push(except);
    return this.at(node).some(({ names }) => contains(set, names) && !own.some((name) => names.has(name)));
  }

  private table(protocol: Protocol): Table {
    let table = this.tables.get(protocol);
    if (table) return table;
    const late = new Set(lateRolesOf(protocol).map(({ name }) => name));
    this.tables.set(
      protocol,
      (table = { live: liveNames(protocol, this.kept), interned: new Map(), at: new Map(), late }),
    );
    return table;
  }

  private explore(protocol: Protocol, reachability: Reachability): void {
    const { at, live, late } = this.table(protocol);
    const roles = protocol.roles.map((role) => this.first(protocol, role));
    if (!this.guarded.has(protocol) && late.size === 0 && live.every((names) => names.size === 0)) {
      for (const node of protocol.nodes) if (reachability.reached.has(node)) at.set(node, roles);
      return;
    }
    // A node is visited again whenever it gains a seat, since that seat can be a rival of the others.
    const work = new Set<Node>();
    const add = (node: Node, seat: Seat): void => {
      const seats = at.get(node) ?? [];
      if (seats.includes(seat) || !reachability.reached.has(node)) return;
      if (seats.push(seat) > MAX_SEATS) throw tooMany(node);
      at.set(node, seats);
      work.add(node);
    };
    for (const seat of roles) add(protocol.entry.to, seat);
    for (const node of work) {
      work.delete(node);
      const arrows = reachability.arrows(node);
      const interrupts = toInterrupts(node)?.to;
      for (const seat of this.at(node).slice()) {
        if (interrupts) add(interrupts, this.carry(interrupts, seat));
        if (node.kind === "choice") {
          for (const transition of node.transitions)
            for (const { after } of this.forks(transition, seat)) add(transition.to, after);
        } else if (node.kind === "each") {
          const hub = seat.names.has(node.hub);
          const member = !hub && contains(node.group, seat.names);
          if (hub || member) add(node.dialogue.to, this.inside(node, seat));
          if (!member || node.within !== undefined) add(node.next.to, this.past(node, seat));
        } else if (node.kind === "end") {
          const { owner } = node;
          if (owner.kind === "each" && !seat.names.has(owner.hub))
            add(owner.next.to, this.past(owner, seat, node.outcome));
        } else {
          if (node.kind === "parallel") for (const branch of node.branches) add(branch, this.carry(branch, seat));
          for (const { to } of arrows) add(to, this.carry(to, seat));
        }
      }
    }
  }
}

interface Way {
  readonly sends: boolean;
  readonly names: ReadonlySet<string>;
  readonly receives: number[];
  readonly at: ReadonlySet<string>[];
}

function withName(names: ReadonlySet<string>, name: string, member: boolean): ReadonlySet<string> {
  if (names.has(name) === member) return names;
  const changed = new Set(names);
  if (member) changed.add(name);
  else changed.delete(name);
  return changed;
}

function tooMany(node: Node): LimitError {
  return new LimitError(
    node.span,
    `Here an agent can belong to more than ${MAX_SEATS} combinations of the names that are still in use.`,
    "Keep fewer picked and `into` groups in use at once, or move some of the steps into a subprotocol.",
  );
}
