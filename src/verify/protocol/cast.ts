// The agents of a bounded model, and the ways to cast them.
import type { Protocol } from "../../joint/model.js";
import {
  firstOf,
  includes,
  listOf,
  only,
  selections,
  unionOf,
  type Agents,
  type Names,
} from "../../joint/run/agents.js";
import type { StateBudget } from "../explicit/graph.js";
import { mostNamings } from "./namings.js";
import type { SizeLists } from "./sizes.js";

/** The agents of a late role. Each naming draws on a batch of its own. */
interface Reserve {
  readonly batches: readonly Agents[];
  readonly loops: boolean;
}

/** What agents are called in a run. */
export abstract class Naming {
  abstract name(agent: number): string;

  list(agents: Agents): string {
    const names = listOf(agents).map((agent) => this.name(agent));
    return names.length === 1 ? names.join() : `{${names.join(", ")}}`;
  }
}

export class Company extends Naming {
  /** By role, all who can play it. */
  readonly pools = new Map<string, Agents>();
  readonly names: string[] = [];
  readonly reserves = new Map<string, Reserve>();

  /** A late role that is named in a loop has agents enough to be replaced `recursion` times. */
  constructor(
    private readonly protocol: Protocol,
    private readonly sizes: SizeLists,
    recursion: number,
    budget: StateBudget,
  ) {
    super();
    for (const { name, late } of protocol.roles) {
      const size = sizes.get(name)?.at(-1);
      const namings = late ? mostNamings(protocol, name) : 1;
      const length = namings === Infinity ? recursion + 1 : namings;
      // Every operation on a set of agents takes longer with each one.
      budget.spend(size === undefined ? length : (size * length) ** 2 / 8);
      const first = this.names.length;
      const add = (): Agents =>
        only(
          this.names.push(size === undefined && length === 1 ? name : `${name}#${this.names.length - first + 1}`) - 1,
        );
      const batches = Array.from({ length }, () => unionOf(Array.from({ length: size ?? 1 }, add)));
      this.pools.set(name, unionOf(batches));
      if (late) this.reserves.set(name, { batches, loops: namings === Infinity });
    }
  }

  name(agent: number): string {
    return this.names[agent] ?? "another agent";
  }

  lateRoleOf(agent: number): string | undefined {
    for (const role of this.reserves.keys()) if (includes(this.pools.get(role) ?? 0n, agent)) return role;
    return undefined;
  }

  /** Whether the model has no such agents. */
  lacks(agents: Agents): boolean {
    return agents >> BigInt(this.names.length) !== 0n;
  }

  /**
   * Whom `new` can name, where `busy` agents still have a part in the model and `named` ones have had one. A viewer must
   * not learn from a name how many came before it, so for `viewers` every choice is tried.
   */
  *recruits(role: string, busy: Agents, named: Agents, viewers: boolean): Iterable<Agents> {
    const sizes = this.sizes.get(role) ?? [1];
    const free = (this.reserves.get(role)?.batches ?? []).filter((batch) => (batch & busy) === 0n);
    const unused = free.filter((batch) => (batch & named) === 0n);
    for (const size of sizes) {
      const [first = -1n << BigInt(this.names.length)] = free;
      if (!viewers || unused.length === 0 || size === 0) yield firstOf(first, size);
      else for (const batch of unused) yield* selections(listOf(batch).map(only), size, size);
    }
  }

  /** The whole of each batch that has one of the agents. */
  batchesOf(agents: Agents): Agents {
    return unionOf([...this.reserves.values()].flatMap(({ batches }) => batches.filter((batch) => batch & agents)));
  }

  /** How often a late role that is named in a loop has been replaced, if these agents have been named. */
  replacements(named: Agents): number {
    let most = 0;
    for (const { batches, loops } of this.reserves.values())
      if (loops) most = Math.max(most, batches.filter((batch) => batch & named).length - 1);
    return most;
  }

  /**
   * One cast for each size of each group. For an `anonymous` group, one for each choice of members, or else
   * hearing of the third would show that there is a second.
   */
  *casts(anonymous: ReadonlySet<string>, from = 0, names: Names = new Map()): Iterable<Names> {
    const role = this.protocol.roles[from]?.name;
    if (role === undefined) return yield names;
    if (this.reserves.has(role)) return yield* this.casts(anonymous, from + 1, names);
    const pool = this.pools.get(role) ?? 0n;
    for (const size of this.sizes.get(role) ?? [1])
      for (const agents of selections(anonymous.has(role) ? listOf(pool).map(only) : [pool], size, size))
        yield* this.casts(anonymous, from + 1, new Map(names).set(role, agents));
  }
}
