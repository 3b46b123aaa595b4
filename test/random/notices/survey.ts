// Tries many specifications with notices, and counts what they have shown.
import { Totals } from "../../soak/soak.js";
import { noticesSpec } from "./specs.js";
import { Trial, type Effort } from "./trial.js";

export const thorough: Effort = { states: 200, savings: 12, extras: [0, 2], soakEvery: 5 };

export class Survey {
  readonly counts: Record<string, number> = {};
  readonly totals = new Totals();
  /** By shape, of the specifications whose errors are all of the kinds that notices mend. */
  readonly shares: Record<string, { mendable: number; passed: number; walled: number; unknown: number }> = {};

  constructor(private readonly effort: Effort) {}

  /** Gives the promises that the seed's specification breaks. */
  async add(seed: number, text = noticesSpec(seed)): Promise<string[]> {
    const note = (what: string, times = 1) => void (this.counts[what] = (this.counts[what] ?? 0) + times);
    const trial = new Trial(seed, text, this.effort, note);
    note("specifications");
    if (trial.isMendable) {
      const share = (this.shares[trial.shape] ??= { mendable: 0, passed: 0, walled: 0, unknown: 0 });
      share.mendable++;
      if (trial.completed.ok) share.passed++;
      else if (trial.hasSenderOutside) share.walled++;
      // The errors that notices mend can hide this one.
      else if (trial.completed.diagnostics.some(({ code }) => code === "unknown-recipient")) share.unknown++;
    }
    const problems: string[] = [];
    for (const [name, promise] of Object.entries(trial.promises(this.totals)))
      try {
        await promise();
      } catch (error) {
        problems.push(`${name}: ${(error as Error).message}`);
      }
    return problems;
  }

  report(): string[] {
    const { conversations, notices, unstarted, endings } = this.totals;
    const shares = Object.entries(this.shares).map(
      ([shape, { mendable, passed, walled, unknown }]) =>
        `with ${shape}, notices mend ${passed} of ${mendable}; of the rest ${walled} have a sender outside an among, and ${unknown} an unknown recipient`,
    );
    return [
      ...Object.keys(this.counts)
        .toSorted()
        .map((what) => `${this.counts[what]} ${what}`),
      ...shares.toSorted(),
      `${conversations} conversations with outages: ${JSON.stringify(endings)}`,
      `${notices} notices in those; ${unstarted} times an agent had only notices, and ran no code`,
    ];
  }
}
