// Finds the notices of one protocol and of all that it calls. They shape fingerprints and handlers' names, so whatever
// this gives for a protocol that passes, every later release must give too.
import { emptyLoop } from "../checks/empty-loop.js";
import type { Node, Protocol } from "../joint/model.js";
import type { SearchBudget } from "./budget.js";
import { analysisFor, causesIn, type Cause } from "./judge.js";
import { placesForOwnEvents, withOwnEvents, type OwnEvent } from "./own-events.js";
import { Plan } from "./plan.js";
import { byHalves, prune } from "./prune.js";

/** Where notices cannot mend every finding, the chart has those that leave the fewest. */
export function withNotices(written: Protocol, budget: SearchBudget): Protocol {
  return new Search(written, budget).run();
}

class Search {
  constructor(
    private readonly written: Protocol,
    private readonly budget: SearchBudget,
  ) {}

  run(): Protocol {
    const { written, budget } = this;
    const bare = this.planFor([]);
    const { events, exits, unled } = bare.mustHear;
    const isFaultless = (guards: "free" | "heeded"): boolean =>
      causesIn(analysisFor(written, guards, budget), budget).length === 0;
    if (events.size + exits.length + unled.size === 0 && (isFaultless("free") || isFaultless("heeded"))) return written;

    const places = this.placesIn(bare);
    const { plan, needed } = this.withNeededEvents(bare, places);
    const mayPass = plan.force();
    if (mayPass && this.passes(plan)) return this.pruned(plan, needed, needed);
    const failures = [plan.completed()];

    budget.admit(plan.size);
    for (const own of needed.length < places.length ? [needed, places] : [needed]) {
      const telling = own === needed ? plan : this.planFor(own);
      const isForced = telling.force();
      telling.tellAll();
      if (isForced && this.passes(telling)) return this.pruned(telling, own, needed);
      failures.push(telling.completed());
    }
    const counts = failures.map((chart) => this.causes(chart).length);
    return failures[counts.indexOf(Math.min(...counts))] ?? written;
  }

  private planFor(events: readonly OwnEvent[]): Plan {
    return new Plan(withOwnEvents(this.written, events), this.budget);
  }

  private placesIn({ analysis, ranks, chart, isPlain }: Plan): OwnEvent[] {
    // An event on the way round would hide an `empty-loop`, which is not for notices to mend.
    if (isPlain || [...emptyLoop(analysis)].length > 0) return [];
    const written = (node: Node): Node => writtenNode(chart.origins.get(node)) ?? node;
    return placesForOwnEvents(analysis.modules, ranks).map(({ node, next, sender }) => {
      return { node: written(node), next: next && written(next), sender };
    });
  }

  /** Adds the events of notices that `blind` asks for. Each has a sender, who may need another to be told. */
  private withNeededEvents(bare: Plan, places: readonly OwnEvent[]): { plan: Plan; needed: readonly OwnEvent[] } {
    for (let [plan, needed] = [bare, new Array<OwnEvent>()]; ; plan = this.planFor(needed)) {
      const { mustHear, chart } = plan;
      const written = (node: Node): Node | undefined => writtenNode(chart.origins.get(node));
      const open = places.filter((place) => !needed.includes(place));
      let more = open.filter(({ node, next }) =>
        mustHear.exits.some(
          ({ from, to }) => written(from.node.owner ?? from.node) === node && next && written(to.node) === next,
        ),
      );
      // One that a hub sends after a join or a call can also be the event before its next dialogues.
      if (more.length === 0)
        more = open.filter(({ node, next }) => !next && [...mustHear.unled].some((one) => written(one) === node));
      if (more.length === 0) return { plan, needed };
      needed = places.filter((place) => needed.includes(place) || more.includes(place));
    }
  }

  /** Prunes events of notices first, then notices, and so on in turn. */
  private pruned(start: Plan, given: readonly OwnEvent[], needed: readonly OwnEvent[]): Protocol {
    let [plan, events] = [start, given];
    for (let isPruned = false; ; isPruned = true) {
      const used = plan.ownEventsInUse();
      const count = events.length;
      const spare = events.filter((event) => !needed.includes(event) || !used.has(event));
      byHalves(spare, (some) => {
        const fewer = events.filter((event) => !some.includes(event));
        const other = this.planFor(fewer);
        other.follow(plan);
        if (!other.force() || !this.passes(other)) return false;
        [plan, events] = [other, fewer];
        return true;
      });
      if (isPruned && events.length === count) return plan.completed();
      const current = plan;
      prune(current, () => this.causes(current.completed())[0]);
    }
  }

  private passes(plan: Plan): boolean {
    return !plan.judge() && (plan.isPlain || this.causes(plan.completed()).length === 0);
  }

  private causes(chart: Protocol): Cause[] {
    return causesIn(analysisFor(chart, "heeded", this.budget), this.budget);
  }
}

/** An event of notices before a node stands for that node. */
function writtenNode(origin: Node | OwnEvent | undefined): Node | undefined {
  return origin && "sender" in origin ? (origin.next ? undefined : origin.node) : origin;
}
