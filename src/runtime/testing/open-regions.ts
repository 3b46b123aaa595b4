// The regions of one conversation that are open, as their keepers' traces tell.
import type { Clock } from "../clock.js";
import type { Trace } from "../core/trace.js";

export interface Entry {
  readonly keeper: string;
  readonly number: number;
  readonly protocol: string;
  readonly region: number;
  readonly since: number;
  /** Those whose failure it handles. */
  readonly guarded: readonly string[];
  readonly members: Set<string>;
}

export class OpenRegions {
  /** Oldest first. */
  entries: readonly Entry[] = [];

  constructor(private readonly clock: Clock) {}

  follow(trace: Trace): void {
    if (trace.type === "entered") {
      const { agent: keeper, entry: number, protocol, region, guarded } = trace;
      const entry = { keeper, number, protocol, region, since: this.clock.now(), guarded, members: new Set<string>() };
      this.entries = [...this.entries, entry];
    } else if (trace.type === "member") this.find(trace)?.members.add(trace.member);
    else if (trace.type === "left") {
      const left = this.find(trace);
      this.entries = this.entries.filter((entry) => entry !== left);
    }
  }

  private find({ agent, entry }: { readonly agent: string; readonly entry: number }): Entry | undefined {
    return this.entries.find(({ keeper, number }) => keeper === agent && number === entry);
  }
}
