// Takes notices away and merges their labels, for as long as the protocol still passes.
import type { Reason } from "../joint/notices.js";
import { eventKey } from "../joint/print.js";
import { isOwnEvent, type Plan } from "./plan.js";
import { FIRST, NONE, type Entry } from "./sites.js";

/** Notices to one recipient that are removed, or given another label, together. */
type Batch = readonly Entry[];

/** The ways to batch removals: by the event's text, by its place in the text, and singly. */
const batchings: readonly ((entry: Entry) => unknown)[] = [
  ({ site }) => eventKey(site.transition.event),
  ({ site }) => site.transition.event,
  (entry) => entry,
];

/** Tries all the items at once, and if that fails each half, the earlier first. */
export function byHalves<Item>(items: readonly Item[], attempt: (some: readonly Item[]) => boolean): void {
  if (items.length === 0 || attempt(items) || items.length === 1) return;
  const middle = Math.ceil(items.length / 2);
  byHalves(items.slice(0, middle), attempt);
  byHalves(items.slice(middle), attempt);
}

/**
 * Prunes the notices that are `open` in a plan that passes. `check` asks the checker itself, which takes far longer than
 * the plan's own judgement. So it is asked about many changes at once, and about fewer only if it refuses them.
 */
export function prune(plan: Plan, check: () => Reason | undefined, open: (entry: Entry) => boolean): void {
  const byRecipient = plan.sites.recipients.map(({ entries }) => entries.filter(open).sort(ownFirst));
  const all = byRecipient.flat();
  const before = labelsOf(all);
  new Pruner(plan, undefined).run(byRecipient);
  if (plan.survey.isPlain || hasLabels(all, before) || !check()) return;
  setLabels(plan, all, before);
  new Pruner(plan, check).run(byRecipient);
}

class Pruner {
  /** Each attempt goes to the checker. */
  private strict = false;

  constructor(
    private readonly plan: Plan,
    private readonly check: (() => Reason | undefined) | undefined,
  ) {}

  /** One removal can free another, so it goes round until every recipient has had a turn that changed nothing. */
  run(byRecipient: readonly Batch[]): void {
    for (let [turn, unchanged] = [0, 0]; unchanged < byRecipient.length; turn++) {
      const entries = byRecipient[turn % byRecipient.length] ?? [];
      const before = labelsOf(entries);
      this.remove(entries);
      this.merge(entries);
      unchanged = hasLabels(entries, before) ? unchanged + 1 : 0;
    }
  }

  /** A notice that is forced goes back to the first label. */
  private remove(entries: Batch): void {
    const least = (entry: Entry): number => (this.plan.obligation(entry) ? FIRST : NONE);
    const attempt = (batches: readonly Batch[]): boolean => {
      const all: Entry[] = [];
      for (const batch of batches) for (const entry of batch) all.push(entry);
      const reason = this.attempt(all, all.map(least));
      if (all.length === 1 && all[0]) all[0].because = reason;
      return !reason;
    };
    let tried = { entries: 0, batches: 0 };
    for (const keyOf of batchings) {
      const removable = entries.filter((entry) => entry.label !== NONE && entry.label !== least(entry));
      const batches = groupBy(removable, keyOf);
      // Each batching splits the one before, so with the same counts the batches are those that have just failed.
      if (removable.length === tried.entries && batches.length === tried.batches) continue;
      tried = { entries: removable.length, batches: batches.length };
      this.confirmed(entries, batches, (some) => byHalves(some, attempt));
    }
  }

  /** Gives each label's notices the first earlier label that will take them. */
  private merge(entries: Batch): void {
    const sent = entries.filter(({ label }) => label !== NONE);
    const isFirst = ([entry]: Batch): number => Number(entry?.label === FIRST);
    const batches = groupBy(sent, ({ label }) => label).sort((a, b) => isFirst(b) - isFirst(a));
    this.confirmed(entries, batches, (some) => {
      const earlier = new Set(batches.slice(0, batches.indexOf(some[0] ?? [])).map(([entry]) => entry?.label ?? NONE));
      for (const batch of some) {
        for (const label of earlier)
          if (
            !this.attempt(
              batch,
              batch.map(() => label),
            )
          )
            break;
        earlier.add(batch[0]?.label ?? NONE);
      }
    });
  }

  /** Keeps what `change` does to the batches if the checker agrees, and otherwise tries it on fewer. */
  private confirmed(entries: Batch, batches: readonly Batch[], change: (some: readonly Batch[]) => void): void {
    const { check } = this;
    if (!check) return change(batches);
    byHalves(batches, (some) => {
      const before = labelsOf(entries);
      this.strict = some.length === 1;
      change(some);
      if (this.strict || hasLabels(entries, before) || !check()) return true;
      setLabels(this.plan, entries, before);
      return false;
    });
  }

  /** Gives the notices these labels, unless that causes a finding. */
  private attempt(entries: Batch, labels: readonly number[]): Reason | undefined {
    const before = labelsOf(entries);
    setLabels(this.plan, entries, labels);
    const reason = this.plan.judge() ?? (this.strict ? this.check?.() : undefined);
    if (reason) setLabels(this.plan, entries, before);
    return reason;
  }
}

function ownFirst(a: Entry, b: Entry): number {
  return Number(isOwnEvent(b.site)) - Number(isOwnEvent(a.site));
}

function labelsOf(entries: Batch): number[] {
  return entries.map(({ label }) => label);
}

function hasLabels(entries: Batch, labels: readonly number[]): boolean {
  return entries.every(({ label }, index) => label === labels[index]);
}

function setLabels(plan: Plan, entries: Batch, labels: readonly number[]): void {
  let index = 0;
  for (const entry of entries) plan.set(entry, labels[index++] ?? NONE);
}

function groupBy(entries: Batch, keyOf: (entry: Entry) => unknown): Batch[] {
  const groups = new Map<unknown, Entry[]>();
  for (const entry of entries) if (!groups.get(keyOf(entry))?.push(entry)) groups.set(keyOf(entry), [entry]);
  return [...groups.values()];
}
