// The subset construction, over all modules at once. A frame is given one next view for each ending of its callee.
import type { Node, Region, Transition } from "../joint/model.js";
import { afterFailure, ending, endingOfExit, NO_FINAL } from "../machine/ending.js";
import type { Budget } from "./budget.js";
import { calledInFailingRegions, finalsIfFailed } from "./failures.js";
import { joinsOf } from "./joins.js";
import { disagreement, hasDuty, itemAt, itemsAfter, itemsAtEntry, normalise } from "./kernel.js";
import { moveKey, sendsOf } from "./offers.js";
import type { OnlyMarks } from "./only-marks.js";
import { crossingAtEntry, isInOwnRegion, isOwnInterrupt, NO_CROSSING } from "./own-regions.js";
import {
  closure,
  entryOf,
  exitName,
  isSeenReturn,
  whileOpen,
  type Module,
  type Position,
  type Step,
} from "./position.js";
import { Receptions, type Builder } from "./receptions.js";
import type { SpentCalls } from "./spent.js";
import {
  mayBeOutermost,
  type Action,
  type Conflict,
  type Edge,
  type Fanout,
  type Frame,
  type Item,
  type Move,
  type View,
} from "./view.js";

/** What is built for one module. */
export interface Automaton {
  readonly views: Map<string, View>;
  /** The frames that wait for this module. */
  readonly waiting: Frame[];
  readonly endings: Set<string>;
  readonly exits: Set<string>;
  /** Only if the agent acts first, or the call begins in a region that it keeps or may interrupt. */
  entry: View | undefined;
  /** Only in a protocol that can be started. */
  joins: ReadonlyMap<string, Edge> | undefined;
}

const noViews: readonly View[] = [];
const noFinals: readonly string[] = [];

export class Determiniser implements Builder {
  readonly conflicts: Conflict[] = [];
  private readonly automata = new Map<Module, Automaton>();
  private readonly frames = new Map<string, Frame>();
  private readonly receptions: Receptions;
  private readonly pending: (() => void)[] = [];
  /** By parallel call: the endings of each branch that its hub can see, and the hub's actions that wait for them. */
  private readonly branches = new Map<Node, { endings: Set<string>[]; hubs: Set<Fanout> }>();
  private readonly stale = new Set<Fanout>();
  private readonly inFailingRegions: ReadonlySet<Module>;

  constructor(
    modules: readonly Module[],
    private readonly spent: SpentCalls,
    private readonly budget: Budget,
    private readonly onlyMarks: OnlyMarks,
  ) {
    this.receptions = new Receptions(this, spent, budget);
    this.inFailingRegions = calledInFailingRegions(modules);
    for (const module of modules) {
      const automaton = this.automaton(module);
      if (entryOf(module).acts || crossingAtEntry(module).enters.length > 0)
        automaton.entry = this.view(module, itemsAtEntry(module));
      if (module.protocol.startable) automaton.joins = this.receptions.joins(module);
      // A subprotocol is judged on its own too.
      else if (!automaton.entry) this.receptions.first(module);
    }
    while (this.pending.length > 0) {
      for (const task of this.pending) task();
      this.pending.length = 0;
      for (const fanout of this.stale) this.join(fanout);
      this.stale.clear();
    }
  }

  automaton(module: Module): Automaton {
    let automaton = this.automata.get(module);
    if (!automaton) {
      automaton = {
        views: new Map(),
        waiting: [],
        endings: new Set(),
        exits: new Set(),
        entry: undefined,
        joins: undefined,
      };
      this.automata.set(module, automaton);
    }
    return automaton;
  }

  view(module: Module, items: readonly Item[], afterEndless = false, ifFailed = noFinals): View {
    const { kernel, key: places } = normalise(items);
    const endless = afterEndless || kernel.some(({ position }) => position.endless);
    const key = places + (endless ? " endless" : "") + (ifFailed.length > 0 ? ` failed ${ifFailed.join()}` : "");
    return this.viewOf(module, key, kernel, endless, undefined, ifFailed);
  }

  private regionView({ module, kernel }: View, region: Region): View {
    const { kernel: entries, key } = normalise(kernel.map(({ position }) => itemAt(position)));
    return this.viewOf(module, `${key} interrupts ${region.number}`, entries, false, region);
  }

