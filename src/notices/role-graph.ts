// Judges one role quickly, again and again, as the labels of its steps change.
//
// It finds `hidden-choice` and `left-waiting` as the projection does, but on numbers, and keeps the views that a change
// leaves alone. Of a call it assumes that the agent learns how it ended. So the checker refuses whatever this refuses,
// and where there are only plain states, nothing else.
import { itemsAfter, startsOf } from "../projection/kernel.js";
import { moveKey, offerKey } from "../projection/offers.js";
import { entryOf, isUnseen, type Module, type Position, type Step } from "../projection/position.js";
import type { Item } from "../projection/view.js";
import type { SearchBudget } from "./budget.js";
import type { Cause } from "./judge.js";

/** The label of a step that the agent does not see. */
export const UNSEEN = 0;

/** Views can be exponential in positions, so a trial whose views take more visits than this counts as refused. */
const BASE_WORK = 20_000;
const WORK_PER_STEP = 40;
/** Past this many entries, the views that are kept are forgotten. */
const MAX_KEPT = 2_000_000;

interface Point {
  readonly exits: Exit[];
  readonly isFinal: boolean;
  /** A call begins here in which the agent may see something. */
  readonly calls: boolean;
  readonly acts: boolean;
  /** The sites of the events that it may send, in an order that equal offers share. */
  readonly sends: number[];
  readonly hash: number;
  /** The views that were worked out from its exits. */
  readers: View[];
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

interface View {
  readonly kernel: readonly Point[];
  /** The agent may have seen nothing yet, and so cannot be left waiting. */
  readonly isStart: boolean;
  /** Undefined until it is worked out, and again once a label that it read has changed. */
  next: View[] | undefined;
  cause: Cause | undefined;
  work: number;
  mark: number;
}

export interface Numbering {
  /** The same number, above `UNSEEN`, for the same text. */
  label(text: string): number;
  /** The number of the step's event, if it is one. */
  site(step: Step): number | undefined;
  /** Orders the steps of a position. */
  rank(step: Step): number;
}

export class RoleGraph {
  readonly exits = new Map<Step, Exit>();
  /** Pairs of sites that the agent cannot tell apart as their sender, and which must have the same notices. */
  ties: number[] = [];
  private readonly points = new Map<Position, Point>();
  private readonly starts: View[] = [];
  private readonly views = new Map<number, View[]>();
  private readonly mayWait: boolean;
  private readonly maxWork: number;
  private verdict: Cause | "passes" | undefined;
  private kept = 0;
  private mark = 0;

  constructor(
    module: Module,
    numbering: Numbering,
    private readonly budget: SearchBudget,
  ) {
    this.mayWait = module.protocol.startable && !module.role.service;
    const offers = new Map<Position, number>();
    const offerOf = (item: Item): number => {
      const offer = offers.get(item.position) ?? numbering.label(offerKey(item.position));
      offers.set(item.position, offer);
      return item.starts.length === 0 ? offer : numbering.label(`${offer} ${startsOf(item).join()}`);
    };
    const pending: [Position, Point][] = [];
    const pointOf = (position: Position): Point => {
      let point = this.points.get(position);
      if (!point) pending.push([position, (point = newPoint(position, this.points.size))]);
      this.points.set(position, point);
      return point;
    };
    this.starts.push(newView([pointOf(entryOf(module))], true));
    for (const [position, from] of pending) {
      for (const step of position.steps.toSorted((a, b) => numbering.rank(a) - numbering.rank(b))) {
        if (step.to.dropped) continue;
        const [item] = itemsAfter([step]);
        const [to, settled] = [pointOf(step.to), item && pointOf(item.position)];
        // Whether the agent sees anything of such a call depends on the callee's notices, so nothing is assumed of it.
        if (step.via?.early) {
          this.starts.push(newView([to], true));
          continue;
        }
        const offer = item ? offerOf(item) : UNSEEN;
        const exit = { from, to, settled, offer, label: isUnseen(step) ? UNSEEN : numbering.label(sightOf(step)) };
        from.exits.push(exit);
        this.exits.set(step, exit);
        const site = step.kind === "sends" ? numbering.site(step) : undefined;
        if (site !== undefined && site !== from.sends.at(-1)) from.sends.push(site);
      }
    }
    this.maxWork = BASE_WORK + WORK_PER_STEP * this.exits.size;
  }

  relabel(exit: Exit, label: number): void {
    if (exit.label === label) return;
    exit.label = label;
    for (const view of exit.from.readers) view.next = undefined;
    exit.from.readers = [];
    this.verdict = undefined;
  }

