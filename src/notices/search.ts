// Finds the notices of one protocol and of all that it calls. They shape fingerprints and handlers' names, so whatever
// this gives for a protocol that passes, every later release must give too.
import { emptyLoop } from "../checks/empty-loop.js";
import type { Node, Protocol } from "../joint/model.js";
import type { Reason } from "../joint/notices.js";
import { withGuards } from "../reachability/guards.js";
import { tellsNews } from "./already-heard.js";
import { placesAtBorders } from "./borders.js";
import type { SearchBudget } from "./budget.js";
import { analysisFor, refusalsIn, type Refusal } from "./judge.js";
import { opensDialogues, placesForOwnEvents, type OwnEvent } from "./own-events.js";
import { isOwnEvent, Plan } from "./plan.js";
import { byHalves, prune } from "./prune.js";
import { survey, type Survey } from "./survey.js";
import { tellAll } from "./tell-all.js";

/** Where notices cannot mend every finding, the chart has those that leave the fewest roles with one. */
export function findNotices(written: Protocol, budget: SearchBudget): Protocol {
  return new Search(written, budget).run();
}

class Search {
  constructor(
    private readonly written: Protocol,
    private readonly budget: SearchBudget,
  ) {}

  run(): Protocol {
    const { written, budget } = this;
    const bare = survey(written, [], budget);
    if (this.passesAsWritten(bare)) return written;
    budget.checkSize();

    const places = placesIn(bare);
    const { chart, needed } = this.withNeededEvents(bare, places);
    const plan = new Plan(chart, budget);
    if (plan.force() && this.passes(plan)) return this.pruned(plan, needed, needed);

    const forced = plan.completed();
    tellAll(plan, "text");
    if (plan.force() && this.passes(plan)) return this.pruned(plan, needed, needed);

    const telling = needed.length < places.length ? this.planFor(places) : plan;
    telling.force();
    for (const labelBy of telling === plan ? (["site"] as const) : (["text", "site"] as const)) {
      tellAll(telling, labelBy);
      if (telling.force() && this.passes(telling)) return this.pruned(telling, places, needed);
    }

    // A role that cannot be told enough would now be blamed for what it has been told, so that is taken back.
    tellAll(telling, "text");
    const faulty = this.faultyRoles(telling.completed());
    telling.takeBack((module) => faulty.has(module.name));
    if (telling.force() && this.passes(telling)) return this.pruned(telling, places, needed);
    const told = telling.completed();
    return this.faultyRoles(told).size < this.faultyRoles(forced).size ? told : forced;
  }

  private faultyRoles(chart: Protocol): Set<string | undefined> {
    return new Set(this.refusals(chart).map(({ module }) => module?.name));
  }

  /** As the checker does, it tries guards as free and as heeded. */
  private passesAsWritten({ analysis, mustHear: { events, exits, unled } }: Survey): boolean {
    if (events.size + exits.length + unled.size > 0) return false;
    if (refusalsIn(analysis, this.budget).length === 0) return true;
    return (
      withGuards(analysis.joint.protocols).size > 0 &&
      refusalsIn(analysisFor(this.written, "free", this.budget), this.budget).length === 0
    );
  }

  private planFor(events: readonly OwnEvent[]): Plan {
    return new Plan(survey(this.written, events, this.budget), this.budget);
  }

  /** Adds the events of notices that `blind` asks for. Each has a sender, who may need another to be told. */
  private withNeededEvents(bare: Survey, places: readonly OwnEvent[]): { chart: Survey; needed: readonly OwnEvent[] } {
    for (let [chart, needed] = [bare, new Array<OwnEvent>()]; ; chart = survey(this.written, needed, this.budget)) {
      const { mustHear, origins } = chart;
      const written = (node: Node): Node | undefined => writtenNode(origins.get(node));
      const exits = mustHear.exits.map(({ from, to }) => [written(from.node.owner ?? from.node), written(to.node)]);
      const unled = new Set(Array.from(mustHear.unled, written));
      const timed = new Set(Array.from(mustHear.timed, written));
      const open = places.filter((place) => !needed.includes(place));
      let more = open.filter(({ node, next }) => !next && timed.has(node));
      if (more.length === 0)
        more = open.filter(({ node, next }) => next && exits.some(([from, to]) => from === node && to === next));
      // One that a hub sends after a join or a call can also be the event before its next dialogues.
      if (more.length === 0) more = open.filter(({ node, next }) => !next && unled.has(node));
      if (more.length === 0) return { chart, needed };
      needed = places.filter((place) => needed.includes(place) || more.includes(place));
    }
  }

  /** The notices that are events of their own go first, so that one stays only where no written event can do its work. */
  private pruned(start: Plan, given: readonly OwnEvent[], needed: readonly OwnEvent[]): Protocol {
    let [plan, events] = [start, given];
    const check = (): Reason | undefined => this.refusals(plan.completed())[0]?.reason;
    if (events.length > 0) prune(plan, check, ({ site }) => isOwnEvent(site) && !site.transition.from.owner);
    for (let isPruned = false; ; isPruned = true) {
      const count = events.length;
      // An event that `blind` did not ask for makes some notices forced only by being there.
      const [used, wanted] = [plan.ownEventsWith(() => true), plan.ownEventsWith((entry) => !plan.obligation(entry))];
      const spare = events.filter((event) => !(needed.includes(event) ? used : wanted).has(event));
      const remove = (some: readonly OwnEvent[], mayForce: boolean): boolean => {
        const fewer = events.filter((event) => !some.includes(event));
        const other = this.planFor(fewer);
        other.follow(plan);
        if ((!mayForce && other.lacksForced) || !other.force() || !this.passes(other)) return false;
        [plan, events] = [other, fewer];
        return true;
      };
      const outer = spare.filter((event) => !opensDialogues(event));
      byHalves(outer, (some) => remove(some, true));
      // The others go only if no notice has to take their place, as that could be one outside a deadline.
      const kept = plan.ownEventsWith(isPruned ? tellsNews(plan.sites) : () => true);
      const idle = events.filter((event) => !kept.has(event) && !outer.includes(event));
      byHalves(idle, (some) => remove(some, false));
      if (isPruned && events.length === count) return plan.completed();
      prune(plan, check, () => true);
    }
  }

  private passes(plan: Plan): boolean {
    return !plan.judge() && (plan.survey.isPlain || this.refusals(plan.completed()).length === 0);
  }

  private refusals(chart: Protocol): Refusal[] {
    return refusalsIn(analysisFor(chart, "heeded", this.budget), this.budget);
  }
}

function placesIn({ analysis, ranks, origins, isPlain }: Survey): OwnEvent[] {
  // An event on the way round would hide an `empty-loop`, which is not for notices to mend.
  if (isPlain || [...emptyLoop(analysis)].length > 0) return [];
  const written = (node: Node): Node => writtenNode(origins.get(node)) ?? node;
  return [...placesForOwnEvents(analysis.modules, ranks), ...placesAtBorders(analysis, ranks)].map((place) => {
    return { ...place, node: written(place.node), next: place.next && written(place.next) };
  });
}

/** An event of notices before a node stands for that node. */
function writtenNode(origin: Node | OwnEvent | undefined): Node | undefined {
  return origin && "sender" in origin ? (origin.next ? undefined : origin.node) : origin;
}
