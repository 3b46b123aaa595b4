// The notices from which pruning starts: every event tells everyone that it can which event it is.
import { hasDeadline } from "../joint/graph.js";
import { namesBound } from "../joint/liveness.js";
import { eventKey } from "../joint/print.js";
import { around } from "../joint/states.js";
import { isMarkAlone, isUnseen, type Position } from "../projection/position.js";
import { isOwnEvent, type Plan } from "./plan.js";
import { UNSEEN } from "./points.js";
import { FIRST, NONE, type Entry, type Hearer, type Site } from "./sites.js";

/** A label for each `text` is enough for those who hear every event. Others may need one for each `site`. */
export function tellAll(plan: Plan, labelBy: "text" | "site"): void {
  const concerned = concernedIn(plan);
  const byText = new Map<string | Site, number>();
  for (const site of plan.sites.all) {
    const { event, from, staysIn } = site.transition;
    // Those outside an `among` do not know which state it is left from, so its text would not tell them the event.
    const leaves = around(from.state).some((state) => state.among && !staysIn.includes(state));
    // Members should learn what they need under a deadline, where one that has died is only dropped.
    const key = labelBy === "site" || isOwnEvent(site) || leaves || hasDeadline(from.owner) ? site : eventKey(event);
    const label = byText.get(key) ?? FIRST + 1 + byText.size;
    byText.set(key, label);
    for (const entry of site.entries) if (entry.label !== NONE || isTold(entry, concerned)) plan.set(entry, label);
  }
}

/**
 * A role is told of every event. A bound name is told when it is bound, and in place of a role that cannot be. Not
 * every sender knows such a name, so a member that is told more than concerns it could be left waiting.
 */
function isTold({ site, recipient, hearers }: Entry, concerned: ReadonlySet<Position>): boolean {
  if (recipient.isRole) return true;
  const isConcerned = ({ step }: Hearer): boolean => concerned.has(step.from);
  if (hearers.every(isConcerned))
    return (
      namesBound(site.transition.event).includes(recipient.name) ||
      hearers.some(({ entries }) => !entries[0]?.recipient.isRole)
    );
  const suits = (entry: Entry): boolean => entry.recipient.isRole || entry.hearers.every(isConcerned);
  return hearers.some((one) => isConcerned(one) && one.bare === UNSEEN && !one.entries.some(suits));
}

/** Where a member may still have a part, or has had no chance to hear that it has none. */
function concernedIn({ survey, sites }: Plan): Set<Position> {
  if (sites.recipients.every(({ isRole }) => isRole)) return new Set();
  const tellable = new Set(
    sites.all.flatMap(({ entries }) => entries.flatMap(({ hearers }) => hearers.map(({ step }) => step))),
  );
  const found = new Set(
    survey.analysis.modules.flatMap(({ positions }) => positions.filter(({ involves }) => involves)),
  );
  for (const { steps } of found)
    for (const step of steps) if ((isUnseen(step) || isMarkAlone(step)) && !tellable.has(step)) found.add(step.to);
  return found;
}
