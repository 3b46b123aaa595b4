// Differences between the regions of two versions. Those between the interrupts of one region are a transition's.
import type { Node, Protocol, Region } from "../joint/model.js";
import { describeNode, printList, printTransition } from "../joint/print.js";
import { interruptsOf } from "../joint/regions.js";
import { capitalised } from "../projection/naming.js";
import { nameOf, type Alignment, type Lone } from "./alignment.js";
import { both, breaking, type Difference, type Pair } from "./difference.js";
import type { Renames } from "./renames.js";
import { spanOf } from "./written.js";

export function regionDifferences(alignment: Alignment, renames: Renames): Difference[] {
  const { regions, loneRegions, protocols } = alignment;
  const byRegion = new Map<Region, [Lone<Region>, ...Lone<Region>[]]>();
  for (const lone of loneRegions) if (!byRegion.get(lone.item)?.push(lone)) byRegion.set(lone.item, [lone]);
  return [
    ...regions.flatMap((pair) => keeperDifference(pair, renames)),
    ...[...byRegion].flatMap(([region, places]) => {
      const pair = regions.find((one) => one.includes(region));
      return pair ? extentDifference(pair, places) : interruptDifferences(places[0], protocols);
    }),
    ...renewalDifferences(alignment),
  ];
}

function keeperDifference(pair: Pair<Region>, renames: Renames): Difference[] {
  const [was, is] = both(pair, ({ keeper }) => keeper);
  if (renames.explain([was.text, is.text], [was.span, is.span])) return [];
  return [
    breaking(
      [was.span, is.span],
      `The keeper of \`${pair[1].state.name}\` was \`${was.text}\`, and is now \`${is.text}\`.`,
    ),
  ];
}

/** Of a state that is a region in one version only. */
function interruptDifferences({ item, at, isNew }: Lone<Region>, protocols: Pair<Protocol>): Difference[] {
  const { name } = item.state;
  const now = protocols[1].states.find((state) => state.name === name)?.declaration.name.span ?? at[1].span;
  return interruptsOf(protocols[isNew ? 1 : 0], item).map((interrupt) => {
    const text = `\`${printTransition(interrupt)}\``;
    return isNew
      ? breaking([undefined, spanOf(interrupt)], `State \`${name}\` has a new interrupt, ${text}.`)
      : breaking([spanOf(interrupt), now], `State \`${name}\` has lost the interrupt ${text}.`);
  });
}

/** The steps of a state's transitions go with the state, so they are named only if no state has moved. */
function extentDifference(pair: Pair<Region>, places: readonly [Lone<Region>, ...Lone<Region>[]]): Difference {
  const states = places.filter(({ at }) => at[1].named);
  const [{ at, isNew } = places[0]] = states;
  const describe = (node: Node): string =>
    states.length > 1 ? `states ${printList(states.map((lone) => nameOf(lone.at[1]) ?? ""))}` : describeNode(node);
  const message = `${capitalised(describe(at[1]))} can ${isNew ? "now" : "no longer"} be ended by the interrupts of \`${pair[1].state.name}\`.`;
  return breaking([at[0].span, at[1].span], message);
}

/** Arrows that lead to the same place, and in one version leave a region and enter it again on the way. */
function renewalDifferences({ kept, regions }: Alignment): Difference[] {
  return kept.flatMap(({ subject, spans, arrows }) => {
    const [was, is] = both(arrows, ({ renews }) => renews && regions.find((pair) => pair.includes(renews))?.[1]);
    const isAdded = arrows.some(({ renews }) => renews && !regions.some((pair) => pair.includes(renews)));
    if (was === is || isAdded) return [];
    const how = is ? `now enters \`${is.state.name}\`` : `no longer enters \`${was?.state.name}\``;
    return breaking(spans, `${subject} ${how} afresh.`);
  });
}
