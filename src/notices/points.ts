// A role's positions and steps in the form that `RoleGraph` walks, with numbers in place of labels and offers.
import { regionsOf } from "../joint/regions.js";
import { itemsAfter, startsOf } from "../projection/kernel.js";
import { isMove, moveKey, offerKey } from "../projection/offers.js";
import { crossingKey, isOwnInterrupt, keeps, regionCrossed } from "../projection/own-regions.js";
import {
  entryOf,
  isMarkAlone,
  isSeenReturn,
  isUnseen,
  type Module,
  type Position,
  type Step,
} from "../projection/position.js";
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
  /** Of the last search that reached it. */
  tag: number;
}

export interface Target {
  to: Point;
  /** Where the agent is if it sees the step, and a number for what it may do there. */
  settled: Point | undefined;
  offer: number;
}

/** A step, with the label that it has at present, and the target that goes with it. */
export interface Exit extends Target {
  readonly from: Point;
  label: number;
  /** The label with which the agent sees only a mark. */
  readonly markAlone: number | undefined;
  /** If a notice would make the agent a member: the label with none, and the targets without and with one. */
  readonly targets: { readonly bare: number; readonly untold: Target; readonly told: Target } | undefined;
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
    const entry = this.at(entryOf(module));
    const starts = module.callers.length === 0 || isSure(entry.position) ? [entry] : [];
    const points = new Set([entry]);
    for (const from of points) {
      for (const step of from.position.steps.toSorted((a, b) => numbering.rank(a) - numbering.rank(b))) {
        if (step.to.dropped) continue;
        if (dependsOnCall(step)) {
          const to = this.at(step.to);
          points.add(to);
          if (isSure(step.to)) starts.push(to);
          continue;
        }
        const exit = this.exitOf(from, step);
        points.add(exit.to).add(exit.targets?.told.to ?? exit.to);
        if (step.via && isSeenReturn(step)) this.at(step.via).returns.push(exit);
        // Whether the agent sees anything of such a call depends on the callee's notices, so nothing is assumed of it.
        if (!step.via?.early) from.exits.push(exit);
        else if (isSure(step.to)) starts.push(exit.to);
        const site = isMove(step) ? numbering.site(step) : undefined;
        if (site !== undefined && site !== from.sends.at(-1)) from.sends.push(site);
      }
    }
    return { module, points: [...points], starts };
  }

  private exitOf(from: Point, step: Step): Exit {
    const { toAsMember } = step;
    const label = isUnseen(step) ? UNSEEN : this.numbering.label(sightOf(step));
    const untold = this.targetOf(step);
    const exit = {
      from,
      ...untold,
      label,
      markAlone: isMarkAlone(step) ? label : undefined,
      targets:
        toAsMember && toAsMember !== step.to
          ? { bare: label, untold, told: this.targetOf({ ...step, to: toAsMember }) }
          : undefined,
    };
    this.exits.set(step, exit);
    return exit;
  }

  private targetOf(step: Step): Target {
    const [item] = itemsAfter([step]);
    return { to: this.at(step.to), settled: item && this.at(item.position), offer: item ? this.offerOf(item) : UNSEEN };
  }

  private offerOf(item: Item): number {
    const offer = this.offers.get(item.position) ?? this.numbering.label(offerKey(item.position));
    this.offers.set(item.position, offer);
    const more = startsOf(item).join() + crossingKey(item.crossing);
    return more === "" ? offer : this.numbering.label(`${offer} ${more}`);
  }

  private at(position: Position): Point {
    const known = this.known.get(position);
    if (known) return known;
    const calls = position.callee !== undefined && entryOf(position.callee).involves;
    const spread = Math.imul(position.id + 1, 0x9e3779b1);
    const hash = Math.imul(spread ^ (spread >>> 15), 0x85ebca6b) >>> 2;
    const point = { position, exits: [], returns: [], calls, sends: [], hash, readers: [], tag: 0 };
    this.known.set(position, point);
    return point;
  }
}

/** Whether no notice can change of which regions the agent is a member here. */
function isSure({ node: { region }, seat }: Position): boolean {
  return !region || keeps(seat, region);
}

function isMemberOfAll({ node, joined }: Position): boolean {
  return joined === regionsOf(node).length;
}

/**
 * Whether the step's mark, or the agent's membership after it, depends on the notices of a callee. Such a step is left
 * out, so that only the checker judges it.
 */
function dependsOnCall(step: Step): boolean {
  const { kind, from, to, via, interrupt } = step;
  if (kind === "open" || from.pending || to.pending) return true;
  if (via) return regionCrossed(step) !== undefined || !isMemberOfAll(to);
  return interrupt !== undefined && from.callee !== undefined && !isMemberOfAll(from);
}

/** What the agent sees of a step, before any notice. Of a call it is assumed to see at least how it ended. */
function sightOf(step: Step): string {
  const { kind, label, transition, via, from, to, interrupt } = step;
  if (transition) return (isOwnInterrupt(step) ? `${interrupt?.number} ` : "") + (label ?? moveKey(transition));
  if (label !== undefined) return label;
  if (via) return `return ${via.id}`;
  return from.node.kind === "each" ? kind : `${kind} ${from.id} ${to.id}`;
}