  private viewOf(
    module: Module,
    key: string,
    kernel: readonly Item[],
    endless: boolean,
    region: View["region"],
    ifFailed = noFinals,
  ): View {
    const { views } = this.automaton(module);
    const known = views.get(key);
    if (known) return known;
    this.budget.spend(20 + 4 * kernel.length, kernel[0]?.position ?? entryOf(module));
    const view: View = {
      module,
      kernel,
      edges: new Map(),
      endless,
      ifFailed,
      ending: "",
      exit: "",
      action: undefined,
      leaves: NO_CROSSING.leaves,
      enters: noViews,
      region,
    };
    views.set(key, view);
    this.pending.push(() => (region ? this.expandRegion(view, region) : this.expand(view)));
    return view;
  }

  frame(module: Module, calls: readonly Position[], callee: Module, kind: Frame["kind"]): Frame {
    const key = `${kind} ${entryOf(callee).id} ${calls
      .map(({ id }) => id)
      .sort((a, b) => a - b)
      .join()}`;
    const known = this.frames.get(key);
    if (known) return known;
    const frame: Frame = { module, calls, callee, kind, returns: new Map(), interrupts: new Map() };
    this.frames.set(key, frame);
    this.receptions.interrupt(frame);
    const { waiting, exits } = this.automaton(callee);
    waiting.push(frame);
    for (const text of exits) this.resume(frame, text);
    return frame;
  }

  private expand(view: View): void {
    const { module, kernel } = view;
    const conflict = disagreement(module, kernel);
    // What lies beyond a conflict would only repeat it.
    if (conflict) return void this.conflicts.push(conflict);
    const positions = [...new Set(kernel.map(({ position }) => position))];
    const { leaves, enters } = kernel[0]?.crossing ?? NO_CROSSING;
    view.leaves = leaves;
    if (enters.length > 0) view.enters = enters.map((region) => this.regionView(view, region));
    view.action = this.action(module, positions);
    if (view.action?.kind === "each" || view.action?.kind === "parallel") {
      const marks = positions.flatMap(({ steps }) => steps.filter(({ mark }) => mark !== undefined));
      if (marks.length > 0) this.receptions.addSteps(view.edges, module, marks);
    }
    if (view.action && view.action.kind !== "send") return noteFailuresAt(view, positions);

    const pastMarks = this.onlyMarks.closure(view);
    const reached = pastMarks ?? closure(positions);
    this.budget.spend(reached.size, positions[0] ?? entryOf(module));
    if (!pastMarks) this.receptions.fill(view, reached);
    noteFailuresAt(view, reached);
    view.exit = this.exitOf(view, reached, view.endless || [...(pastMarks ?? [])].some(({ endless }) => endless));
    view.ending = endingOfExit(view.exit);
    const { waiting, endings, exits } = this.automaton(module);
    if (view.exit === "" || exits.has(view.exit)) return;
    exits.add(view.exit);
    endings.add(view.ending);
    for (const frame of waiting) this.resume(frame, view.exit);
  }

  private exitOf(
    { module, kernel, edges, action, ifFailed }: View,
    reached: Iterable<Position>,
    endless: boolean,
  ): string {
    const finals: string[] = [];
    for (const position of reached) if (position.node.kind === "final") finals.push(exitName(position));
    // An agent that waits is told if it is dropped.
    const waits = edges.size > 0 || action !== undefined;
    const failed = waits ? noFinals : ifFailed.map(afterFailure);
    if (finals.length > 0) return ending([...finals, ...failed, ...(endless ? [NO_FINAL] : [])]);
    // Only a failure can end this call, or one around it. The agent leaves, so that its ending can say so.
    const leaves =
      !waits && (failed.length > 0 || (this.inFailingRegions.has(module) && (endless || kernel.length > 0)));
    return leaves && !kernel.some(({ position }) => isInOwnRegion(position)) ? ending([...failed, NO_FINAL]) : "";
  }

  /** No name that an interrupt uses can change in its region, so it leads the same way from everywhere as from the entry. */
  private expandRegion(view: View, region: Region): void {
    const { module, kernel, edges } = view;
    const own = kernel.flatMap(({ position }) =>
      position.steps.filter((step) => step.interrupt === region && isOwnInterrupt(step)),
    );
    const moves = this.moves(
      module,
      own.filter(({ kind }) => kind === "sends"),
    );
    if (moves.length > 0) view.action = { kind: "send", moves };
    this.receptions.addSteps(edges, module, own);
  }

