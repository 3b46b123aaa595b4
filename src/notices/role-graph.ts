// Judges one role quickly, again and again, as the labels of its steps change.
//
// It finds `hidden-choice` and `left-waiting` as the projection does, but keeps the views that a change leaves alone,
// and assumes that the agent always knows which call it is in. So the checker refuses whatever this refuses, and where
// there are only plain states, and no regions, nothing else.
import type { Reason } from "../joint/notices.js";
import type { Module } from "../projection/position.js";
import type { SearchBudget } from "./budget.js";
import { UNSEEN, type Exit, type ModulePoints, type Point } from "./points.js";

/** Views can be exponential in positions, so a trial whose views take more visits than this counts as refused. */
const BASE_WORK = 20_000;
const WORK_PER_STEP = 40;
/** What a visit costs the search when a view is worked out, beside one when it is only passed. */
const WORK_PER_VISIT = 10;
/** Past this many visits, the views that are kept are forgotten. */
const MAX_KEPT = 2_000_000;

interface View {
  readonly kernel: readonly Point[];
  /** The agent may have seen nothing yet, and so cannot be left waiting. */
  readonly isStart: boolean;
  /** Undefined until it is worked out, and again once a label that it read has changed. So are the next four. */
  next: View[] | undefined;
  reason: Reason | undefined;
  /** The finals that can be reached unseen. */
  finals: readonly Point[];
  expects: boolean;
  work: number;
  tag: number;
}

export class RoleGraph {
  /** Pairs of sites that the agent cannot tell apart as their sender, and which must have the same notices. */
  ties: number[] = [];
  /** The finals that the call can reach unseen while the agent expects a message in it. */
  private open: Point[] = [];
  /** The sets of finals that the agent cannot tell apart. */
  private endings = new Map<string, readonly Point[]>();
  private readonly callers: RoleGraph[] = [];
  private readonly starts: View[];
  private readonly views = new Map<number, View[]>();
  private readonly maxWork: number;
  private verdict: Reason | "passes" | undefined;
  private kept = 0;
  private tag = 0;

  /** The `callees` are judged before this, so a call that closes a recursion is left out of them. */
  constructor(
    private readonly role: ModulePoints,
    private readonly callees: readonly RoleGraph[],
    private readonly budget: SearchBudget,
  ) {
    this.starts = role.starts.map((point) => newView([point], true));
    this.maxWork = role.points.reduce((sum, { exits }) => sum + WORK_PER_STEP * exits.length, BASE_WORK);
    for (const { callers } of callees) callers.push(this);
  }

  relabel(exit: Exit, label: number): void {
    if (exit.label === label) return;
    exit.label = label;
    if (exit.targets) Object.assign(exit, label === exit.targets.bare ? exit.targets.untold : exit.targets.told);
    for (const view of exit.from.readers) view.next = undefined;
    exit.from.readers = [];
    this.verdict = undefined;
  }

  /** If it finds nothing, `ties` are up to date. */
  judge(): Reason | undefined {
    this.verdict ??= this.walk() ?? "passes";
    return this.verdict === "passes" ? undefined : this.verdict;
  }

  /** What comes of it if the call returns while the agent still waits in it. Every role must have been judged. */
  judgeReturns(): Reason | undefined {
    if (this.open.length === 0) return undefined;
    const reached = new Set(this.open);
    for (const { position, exits, returns } of reached) {
      if (position.node.kind === "final" && mayWait(position.module)) return "left-waiting";
      if (returns.some(({ settled }) => settled?.position.acts)) return "hidden-choice";
      this.budget.spend(WORK_PER_VISIT);
      for (const { to } of returns) reached.add(to);
      for (const { to, label } of exits) if (label === UNSEEN) reached.add(to);
    }
    return undefined;
  }

  private walk(): Reason | undefined {
    if (this.kept > MAX_KEPT) this.forget();
    const resumed = this.afterCalls();
    if (!resumed) return "hidden-choice";
    const tag = ++this.tag;
    const queue = [...this.starts];
    const meet = (view: View): void => {
      if (view.tag !== tag) queue.push(view);
      view.tag = tag;
    };
    resumed.forEach(meet);
    const [ties, ending] = [new Array<number>(), new Array<View>()];
    let reason: Reason | undefined;
    let [work, edges] = [0, 0];
    for (const view of queue) {
      const next = view.next ?? this.expand(view);
      reason = (work += view.work) > this.maxWork ? "hidden-choice" : view.reason;
      if (reason) break;
      if (view.kernel.length > 1) addTies(view.kernel, ties);
      if (view.finals.length > 0 && !view.isStart) ending.push(view);
      edges += next.length;
      for (const other of next) meet(other);
    }
    this.budget.spend(queue.length + edges + ties.length);
    this.ties = ties;
    if (!reason && this.role.module.callers.length > 0) this.noteEndings(ending);
    return reason;
  }

