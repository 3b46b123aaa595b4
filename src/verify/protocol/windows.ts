// How wide a window it takes to try a property. A loop of streamed events can fill any window, so there is no widest.
import type { Protocol, Transition } from "../../joint/model.js";
import { withCallees } from "../../joint/properties.js";
import { listOf } from "../../joint/run/agents.js";
import { MAX_WINDOW } from "../../machine/window.js";
import type { Projection } from "../../projection/projection.js";
import { components } from "../../reachability/components.js";
import type { Formula } from "../../syntax/tree.js";
import type { Frame } from "./frames.js";
import { partsOf } from "./formula-shape.js";
import type { Tracking } from "./tracking.js";

/** Whether its sender can go on without waiting, if it has recipients and keeps the floor. */
export function isStreamed({ event, notices }: Transition): boolean {
  const sends = event.acts.filter((act) => act.kind === "send");
  return notices.length === 0 && sends.length === 1 && sends.every(({ message }) => message.stream);
}

/** The streamed events that can follow one another, each with the marks that it sets. */
export class Chains<Point> {
  private readonly edges = new Map<Point, Map<Point, Set<bigint>>>();

  add(from: Point, to: Point, marks: bigint): void {
    const targets = this.edges.get(from) ?? new Map<Point, Set<bigint>>();
    this.edges.set(from, targets.set(to, (targets.get(to) ?? new Set<bigint>()).add(marks)));
  }

  /**
   * The most events in a chain, with the one that ends it, if loops are gone round only for what the formula can
   * notice: to set each mark, to come to where each of its operators is asked, and once more for each `knows`.
   * Each of those may take the long way round, since the formula can rule out any shorter one.
   */
  longest(formula: Formula): number {
    const kinds = partsOf(formula).map((part) => part.formula.kind);
    const count = (...wanted: Formula["kind"][]): number => kinds.filter((kind) => wanted.includes(kind)).length;
    // A run that avoids a goal may have to move on before each arrival.
    const arrivals = kinds.includes("eventually") ? count("got") : 0;
    const stops = count("always", "eventually", "possibly", "knows") + arrivals;
    const lengths = new Map<Point, number>();
    let longest = 0;
    for (const { members, cyclic } of components(this.edges.keys(), (point) => this.after(point))) {
      const marks = this.marksWithin(new Set(members));
      const own = cyclic ? 1 + marks + count("knows") + (marks + stops) * (members.length - 1) : 1;
      const rest = members.flatMap((point) => this.after(point)).map((point) => lengths.get(point) ?? 0);
      const length = own + rest.reduce((a, b) => Math.max(a, b), 0);
      for (const point of members) lengths.set(point, length);
      longest = Math.max(longest, length);
    }
    return Math.min(longest, MAX_WINDOW);
  }

  private after(point: Point): Point[] {
    return [...(this.edges.get(point)?.keys() ?? [])];
  }

  private marksWithin(inside: ReadonlySet<Point>): number {
    const edges = [...inside].flatMap((point) => [...(this.edges.get(point) ?? [])]);
    return new Set(edges.flatMap(([to, marks]) => (inside.has(to) ? [...marks].filter(Boolean) : []))).size;
  }
}

/** Names a frame as a point of a chain. It leaves out which member is which, as the model may. */
export class Points {
  private readonly protocols = new Map<Protocol, number>();

  of({ node: { protocol, index }, names, caller }: Frame): string {
    if (!this.protocols.has(protocol)) this.protocols.set(protocol, this.protocols.size);
    const sizes = [...names.values()].map((agents) => listOf(agents).length);
    return `${caller ? this.of(caller) : ""}/${this.protocols.get(protocol)} ${index} ${sizes.join()}`;
  }
}

/** A recipient that cannot tell two loops apart may take longer to come round than either does. */
export function chainsOfViews(projection: Projection, protocol: Protocol, tracking: Tracking): Chains<object> {
  const chains = new Chains<object>();
  const protocols = withCallees([protocol]);
  for (const module of projection.modules.filter((one) => protocols.includes(one.protocol)))
    for (const view of projection.automaton(module).views.values())
      for (const { steps, to } of view.edges.values())
        for (const { transition } of steps)
          if (transition && isStreamed(transition)) chains.add(view, to, tracking.setBy(transition));
  return chains;
}
