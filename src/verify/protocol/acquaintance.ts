// Which groups have members that a viewer can tell apart. The others make for a far smaller model.
import type { Agents, Names } from "../../joint/run/agents.js";

/** Thrown where a model turns out to rest on a wrong guess. The guess is mended, and the model must be built again. */
export const toldApart = new Error("a viewer tells members apart");

/** It starts from the guess that no viewer does. */
export class Acquaintance {
  /** Their members are not interchangeable. */
  readonly distinct = new Set<string>();
  /** A viewer that does not know the cast tells their members apart. */
  readonly anonymous = new Set<string>();

  constructor(private readonly groups: readonly string[]) {}

  /** Each member of the role is a viewer, and knows who it is itself. */
  addViewers(role: string): void {
    this.distinct.add(role);
    this.anonymous.add(role);
  }

  /** A viewer learns who these agents are. The `viewers` are told apart in any case. */
  sees(agents: Agents, cast: Names, viewers: Agents, knowsCast: boolean): void {
    for (const group of this.groups) {
      const members = (cast.get(group) ?? 0n) & ~viewers;
      const seen = agents & members;
      if (seen === 0n || seen === members || (knowsCast ? this.distinct : this.anonymous).has(group)) continue;
      this.distinct.add(group);
      if (!knowsCast) this.anonymous.add(group);
      throw toldApart;
    }
  }
}
