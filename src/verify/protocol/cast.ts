// The agents of a bounded model, and the ways to cast them.
import type { Protocol } from "../../joint/model.js";
import { withCallees } from "../../joint/properties.js";
import type { StateBudget } from "../explicit/graph.js";
import { listOf, only, selections, type Agents, type Names } from "../../joint/run/agents.js";

export class Company {
  /** By role, all who can play it. */
  readonly pools = new Map<string, Agents>();
  readonly names: string[] = [];

  constructor(
    private readonly protocol: Protocol,
    extraMembers: number,
    budget: StateBudget,
  ) {
    for (const { name, size } of protocol.roles) {
      // Every operation on a set of agents takes longer with each one.
      budget.spend(size === undefined ? 1 : (size + extraMembers) ** 2 / 8);
      let pool = 0n;
      for (let count = 1; count <= (size === undefined ? 1 : size + extraMembers); count++)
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
   * One cast for each size of each group. With `anonymous`, one for each choice of members, or else
   * hearing of the third would show that there is a second.
   */
  *casts(anonymous: boolean, from = 0, names: Names = new Map()): Iterable<Names> {
    const role = this.protocol.roles[from];
    if (!role) return yield names;
    const pool = listOf(this.pools.get(role.name) ?? 0n);
    for (let size = role.size ?? 1; size <= pool.length; size++)
      for (const agents of selections((anonymous ? pool : pool.slice(0, size)).map(only), size, size))
        yield* this.casts(anonymous, from + 1, new Map(names).set(role.name, agents));
  }
}

/** How many members beyond the least it takes for each group to pass every number in a guard, a pick or a role. */
export function membersToCover(root: Protocol): number {
  let largest = 0;
  for (const protocol of withCallees([root])) {
    if (protocol !== root) for (const { size = 0 } of protocol.roles) largest = Math.max(largest, size);
    for (const node of protocol.nodes)
      for (const { trigger, event } of node.kind === "choice" ? node.transitions : []) {
        for (const { left, right } of trigger?.kind === "when" ? trigger.tests : [])
          largest = Math.max(largest, left.times, right.times);
        for (const act of event.acts) if (act.kind === "pick") largest = Math.max(largest, act.pick.size ?? 1);
      }
  }
  return Math.max(0, ...root.roles.map(({ size }) => (size === undefined ? 0 : largest + 1 - size)));
}