  /** If it finds nothing, `ties` are up to date. */
  judge(): Cause | undefined {
    this.verdict ??= this.walk() ?? "passes";
    return this.verdict === "passes" ? undefined : this.verdict;
  }

  private walk(): Cause | undefined {
    if (this.kept > MAX_KEPT) this.forget();
    const mark = ++this.mark;
    const ties: number[] = (this.ties = []);
    const queue = [...this.starts];
    let cause: Cause | undefined;
    let [work, edges] = [0, 0];
    for (const view of queue) {
      const next = view.next ?? this.expand(view);
      cause = (work += view.work) > this.maxWork ? "hidden-choice" : view.cause;
      if (cause) break;
      if (view.kernel.length > 1) addTies(view.kernel, ties);
      edges += next.length;
      for (const other of next) {
        if (other.mark === mark) continue;
        other.mark = mark;
        queue.push(other);
      }
    }
    this.budget.spend(queue.length + edges + ties.length);
    return cause;
  }

  private expand(view: View): View[] {
    const mark = ++this.mark;
    const reached = [...view.kernel];
    const byLabel = new Map<number, Exit[]>();
    let [work, ends, expects] = [0, false, false];
    for (const point of reached) point.mark = mark;
    for (const point of reached) {
      point.readers.push(view);
      ends ||= point.isFinal;
      expects ||= point.calls;
      work += 1 + point.exits.length;
      for (const exit of point.exits) {
        if (exit.label !== UNSEEN) {
          if (!byLabel.get(exit.label)?.push(exit)) byLabel.set(exit.label, [exit]);
        } else if (exit.to.mark !== mark) {
          exit.to.mark = mark;
          reached.push(exit.to);
        }
      }
    }
    const next: View[] = (view.next = []);
    const waits = this.mayWait && !view.isStart && !view.kernel[0]?.acts && ends && (expects || byLabel.size > 0);
    view.cause = waits ? "left-waiting" : undefined;
    view.work = work;
    for (const exits of waits ? [] : byLabel.values()) {
      const after = this.viewAfter(exits);
      if (after) next.push(after);
      else {
        view.cause = "hidden-choice";
        break;
      }
    }
    this.kept += work;
    this.budget.spend(10 * work);
    return next;
  }

  /** Undefined if the agent would have to do different things after them. */
  private viewAfter(exits: readonly Exit[]): View | undefined {
    const mark = ++this.mark;
    const kernel: Point[] = [];
    let [hash, offer] = [0, UNSEEN];
    for (const { settled, offer: other } of exits) {
      if (!settled) continue;
      if (offer !== UNSEEN && offer !== other) return undefined;
      offer = other;
      if (settled.mark === mark) continue;
      settled.mark = mark;
      hash = (hash + settled.hash) & 0x3fffffff;
      kernel.push(settled);
    }
    const alike = this.views.get(hash);
    for (const view of alike ?? [])
      if (view.kernel.length === kernel.length && view.kernel.every((point) => point.mark === mark)) return view;
    const view = newView(kernel, false);
    if (!alike?.push(view)) this.views.set(hash, [view]);
    return view;
  }

  private forget(): void {
    this.kept = 0;
    this.views.clear();
    for (const point of this.points.values()) point.readers = [];
    for (const view of this.starts) view.next = undefined;
  }
}

function newPoint({ node, callee, acts }: Position, number: number): Point {
  const calls = callee !== undefined && entryOf(callee).involves;
  const spread = Math.imul(number + 1, 0x9e3779b1);
  const hash = Math.imul(spread ^ (spread >>> 15), 0x85ebca6b) >>> 2;
  return { exits: [], isFinal: node.kind === "final", calls, acts, sends: [], hash, readers: [], mark: 0 };
}

function newView(kernel: readonly Point[], isStart: boolean): View {
  return { kernel, isStart, next: undefined, cause: undefined, work: 0, mark: 0 };
}

/** What the agent sees of a step, before any notice. */
function sightOf({ kind, label, transition, via, from, to }: Step): string {
  if (transition) return label ?? moveKey(transition);
  if (via) return `return ${via.id}`;
  return from.node.kind === "each" ? kind : `${kind} ${from.id} ${to.id}`;
}

function addTies(kernel: readonly Point[], ties: number[]): void {
  const sends = kernel[0]?.sends ?? [];
  for (let index = 0; index < sends.length; index++)
    for (const other of kernel)
      if (other.sends[index] !== sends[index]) ties.push(sends[index] ?? 0, other.sends[index] ?? 0);
}
