// Of which regions an agent is a member after a step, and which mark it sees on the way.
import { withCallers } from "../joint/graph.js";
import type { Arrow, Node, Protocol } from "../joint/model.js";
import { crossing, regionsOf } from "../joint/regions.js";
import { mark } from "../machine/label.js";
import type { Seat } from "../reachability/seats.js";
import { keeps } from "./own-regions.js";
import type { Parties } from "./parties.js";
import { ALL_OR_NONE, Part, type Position, type Step } from "./position.js";

/** One way for the agent to arrive where a step leads. */
export interface Arrival {
  /** As a position's. After a return with a mark, this is what it is until the mark has come. */
  readonly joined: number;
  readonly mark?: string | undefined;
  /** As a step's. */
  readonly parts?: number | undefined;
  /** As a position's. */
  readonly inLast?: boolean | undefined;
}

export const OUTSIDE: readonly Arrival[] = [{ joined: 0 }];

type Way = Pick<Step, "kind" | "from" | "arrow" | "transition" | "via" | "interrupt">;

export class Membership {
  /** The protocols in which a mark can be all that an agent sees. */
  private readonly beginInRegions: ReadonlySet<Protocol>;
  /** The protocols whose last event can be that of a call which begins or ends a region. */
  private readonly endAtBorders = new Set<Protocol>();

  constructor(
    protocols: readonly Protocol[],
    private readonly parties: Parties,
  ) {
    this.beginInRegions = withCallers(protocols, ({ entry }) => entry.to.region !== undefined);
    for (const node of protocols.flatMap(({ nodes }) => nodes))
      if (node.kind === "call" && [...node.exits.values()].some((exit) => crosses(node, exit)))
        this.endAtBorders.add(node.callee);
    for (const { nodes } of this.endAtBorders)
      for (const node of nodes)
        if (node.kind === "call" && [...node.exits.values()].some(({ to }) => to.kind === "final"))
          this.endAtBorders.add(node.callee);
  }

  /** A subprotocol that nobody calls is given the benefit of the doubt. */
  atEntry(node: Node, seat: Seat): number {
    const bits = this.parties.atEntry(node, seat);
    if (!node.region || keeps(seat, node.region) || (bits & ~Part.last) === 0) return this.ofAll(node);
    return bits & Part.last ? ALL_OR_NONE : 0;
  }

  ofAll(node: Node): number {
    return regionsOf(node).length;
  }

  /** `seat` is the agent's after the step. */
  arrivals(way: Way, seat: Seat): readonly Arrival[] {
    const { kind, from, arrow, via } = way;
    if (!from.node.region && !arrow.to.region && !this.recordsInLast(arrow.to, seat)) return OUTSIDE;
    const all = this.ofAll(from.node);
    const before = from.joined === ALL_OR_NONE ? [0, all] : [from.leads ? all : from.joined];
    const involved = kind === "sends" || kind === "receives";
    const arrivals = via
      ? this.returns(way, via, before, seat)
      : before.map((joined) => this.arrival(way, joined, involved, seat));
    const distinct = new Map<string, Arrival>();
    for (const arrival of arrivals) {
      const key = `${arrival.joined}${arrival.mark}${arrival.inLast}`;
      const known = distinct.get(key);
      distinct.set(key, known?.parts ? { ...arrival, parts: known.parts | (arrival.parts ?? 0) } : arrival);
    }
    return [...distinct.values()];
  }

  private returns(way: Way, via: Position, before: readonly number[], seat: Seat): Arrival[] {
    const either = this.parties.atFinal(via.node, via.seat);
    const bits = via.inLast === undefined ? either : either & (via.inLast ? Part.last : ~Part.last);
    const absent = (joined: number, parts: number): Arrival => {
      const arrival = this.arrival(way, joined, false, seat);
      return { ...arrival, joined: arrival.mark === undefined ? arrival.joined : joined, parts };
    };
    const all = this.ofAll(way.from.node);
    // An agent can see a mark of a call without being in any of its events, but only if it was in the event before
    // the call, which has made it a member of all the regions around.
    const inNoEvent = (joined: number): Arrival =>
      absent(
        joined,
        joined === all && this.beginInRegions.has(via.module.protocol) ? Part.none | Part.earlier : Part.none,
      );
    return [
      ...(bits & Part.last ? [{ ...this.arrival(way, 0, true, seat), parts: Part.last }] : []),
      ...(bits & Part.earlier ? [absent(all, Part.earlier)] : []),
      ...(bits & Part.none ? before.map(inNoEvent) : []),
    ];
  }

  private arrival(
    { kind, from, arrow, transition, interrupt }: Way,
    joined: number,
    involved: boolean,
    seat: Seat,
  ): Arrival {
    const { region } = arrow.to;
    const all = this.ofAll(arrow.to);
    const staying = all - crossing(transition?.from ?? from.node, arrow).enters.length;
    const ended = regionsOf(from.node)
      .slice(staying, joined)
      .flatMap((left) => (kind === "sends" || keeps(from.seat, left) ? [] : [left.number]));
    return {
      joined: involved || (region && keeps(seat, region)) ? all : Math.min(joined, staying),
      mark: ended.length > 0 && kind !== "join" ? mark(from.module.protocolName, ended, !!interrupt) : undefined,
      inLast: this.recordsInLast(arrow.to, seat) ? involved : undefined,
    };
  }

  /** Whether it is a final that the agent can reach both as a party to the last event and not, and that matters. */
  private recordsInLast(node: Node, seat: Seat): boolean {
    const bits = node.kind === "final" && this.endAtBorders.has(node.protocol) ? this.parties.atFinal(node, seat) : 0;
    return (bits & Part.last) !== 0 && bits !== Part.last;
  }
}

function crosses(from: Node, arrow: Arrow): boolean {
  const { leaves, enters } = crossing(from, arrow);
  return leaves.length + enters.length > 0;
}
