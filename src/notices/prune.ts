// Takes notices away and merges their labels, for as long as the protocol still passes.
import { eventKey } from "../joint/print.js";
import type { Cause } from "./judge.js";
import { FIRST, NONE, type Entry, type Plan, type Recipient } from "./plan.js";

/** Notices that are removed, or given another label, together. */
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
 * The plan must pass. `check` asks the checker itself, which takes far longer than the plan's own judgement. So it is
 * asked about many changes at once, and about fewer only if it refuses them.
 */
export function prune(plan: Plan, check: () => Cause | undefined): void {
  const entries = plan.recipients.flatMap((recipient) => recipient.entries);
  const before = entries.map(({ label }) => label);
  new Pruner(plan, undefined).run();
  if (plan.isPlain || isSame(entries, before) || !check()) return;
  setAll(plan, entries, before);
  new Pruner(plan, check).run();
}

class Pruner {
  /** Each attempt goes to the checker. */
  private strict = false;

  constructor(
    private readonly plan: Plan,
    private readonly check: (() => Cause | undefined) | undefined,
  ) {}

  /** One removal can free another, so it goes round until no recipient has changed since its own last turn. */
  run(): void {
    const { recipients } = this.plan;
    for (let unchanged = 0; unchanged < recipients.length;)
      for (const recipient of recipients) {
        const before = recipient.entries.map(({ label }) => label);
        this.removeFrom(recipient);
        this.merge(recipient);
        unchanged = isSame(recipient.entries, before) ? unchanged + 1 : 0;
        if (unchanged === recipients.length) return;
      }
  }

  private removeFrom(recipient: Recipient): void {
    // A notice of its own goes first, so that one stays only where no written event can do its work.
    const isWritten = ({ site }: Entry): number => Number(site.transition.event.acts.length > 0);
    const entries = recipient.entries.toSorted((a, b) => isWritten(a) - isWritten(b));
    const least = (entry: Entry): number => (this.plan.obligation(entry) ? FIRST : NONE);
    const remove = (batches: readonly Batch[]): boolean => {
      const all = batches.flat();
      const cause = this.attempt(all, all.map(least));
      if (all.length === 1 && all[0]) all[0].because = cause;
      return !cause;
    };
    let tried = 0;
    for (const keyOf of batchings) {
      const removable = (): Entry[] => entries.filter((entry) => entry.label !== NONE && entry.label !== least(entry));
      const batches = groupBy(removable(), keyOf);
      if (batches.length === tried) continue;
      this.confirmed(recipient, batches, (some) => byHalves(some, remove));
      const left = removable();
      // If none has gone and the next batches are no finer, they are the same.
      tried = left.length === batches.flat().length ? batches.length : 0;
    }
  }

  /** Gives each label's notices the first earlier label that will take them. */
  private merge(recipient: Recipient): void {
    const classes = groupBy(
      recipient.entries.filter(({ label }) => label !== NONE),
      ({ label }) => label,
    ).sort((a, b) => Number(b[0]?.label === FIRST) - Number(a[0]?.label === FIRST));
    this.confirmed(recipient, classes, (some) => {
      const earlier = new Set(classes.slice(0, classes.indexOf(some[0] ?? [])).map(([first]) => first?.label));
      for (const batch of some) {
        for (const label of earlier)
          if (
            label !== undefined &&
            !this.attempt(
              batch,
              batch.map(() => label),
            )
          )
            break;
        earlier.add(batch[0]?.label);
      }
    });
  }

  /** Keeps what `change` does to the batches if the checker agrees, and otherwise tries it on fewer. */
  private confirmed(recipient: Recipient, batches: readonly Batch[], change: (some: readonly Batch[]) => void): void {
    const { check } = this;
    if (!check) return change(batches);
    byHalves(batches, (some) => {
      const before = recipient.entries.map(({ label }) => label);
      this.strict = some.length === 1;
      change(some);
      if (this.strict || isSame(recipient.entries, before) || !check()) return true;
      setAll(this.plan, recipient.entries, before);
      return false;
    });
  }

  /** Gives the notices these labels, unless that causes a finding. */
  private attempt(entries: Batch, labels: readonly number[]): Cause | undefined {
    const before = entries.map(({ label }) => label);
    setAll(this.plan, entries, labels);
    const cause = this.plan.judge() ?? (this.strict ? this.check?.() : undefined);
    if (cause) setAll(this.plan, entries, before);
    return cause;
  }
}

function setAll(plan: Plan, entries: Batch, labels: readonly number[]): void {
  entries.forEach((entry, index) => plan.set(entry, labels[index] ?? NONE));
}

function isSame(entries: Batch, labels: readonly number[]): boolean {
  return entries.every(({ label }, index) => label === labels[index]);
}

function groupBy(entries: Batch, keyOf: (entry: Entry) => unknown): Batch[] {
  const groups = new Map<unknown, Entry[]>();
  for (const entry of entries) if (!groups.get(keyOf(entry))?.push(entry)) groups.set(keyOf(entry), [entry]);
  return [...groups.values()];
}