  private noteEndings(views: readonly View[]): void {
    this.open = views.flatMap(({ finals, expects }) => (expects ? finals : []));
    const keyOf = (finals: readonly Point[]): string =>
      finals
        .map(({ position }) => position.id)
        .sort((a, b) => a - b)
        .join();
    const endings = new Map(views.flatMap(({ finals }) => (finals.length > 1 ? [[keyOf(finals), finals]] : [])));
    if (endings.size === this.endings.size && [...endings.keys()].every((key) => this.endings.has(key))) return;
    this.endings = endings;
    for (const caller of this.callers) caller.verdict = undefined;
  }

  /** The views after calls that the agent has seen end in one of several finals. Undefined if one has a conflict. */
  private afterCalls(): View[] | undefined {
    const views: View[] = [];
    for (const finals of this.callees.flatMap(({ endings }) => [...endings.values()])) {
      const byCall = new Map<Point, Exit[]>();
      for (const exit of finals.flatMap(({ returns }) => returns))
        if (exit.from.position.module === this.role.module && !byCall.get(exit.from)?.push(exit))
          byCall.set(exit.from, [exit]);
      this.budget.spend(WORK_PER_VISIT * byCall.size);
      for (const exits of byCall.values()) {
        const view = this.viewAfter(exits);
        if (!view) return undefined;
        views.push(view);
      }
    }
    return views;
  }

  private expand(view: View): View[] {
    const tag = ++this.tag;
    const reached = [...view.kernel];
    const byLabel = new Map<number, Exit[]>();
    const finals: Point[] = (view.finals = []);
    let [work, calls] = [0, false];
    for (const point of reached) point.tag = tag;
    for (const point of reached) {
      point.readers.push(view);
      if (point.position.node.kind === "final") finals.push(point);
      calls ||= point.calls;
      work += 1 + point.exits.length;
      for (const exit of point.exits) {
        if (exit.label !== UNSEEN) {
          if (!byLabel.get(exit.label)?.push(exit)) byLabel.set(exit.label, [exit]);
        } else if (exit.to.tag !== tag) {
          exit.to.tag = tag;
          reached.push(exit.to);
        }
      }
    }
    view.work = work;
    view.expects =
      !view.isStart &&
      !view.kernel[0]?.position.acts &&
      (calls || (byLabel.size > 0 && (finals.length === 0 || this.hearsMore(view, byLabel))));
    view.reason = view.expects && finals.length > 0 && mayWait(this.role.module) ? "left-waiting" : undefined;
    const next: View[] = (view.next = []);
    for (const exits of byLabel.values()) {
      const after = view.reason ? undefined : this.viewAfter(exits);
      if (after) next.push(after);
      else view.reason ??= "hidden-choice";
    }
    this.kept += work;
    this.budget.spend(WORK_PER_VISIT * work);
    return next;
  }

  /** Whether an event can still involve the agent, and not only marks. */
  private hearsMore(view: View, byLabel: ReadonlyMap<number, readonly Exit[]>): boolean {
    const isEvent = ({ label, markAlone }: Exit): boolean => label !== UNSEEN && label !== markAlone;
    for (const exits of byLabel.values()) if (exits.some(isEvent)) return true;
    const reached = new Set([...byLabel.values()].flat().map(({ to }) => to));
    for (const { readers, calls, exits } of reached) {
      readers.push(view);
      this.budget.spend(WORK_PER_VISIT);
      if (calls || exits.some(isEvent)) return true;
      for (const { to } of exits) reached.add(to);
    }
    return false;
  }

  /** Undefined if the agent would have to do different things after them. */
  private viewAfter(exits: readonly Exit[]): View | undefined {
    const tag = ++this.tag;
    const kernel: Point[] = [];
    let [hash, offer] = [0, UNSEEN];
    for (const { settled, offer: other } of exits) {
      if (!settled) continue;
      if (offer !== UNSEEN && offer !== other) return undefined;
      offer = other;
      if (settled.tag === tag) continue;
      settled.tag = tag;
      hash = (hash + settled.hash) & 0x3fffffff;
      kernel.push(settled);
    }
    const alike = this.views.get(hash);
    for (const view of alike ?? [])
      if (view.kernel.length === kernel.length && view.kernel.every((point) => point.tag === tag)) return view;
    const view = newView(kernel, false);
    if (!alike?.push(view)) this.views.set(hash, [view]);
    return view;
  }

  private forget(): void {
    this.kept = 0;
    this.views.clear();
    for (const point of this.role.points) point.readers = [];
    for (const view of this.starts) view.next = undefined;
  }
}

function mayWait({ protocol, role }: Module): boolean {
  return protocol.startable && !role.service;
}

function newView(kernel: readonly Point[], isStart: boolean): View {
  return { kernel, isStart, next: undefined, reason: undefined, finals: [], expects: false, work: 0, tag: 0 };
}

function addTies(kernel: readonly Point[], ties: number[]): void {
  const sends = kernel[0]?.sends ?? [];
  for (let index = 0; index < sends.length; index++)
    for (const other of kernel)
      if (other.sends[index] !== sends[index]) ties.push(sends[index] ?? 0, other.sends[index] ?? 0);
}
