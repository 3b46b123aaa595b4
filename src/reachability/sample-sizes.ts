// The group sizes that are worth trying: the smallest, and those around the numbers that guards and picks ask for.
import { bindersOf, transitionsOf } from "../joint/graph.js";
import type { Protocol } from "../joint/model.js";
import { withCallees } from "../joint/properties.js";
import type { Sizes } from "./census.js";

/** How far above its least size every group is tried. */
const SMALL = 3;
const MAX_SUMS = 64;
const MAX_REPEATS = 4;
const MAX_RATIOS = 8;
const MAX_COMBINATIONS = 4096;

export interface Samples {
  /** The smallest first. */
  readonly sizes: readonly Sizes[];
  /** False if there were too many combinations, so that groups grow only one at a time or all together. */
  readonly complete: boolean;
}

export function sampleSizes(protocol: Protocol): Samples {
  const numbers = numbersOf(protocol);
  const groups = protocol.roles.flatMap(({ name, size: least }) => {
    if (least === undefined) return [];
    const small = Array.from({ length: SMALL + 1 }, (_, extra) => least + extra);
    return [{ name, least, options: [...small, ...numbers.filter((size) => size > least + SMALL)] }];
  });
  const complete = groups.reduce((count, { options }) => count * options.length, 1) <= MAX_COMBINATIONS;
  const rows = complete
    ? groups.reduce<number[][]>((all, { options }) => all.flatMap((row) => options.map((size) => [...row, size])), [[]])
    : [...new Set(groups.flatMap(({ options }) => options))].flatMap((size) => [
        ...groups.map((grown) => groups.map((group) => Math.max(group.least, group === grown ? size : 0))),
        groups.map(({ least }) => Math.max(least, size)),
      ]);
  const total = (row: readonly number[]): number => row.reduce((sum, size) => sum + size, 0);
  rows.sort((a, b) => total(a) - total(b));
  return { complete, sizes: rows.map((row) => new Map(groups.map(({ name }, index) => [name, row[index] ?? 0]))) };
}

/** In rising order. One group may have to meet several demands at once, or outnumber others, so their sums count too. */
function numbersOf(root: Protocol): number[] {
  const protocols = withCallees([root]);
  const calls = new Map([[root, 1]]);
  for (const node of protocols.flatMap(({ nodes }) => nodes))
    if (node.kind === "call") calls.set(node.callee, (calls.get(node.callee) ?? 0) + 1);
  const demands: number[] = [];
  const ratios = new Set<number>();
  for (const { trigger, event, from } of new Map(transitionsOf(protocols).map((one) => [one.event, one])).values()) {
    // Each call can make its demand of other members.
    const demand = (size: number): void => {
      for (let left = Math.min(MAX_REPEATS, calls.get(from.protocol) ?? 1); left > 0; left--) demands.push(size);
    };
    for (const { size } of bindersOf(event)) demand(size ?? 1);
    for (const { left, operator, right } of trigger?.kind === "when" ? trigger.tests : []) {
      const [counted, other] = left.of ? [left, right] : [right, left];
      const margin = operator.length === 2 ? 0 : 1;
      demand(other.of ? 1 : Math.ceil(other.times / Math.max(1, counted.times)) + margin);
      if (other.of) for (const ratio of [left.times, right.times, left.times + right.times]) ratios.add(ratio);
    }
  }
  if (ratios.size > 0) for (const { size = 1 } of root.roles) demands.push(size);
  const sums = new Set([0]);
  for (const demand of demands.toSorted((a, b) => b - a))
    for (const sum of sums.size < MAX_SUMS ? [...sums] : [0]) sums.add(sum + demand);
  sums.add(demands.reduce((sum, demand) => sum + demand, 0));
  // One group may have to outnumber a second, which outnumbers a third.
  const steps = [1, ...ratios].slice(0, MAX_RATIOS);
  const isChained = root.roles.filter(({ size }) => size !== undefined).length > 2;
  const factors = new Set([1, ...ratios, ...(isChained ? steps.flatMap((a) => steps.map((b) => a * b)) : [])]);
  const near = [...sums].flatMap((sum) =>
    [...factors].flatMap((factor) => [-1, 0, 1, 2].map((step) => sum * factor + step)),
  );
  return [...new Set(near)].sort((a, b) => a - b);
}