  /** All the positions offer the same, so the first speaks for them. */
  private action(module: Module, positions: readonly Position[]): Action | undefined {
    const [first] = positions;
    if (!first?.acts) return undefined;
    const after = (wanted: (step: Step) => boolean): View =>
      this.view(module, itemsAfter(positions.flatMap(({ steps }) => steps.filter(wanted))));
    const { node, callee } = first;
    if (callee) {
      const frame = this.frame(module, positions, callee, "entered");
      return { kind: "enter", frame, to: this.view(callee, itemsAtEntry(callee)) };
    }
    if (node.kind === "each")
      return {
        kind: "each",
        dialogue: after(({ kind }) => kind === "dialogue"),
        to: after(({ kind }) => kind === "join"),
      };
    if (node.kind === "parallel") {
      const branches = node.branches.map((_, branch) =>
        after(({ from, to }) => from.node.kind === "parallel" && to.node === from.node.branches[branch]),
      );
      return this.fanOut(positions, branches);
    }
    if (node.kind === "end")
      return { kind: "end", outcome: node.owner.kind === "each" ? node.outcome : this.end(positions) };
    return { kind: "send", moves: this.moves(module, positions.flatMap(sendsOf)) };
  }

  private moves(module: Module, sends: readonly Step[]): Move[] {
    const moves = new Map<string, { transition: Transition; steps: Step[] }>();
    for (const step of sends) {
      if (!step.transition) continue;
      const key = moveKey(step.transition);
      if (!moves.get(key)?.steps.push(step)) moves.set(key, { transition: step.transition, steps: [step] });
    }
    return [...moves.values()].map(({ transition, steps }) => ({
      transition,
      steps,
      to: this.view(module, itemsAfter(steps)),
    }));
  }

  private resume(frame: Frame, text: string): void {
    const parts = text.split("|");
    let endless = parts.includes(NO_FINAL);
    const steps = frame.calls.flatMap((call) => {
      const reached = this.spent.exitAt(frame, call, parts);
      endless ||= reached.includes(NO_FINAL);
      return call.steps.filter((step) => step.via && isSeenReturn(step) && reached.includes(exitName(step.via)));
    });
    const items = itemsAfter(steps);
    const returned = endless ? items.find(hasDuty) : undefined;
    if (returned) this.conflicts.push({ module: frame.module, kind: "endless", returned, frame, exit: text });
    // The agent leaves a call that may never return, and must still hear of the interrupts around it.
    else if (endless) for (const open of frame.calls.flatMap((call) => whileOpen(call) ?? [])) items.push(itemAt(open));
    if (mayBeOutermost(frame)) {
      for (const position of frame.module.finals)
        if (!position.dropped && parts.includes(exitName(position))) items.push(itemAt(position));
    }
    this.budget.spend(1 + items.length, entryOf(frame.module));
    frame.returns.set(text, this.view(frame.module, items, endless, this.spent.failuresAfter(frame, parts)));
  }

  private fanOut(positions: readonly Position[], branches: readonly View[]): Fanout {
    const calls = positions.filter(
      (position): position is Fanout["positions"][number] => position.node.kind === "parallel",
    );
    const fanout: Fanout = { kind: "parallel", positions: calls, branches, to: new Map() };
    for (const { node } of calls) this.branchesOf(node).hubs.add(fanout);
    this.stale.add(fanout);
    return fanout;
  }

  /** Notes how a branch has ended, as far as its hub can tell. */
  private end(positions: readonly Position[]): string {
    const ends = positions.flatMap(({ node }) => (node.kind === "end" ? [node] : []));
    const text = ending(ends.map(({ outcome }) => outcome ?? ""));
    for (const { owner, branch } of ends) {
      const { endings, hubs } = this.branchesOf(owner);
      if (endings[branch]?.has(text)) continue;
      (endings[branch] ??= new Set()).add(text);
      for (const fanout of hubs) this.stale.add(fanout);
    }
    return text;
  }

  private join(fanout: Fanout): void {
    const endings = fanout.branches.map(
      (_, branch) =>
        new Set(fanout.positions.flatMap(({ node }) => [...(this.branchesOf(node).endings[branch] ?? [])])),
    );
    const module = fanout.positions[0]?.module;
    for (const [key, steps] of joinsOf(fanout, endings, this.budget))
      if (module) fanout.to.set(key, this.view(module, itemsAfter(steps)));
  }

  private branchesOf(node: Node): { endings: Set<string>[]; hubs: Set<Fanout> } {
    let known = this.branches.get(node);
    if (!known) this.branches.set(node, (known = { endings: [], hubs: new Set() }));
    return known;
  }
}

function noteFailuresAt(view: View, positions: Iterable<Position>): void {
  const finals = finalsIfFailed(positions);
  if (finals.length > 0) view.ifFailed = [...new Set([...view.ifFailed, ...finals])];
}
