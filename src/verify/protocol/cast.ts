// The agents of a bounded model, and the ways to cast them.
import type { Protocol } from "../../joint/model.js";
import { listOf, only, selections, type Agents, type Names } from "../../joint/run/agents.js";
import type { StateBudget } from "../explicit/graph.js";
import type { SizeLists } from "./sizes.js";

export class Company {
  /** By role, all who can play it. */
  readonly pools = new Map<string, Agents>();
  readonly names: string[] = [];

  constructor(
    private readonly protocol: Protocol,
    private readonly sizes: SizeLists,
    budget: StateBudget,
  ) {
    for (const { name } of protocol.roles) {
      const size = sizes.get(name)?.at(-1);
      // Every operation on a set of agents takes longer with each one.
      budget.spend(size === undefined ? 1 : size ** 2 / 8);
      let pool = 0n;
      for (let count = 1; count <= (size ?? 1); count++)
        pool |= only(this.names.push(size === undefined ? name : `${name}#${count}`) - 1);
      this.pools.set(name, pool);
    }
  }

  name(agent: number): string {
    return this.names[agent] ?? "";
  }

  list(agents: Agents): string {
    const names = listOf(agents).map((agent) => this.name(agent));
    return names.length === 1 ? names.join() : `{${names.join(", ")}}`;
  }

  /**
   * One cast for each size of each group. For an `anonymous` group, one for each choice of members, or else
   * hearing of the third would show that there is a second.
   */
  *casts(anonymous: ReadonlySet<string>, from = 0, names: Names = new Map()): Iterable<Names> {
    const role = this.protocol.roles[from]?.name;
    if (role === undefined) return yield names;
    const pool = this.pools.get(role) ?? 0n;
    for (const size of this.sizes.get(role) ?? [1])
      for (const agents of selections(anonymous.has(role) ? listOf(pool).map(only) : [pool], size, size))
        yield* this.casts(anonymous, from + 1, new Map(names).set(role, agents));
  }
}
