// The edges out of a set of positions: messages of this call, and the first messages of calls that begin unseen.
import type { Budget } from "./budget.js";
import { itemsAfter } from "./kernel.js";
import { isOwnInterrupt } from "./own-regions.js";
import { closure, entryOf, isSeenReturn, whileOpen, type Module, type Position, type Step } from "./position.js";
import { callsAmong, type SpentCalls } from "./spent.js";
import type { Conflict, Edge, Frame, Item, View } from "./view.js";

export interface Builder {
  view(module: Module, items: readonly Item[]): View;
  frame(module: Module, calls: readonly Position[], callee: Module, kind: Frame["kind"]): Frame;
  readonly conflicts: Conflict[];
}

export class Receptions {
  /** Many views can lead unseen to one reception. */
  private readonly edges = new Map<Step, Edge>();
  private readonly firsts = new Map<Module, ReadonlyMap<string, Edge>>();

  constructor(
    private readonly builder: Builder,
    private readonly spent: SpentCalls,
    private readonly budget: Budget,
  ) {}

  /** Adds the edges of a view whose closure is `positions`. */
  fill({ module, edges }: View, positions: ReadonlySet<Position>): void {
    this.addOwn(edges, module, positions);
    this.addInner(edges, module, callsAmong(positions), (inner) => this.first(inner));
  }

  /** Adds an edge for each label of the steps. */
  addSteps(edges: Map<string, Edge>, module: Module, steps: readonly Step[]): void {
    this.addOwn(edges, module, [{ steps }], () => true);
  }

  /**
   * Adds what a frame can be interrupted by. The runtime prefers these to the edges of the views that follow the call,
   * so they also lead wherever the same label does once the call has returned unseen.
   */
  interrupt({ module, calls, interrupts }: Frame): void {
    const opens = calls.flatMap((call) => whileOpen(call) ?? []);
    const labels = new Set(opens.flatMap(({ steps }) => steps.flatMap(({ label, mark }) => (mark ? [label] : []))));
    if (labels.size === 0) return;
    const returns = calls.flatMap(({ steps }) => steps.filter(isSeenReturn));
    const positions = closure([...opens, ...returns.flatMap(({ to }) => (to.dropped ? [] : [to]))]);
    this.budget.spend(positions.size, entryOf(module));
    this.addOwn(interrupts, module, positions, ({ label }) => labels.has(label));
  }

  /** The edges by which an agent joins a conversation. The outermost call is kept even if it is spent. */
  joins(module: Module): Map<string, Edge> {
    const edges = new Map<string, Edge>();
    const returns = [...(this.spent.through(module).get(module) ?? [])];
    // Unseen recursion that keeps every final as it is might as well be the outermost call.
    const transparent = returns.every(([inner, outer]) => [...outer].every((final) => final === inner));
    if (transparent) for (const [label, edge] of this.first(module)) edges.set(label, edge);
    const first = (inner: Module): ReadonlyMap<string, Edge> =>
      transparent && inner === module ? new Map() : this.first(inner);
    this.addInner(edges, module, this.spent.opening(module).spent, first, "root");
    // Only another caller of the same protocol can have made the agent a member already.
    for (const [label, { steps }] of edges) if (steps[0]?.mark !== undefined) edges.delete(label);
    return edges;
  }

  /** The first messages that find this module, or a call of it that is not spent, still unseen. */
  first(start: Module): ReadonlyMap<string, Edge> {
    // Depth first, with a stack of its own since calls can nest deeper than the engine's.
    const open = new Set<Module>();
    const stack = [start];
    for (let module = stack.at(-1); module; module = stack.at(-1)) {
      if (this.firsts.has(module)) {
        stack.pop();
        continue;
      }
      const { positions, unspent } = this.spent.opening(module);
      if (!open.has(module)) {
        open.add(module);
        for (const inner of this.targets(unspent).keys()) if (!open.has(inner)) stack.push(inner);
        continue;
      }
      const edges = new Map<string, Edge>();
      this.addOwn(edges, module, positions);
      this.addInner(edges, module, unspent, (inner, call) => {
        const known = this.firsts.get(inner);
        if (!known) this.builder.conflicts.push({ module: call.module, kind: "depth", call });
        return known ?? new Map();
      });
      this.firsts.set(module, edges);
    }
    return this.firsts.get(start) ?? new Map();
  }

  private addOwn(
    edges: Map<string, Edge>,
    module: Module,
    positions: Iterable<{ readonly steps: readonly Step[] }>,
    wanted = (step: Step): boolean => !isOwnInterrupt(step),
  ): void {
    const byLabel = new Map<string, Step[]>();
    for (const position of positions) {
      for (const step of position.steps) {
        if (step.label === undefined || !wanted(step)) continue;
        const steps = byLabel.get(step.label);
        if (steps) steps.push(step);
        else byLabel.set(step.label, [step]);
      }
    }
    this.budget.spend(2 * byLabel.size, entryOf(module));
    for (const [label, steps] of byLabel) {
      const only = steps.length === 1 ? steps[0] : undefined;
      const edge = (only && this.edges.get(only)) ?? {
        label,
        steps,
        push: undefined,
        to: this.builder.view(module, itemsAfter(steps)),
      };
      if (only) this.edges.set(only, edge);
      edges.set(label, edge);
    }
  }

  private addInner(
    edges: Map<string, Edge>,
    module: Module,
    calls: readonly Position[],
    first: (inner: Module, call: Position) => ReadonlyMap<string, Edge>,
    kind: Frame["kind"] = "heard",
  ): void {
    for (const [inner, sites] of this.targets(calls)) {
      const found = first(inner, sites[0] ?? entryOf(module));
      if (found.size === 0) continue;
      this.budget.spend(found.size, entryOf(module));
      const frame = this.builder.frame(module, sites, inner, kind);
      for (const [label, edge] of found) {
        const [earlier, later] = [edges.get(label)?.steps[0], edge.steps[0]];
        if (earlier && later) this.builder.conflicts.push({ module, kind: "stack", first: earlier, second: later });
        else edges.set(label, { ...edge, push: { frame, inner: edge.push } });
      }
    }
  }

  /** The modules that can begin under the calls, each with those calls. */
  private targets(calls: readonly Position[]): Map<Module, Position[]> {
    const targets = new Map<Module, Position[]>();
    for (const call of calls) {
      for (const inner of call.callee ? this.spent.through(call.callee).keys() : []) {
        this.budget.spend(1, call);
        const sites = targets.get(inner);
        if (sites) sites.push(call);
        else targets.set(inner, [call]);
      }
    }
    return targets;
  }
}
