// What both cancels share: a network in virtual time, a client that cancels on cue, and the moments that follow.
import { createAgent, memoryNetwork, type Agent } from "psc-lang/runtime";

export const ROUND_TRIP = 80;

/** In round trips from the client's choice. */
export interface Delays {
  /** Until the keeper has taken the cancel. */
  readonly taken: number;
  /** Until the last member has its mark. */
  readonly marked: number;
}

export const never = (): Promise<never> => new Promise(() => {});

export class Cue {
  give = (): void => {};
  readonly given = new Promise<void>((resolve) => (this.give = resolve));
}

export class Stage {
  readonly network = memoryNetwork({ latency: ROUND_TRIP / 2, rush: true });
  private readonly agents: Agent[] = [];
  private readonly marked = new Map<string, number>();
  private chosenAt = Number.NaN;
  private takenAt = Number.NaN;

  async open(name: string): Promise<Agent> {
    const agent = await createAgent({ name, transport: this.network });
    this.agents.push(agent);
    return agent;
  }

  sleep(roundTrips: number): Promise<void> {
    return this.network.sleep(roundTrips * ROUND_TRIP);
  }

  choose(): void {
    this.marked.clear();
    this.chosenAt = this.network.clock.now();
  }

  /** The keeper's observer of `cancel`. */
  readonly take = (): void => void (this.takenAt = this.network.clock.now());

  /** An `end` hook for an agent. Only its mark, or for the client the keeper's word, tells it of this final. */
  ending(name: string): (ending: { readonly final?: string | undefined }) => void {
    return ({ final }) => {
      if (final === "Cancelled") this.marked.set(name, this.network.clock.now());
    };
  }

  delays(members: readonly string[]): Delays {
    const unmarked = members.filter((name) => !this.marked.has(name));
    if (unmarked.length > 0) throw new Error(`no mark has reached ${unmarked.join(", ")}`);
    const since = (time: number): number => (time - this.chosenAt) / ROUND_TRIP;
    return { taken: since(this.takenAt), marked: since(Math.max(...this.marked.values())) };
  }

  async close(): Promise<void> {
    await Promise.all(this.agents.map((agent) => agent.close()));
  }
}
