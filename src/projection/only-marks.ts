// An agent that only marks can still reach does not wait for them: it takes them as unseen, and so its part is over.
import { entryOf, isSeenReturn, withCalledModules, type Module, type Position } from "./position.js";
import type { View } from "./view.js";

export class OnlyMarks {
  /** The positions at which the agent waits for marks, because an event can follow, in this call or in any caller. */
  private readonly waiting = new Set<Position>();
  /** The modules that an interrupt around a call of them can cut short, after which the agent has more to hear. */
  private readonly interrupted = new Set<Module>();
  private readonly hasMarks: boolean;

  constructor(modules: readonly Module[]) {
    this.hasMarks = modules.some((module) => entryOf(module).marked);
    if (this.hasMarks) this.spread(modules.flatMap(({ positions }) => positions.filter(({ involves }) => involves)));
  }

  /** All that the view's positions lead to in their call, if marks and nothing else can reach the agent from there. */
  closure(view: View): Set<Position> | undefined {
    if (!this.passesOver(view)) return undefined;
    const reached = new Set(view.kernel.map(({ position }) => position));
    for (const { steps } of reached) for (const { to } of steps) if (!to.dropped) reached.add(to);
    return reached;
  }

  /**
   * An agent that waits in a call which may have ended needs the marks that follow, for they tell it so. Returns whether
   * any of these views had passed over one, so that all must be built again.
   */
  awaitIn(views: Iterable<View>): boolean {
    const passing = this.hasMarks ? [...views].filter((view) => this.passesOver(view)) : [];
    this.spread(passing.flatMap(({ kernel }) => kernel.map(({ position }) => position)));
    return passing.length > 0;
  }

  private passesOver({ kernel }: View): boolean {
    return kernel.some(({ position }) => position.marked) && !kernel.some(({ position }) => this.waiting.has(position));
  }

  private spread(work: Position[]): void {
    const interrupt = (start: Module): void => {
      if (this.interrupted.has(start)) return;
      for (const module of withCalledModules([start])) {
        if (!this.interrupted.has(module)) for (const position of module.positions) work.push(position);
        this.interrupted.add(module);
      }
    };
    for (const position of work) {
      if (position.dropped || this.waiting.has(position)) continue;
      this.waiting.add(position);
      for (const step of position.sources) {
        const { kind, from, via } = step;
        work.push(from);
        if (via && isSeenReturn(step)) work.push(via);
        if (kind === "open" && from.callee) interrupt(from.callee);
      }
    }
  }
}
