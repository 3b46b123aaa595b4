// At which steps the agent under test crashes, and for how long it is down.
import { checkDuration, checkNumber } from "../quantities.js";
import { seeded } from "../random.js";

export interface CrashOptions {
  /**
   * Gives the agent under test a store, and crashes and restarts it. `true` and `"everywhere"` run each seed without
   * a crash first. Then `true` runs it once more, with one to three crashes, and `"everywhere"` once for each step.
   * Numbers are the steps themselves, from 1, as a failure names them.
   */
  readonly crashes?: boolean | "everywhere" | number | readonly number[];
  /** Milliseconds from a crash to the restart. By default it varies, from none to long enough for any timer. */
  readonly downtime?: number;
}

export interface Crash {
  /** Counted from 1, and on through restarts. */
  readonly step: number;
  /** Such as "after on.order of Shop.Seller had run, before its commit". */
  readonly when: string;
  /** How many of the run's events had happened. */
  readonly events: number;
  /** In milliseconds. */
  readonly downtime: number;
}

/** A further crash comes within so many steps, and so often while the agent recovers. */
const NEAR = 8;

/** The steps of a seed's first run. There are none if the agent is to have no store. */
export function firstPlan({ crashes = false, downtime }: CrashOptions): readonly number[] | undefined {
  if (downtime !== undefined) checkDuration("downtime", downtime);
  if (crashes === false) return undefined;
  if (crashes === true || crashes === "everywhere") return [];
  const steps = [crashes].flat();
  const expected = 'true, "everywhere", or steps that are whole numbers from 1';
  for (const step of steps) checkNumber("crashes", step, expected, (count) => Number.isInteger(count) && count > 0);
  return steps;
}

/** The steps of a seed's other runs, once its first has had `count` steps. */
export function furtherPlans({ crashes }: CrashOptions, seed: number, count: number): (readonly number[])[] {
  if (crashes === "everywhere") return Array.from({ length: count }, (_, index) => [index + 1]);
  if (crashes !== true || count === 0) return [];
  const random = seeded(seed + 0.125);
  let step = 0;
  const next = (range: number): number => (step += 1 + Math.floor(random() * range));
  const steps = [next(count)];
  while (steps.length < 3 && random() < 0.5) steps.push(next(random() < 0.5 ? NEAR : count));
  return [steps];
}

/** It depends only on the seed and the step, so that a replay has the same. */
export function downtimeAt(seed: number, step: number, durations: readonly number[]): number {
  const random = seeded(seeded(seed + 0.375)() + step);
  const kind = random();
  const longest =
    kind < 0.25 ? 0 : kind < 0.7 ? Math.min(20_000, ...durations) / 20 : 2 * Math.max(30_000, ...durations);
  return Math.round(longest * random());
}
