// A role's positions and steps in the form that `RoleGraph` walks, with numbers in place of labels and offers.
import { itemsAfter, startsOf } from "../projection/kernel.js";
import { moveKey, offerKey } from "../projection/offers.js";
import { entryOf, isUnseen, type Module, type Position, type Step } from "../projection/position.js";
import type { Item } from "../projection/view.js";

/** The label of a step that the agent does not see. */
export const UNSEEN = 0;

export interface Point {
  readonly position: Position;
  readonly exits: Exit[];
  /** At a final, the ways on in its callers. */
  readonly returns: Exit[];
  /** A call begins here in which the agent may see something. */
  readonly calls: boolean;
  /** The sites of the events that it may send, in an order that equal offers share. */
  readonly sends: number[];
  readonly hash: number;
  /** What was worked out from the labels of its exits. */
  readers: { next: unknown }[];
  mark: number;
}

/** A step, with the label that it has at present. */
export interface Exit {
  readonly from: Point;
  readonly to: Point;
  /** Where the agent is if it sees the step, and a number for what it may do there. */
  readonly settled: Point | undefined;
  readonly offer: number;
  label: number;
}

export interface Numbering {
  /** The same number, above `UNSEEN`, for the same text. */
  label(text: string): number;
  /** The number of the step's event, if it is one. */
  site(step: Step): number | undefined;
  /** Orders the steps of a position. */
  rank(step: Step): number;
}

export interface ModulePoints {
  readonly module: Module;
  readonly points: readonly Point[];
  /** The entry, and the points after calls of which the agent may have seen nothing. */
  readonly starts: readonly Point[];
}

export class Points {
  readonly exits = new Map<Step, Exit>();
  private readonly known = new Map<Position, Point>();
  private readonly offers = new Map<Position, number>();

  constructor(private readonly numbering: Numbering) {}

  /** Call it once for each module. */
  of(module: Module): ModulePoints {
    const { numbering } = this;
    const starts = [this.at(entryOf(module))];
    const points = new Set(starts);
    for (const from of points) {
      for (const step of from.position.steps.toSorted((a, b) => numbering.rank(a) - numbering.rank(b))) {
        if (step.to.dropped) continue;
        const exit = this.exitOf(from, step);
        points.add(exit.to);
        if (step.via) this.at(step.via).returns.push(exit);
        // Whether the agent sees anything of such a call depends on the callee's notices, so nothing is assumed of it.
        if (step.via?.early) starts.push(exit.to);
        else from.exits.push(exit);
        const site = step.kind === "sends" ? numbering.site(step) : undefined;
        if (site !== undefined && site !== from.sends.at(-1)) from.sends.push(site);
      }
    }
    return { module, points: [...points], starts };
  }

  private exitOf(from: Point, step: Step): Exit {
    const [item] = itemsAfter([step]);
    const exit = {
      from,
      to: this.at(step.to),
      settled: item && this.at(item.position),
      offer: item ? this.offerOf(item) : UNSEEN,
      label: isUnseen(step) ? UNSEEN : this.numbering.label(sightOf(step)),
    };
    this.exits.set(step, exit);
    return exit;
  }

  private offerOf(item: Item): number {
    const offer = this.offers.get(item.position) ?? this.numbering.label(offerKey(item.position));
    this.offers.set(item.position, offer);
    return item.starts.length === 0 ? offer : this.numbering.label(`${offer} ${startsOf(item).join()}`);
  }

  private at(position: Position): Point {
    const known = this.known.get(position);
    if (known) return known;
    const calls = position.callee !== undefined && entryOf(position.callee).involves;
    const spread = Math.imul(position.id + 1, 0x9e3779b1);
    const hash = Math.imul(spread ^ (spread >>> 15), 0x85ebca6b) >>> 2;
    const point = { position, exits: [], returns: [], calls, sends: [], hash, readers: [], mark: 0 };
    this.known.set(position, point);
    return point;
  }
}

/** What the agent sees of a step, before any notice. Of a call it is assumed to see at least how it ended. */
function sightOf({ kind, label, transition, via, from, to }: Step): string {
  if (transition) return label ?? moveKey(transition);
  if (via) return `return ${via.id}`;
  return from.node.kind === "each" ? kind : `${kind} ${from.id} ${to.id}`;
}
