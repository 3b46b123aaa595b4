// Agents are numbers, and a set of them is a bit mask.
import type { AgentSet, Test } from "../../joint/model.js";

export type Agents = bigint;
export type Names = ReadonlyMap<string, Agents>;

export const only = (agent: number): Agents => 1n << BigInt(agent);
export const includes = (agents: Agents, agent: number): boolean => (agents & only(agent)) !== 0n;

export function listOf(agents: Agents): number[] {
  const list: number[] = [];
  for (let agent = 0; agents > 0n; agent++, agents >>= 1n) if (agents & 1n) list.push(agent);
  return list;
}

/** The agent that a name of one stands for. */
export function agentOf(name: string, names: Names): number {
  return (names.get(name) ?? 0n).toString(2).length - 1;
}

export function agentsOf(set: AgentSet, names: Names): Agents {
  if (set.kind === "name") return names.get(set.name.text) ?? 0n;
  if (set.kind === "difference") return agentsOf(set.left, names) & ~agentsOf(set.right, names);
  return set.of.reduce((union, part) => union | agentsOf(part, names), 0n);
}

/** Every subset of the pool that has from `least` to `most` members, the smaller first. */
export function* subsets(pool: readonly number[], least: number, most = pool.length): Iterable<Agents> {
  function* ofSize(from: number, size: number): Iterable<Agents> {
    if (size === 0) return yield 0n;
    for (let at = from; at + size <= pool.length; at++)
      for (const rest of ofSize(at + 1, size - 1)) yield only(pool[at] ?? 0) | rest;
  }
  for (let size = least; size <= most; size++) yield* ofSize(0, size);
}

export function passes({ left, operator, right }: Test, names: Names): boolean {
  const amount = ({ times, of }: Test["left"]): number => times * (of ? listOf(agentsOf(of, names)).length : 1);
  const [a, b] = [amount(left), amount(right)];
  return { "==": a === b, "!=": a !== b, "<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b }[operator];
}
