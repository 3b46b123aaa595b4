// Holds the marks that agents have seen against those that a run gives them.
import { marksOf } from "./entries.js";
import type { Agent } from "./events.js";
import type { Move } from "./semantics.js";

/** For each agent, how far along its marks the runs can be: `"2 bank"`. One more than it has seen means that it missed some. */
export type MarksSeen = Set<string>;

export class MarkLog {
  private readonly seen: [Agent, readonly boolean[]][];
  private readonly hasFailed: (agent: Agent) => boolean;
  /** Those that a failed agent has sent to. If that did not arrive, they may be no members. */
  private readonly unsure = new Set<Agent>();

  constructor(seen: Readonly<Record<Agent, readonly boolean[]>>, hasFailed: (agent: Agent) => boolean) {
    this.seen = Object.entries(seen);
    this.hasFailed = hasFailed;
  }

  start(): MarksSeen {
    return new Set(this.seen.map(([agent]) => `0 ${agent}`));
  }

  after(before: MarksSeen, move: Move): string[] {
    if (this.hasFailed(move.actor)) for (const agent of move.involved) this.unsure.add(agent);
    return this.seen.flatMap(([agent, marks]) => {
      const missed = marks.length + 1;
      let counts = Array.from({ length: missed + 1 }, (_, count) => count).filter((count) =>
        before.has(`${count} ${agent}`),
      );
      // Only an agent whose part is over does not wait for a mark.
      if (move.involved.includes(agent) && !this.hasFailed(agent)) counts = counts.filter((count) => count < missed);
      for (const { leaving } of marksOf(move, agent))
        counts = counts.flatMap((count) => [
          ...(count >= marks.length ? [missed] : marks[count] === (leaving.by === "interrupt") ? [count + 1] : []),
          ...(this.unsure.has(agent) ? [count] : []),
        ]);
      return counts.map((count) => `${count} ${agent}`);
    });
  }

  wrong(ends: readonly MarksSeen[]): Agent[] {
    const fits = (agent: Agent, { length }: readonly boolean[]) =>
      ends.some((end) => end.has(`${length} ${agent}`) || end.has(`${length + 1} ${agent}`));
    return this.seen.flatMap(([agent, marks]) => (fits(agent, marks) ? [] : agent));
  }
}
