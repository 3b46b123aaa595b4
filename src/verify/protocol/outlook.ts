// Where the casts that a model lacks leave an agent's knowledge open.
import { includes, listOf, type Names } from "../../joint/run/agents.js";
import type { Outlook } from "../explicit/graph-model.js";
import type { SizeLists } from "./sizes.js";
import type { World } from "./world.js";

/**
 * The opener knows the cast. Any other agent could be in one that the model lacks. That may matter if such a cast
 * enables more, or if the agent has ruled out every size but those at an edge: those with no size here just above them.
 */
export class CastOutlook implements Outlook<World> {
  leftOpen = false;
  private closed = false;

  constructor(
    private readonly sizes: SizeLists,
    private readonly enablesAll: boolean,
  ) {}

  takesPart(agent: number, { cast }: World): boolean {
    return [...cast.values()].some((agents) => includes(agents, agent));
  }

  mayMiss(agent: number, worlds: readonly World[]): boolean {
    if (this.closed || worlds.every(({ opener }) => opener === agent)) return false;
    const misses = [...this.sizes.keys()].some(
      (group) => !this.enablesAll || worlds.every(({ cast }) => this.isEdge(group, cast)),
    );
    this.leftOpen ||= misses;
    return misses;
  }

  isAtEdge(cast: Names): boolean {
    return [...this.sizes.keys()].some((group) => this.isEdge(group, cast));
  }

  /** From now on there are no other casts. */
  close(): void {
    this.closed = true;
  }

  private isEdge(group: string, cast: Names): boolean {
    return !this.sizes.get(group)?.includes(listOf(cast.get(group) ?? 0n).length + 1);
  }
}
