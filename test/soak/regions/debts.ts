// What only the agents know, and what decides whether a failure may end a conversation: which words have got through.
import type { Entry } from "../../../src/runtime/core/regions/state.js";
import type { State } from "../../../src/runtime/core/state.js";

interface Standing {
  /** The peers that have yet to acknowledge an event, other than a mark alone. */
  readonly owing: readonly string[];
  /** Those that have said that their part is over. */
  readonly over: readonly string[];
  readonly names: readonly string[];
  /** The step that abandons still changes them. */
  readonly entries: readonly Entry[];
}

/** Each agent's, as of its last step before it gave the conversation up. */
export class Debts {
  private readonly standings = new Map<string, Standing>();

  note({ settings, peers, threads, abandoned }: State): void {
    if (abandoned) return;
    const owing = peers.filter(({ sent, acknowledged, mark }) => acknowledged < sent - Number(mark === sent));
    this.standings.set(settings.self, {
      owing: owing.map(({ name }) => name),
      over: peers.flatMap(({ name, over }) => (over ? name : [])),
      names: peers.map(({ name }) => name),
      entries: threads.flatMap((thread) => thread?.regions?.open.flatMap(({ entry }) => entry ?? []) ?? []),
    });
  }

  /** The agents that wait for its acknowledgement. */
  creditorsOf(agent: string): string[] {
    return [...this.standings].flatMap(([other, { owing }]) => (owing.includes(agent) ? other : []));
  }

  isOverAt(keeper: string, agent: string): boolean {
    return this.standings.get(keeper)?.over.includes(agent) === true;
  }

  /** Whether a keeper needs its answer to a stop, or can leave a region only by its interrupt. */
  isAwaited(agent: string): boolean {
    return [...this.standings.values()].some(({ names, entries }) =>
      entries.some(({ awaited, unanswered }) => awaited.includes(agent) || unanswered?.has(names.indexOf(agent))),
    );
  }
}
