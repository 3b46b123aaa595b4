// The differences between two versions of a protocol and of all that it calls, payloads aside.
import { calleesOf } from "../joint/graph.js";
import type { Protocol } from "../joint/model.js";
import { Alignment } from "./alignment.js";
import { both, breaking, differ, type Difference, type Pair } from "./difference.js";
import { match } from "./match.js";
import { moveDifferences } from "./moves.js";
import { noticeDifference } from "./notices.js";
import { regionDifferences } from "./regions.js";
import { Renames } from "./renames.js";
import { roleDifferences } from "./roles.js";
import { stateNameDifferences } from "./state-names.js";
import { calleeFinalDifferences, targetDifferences } from "./targets.js";
import { durationDifference, durationsOf, restartDifferences } from "./timers.js";
import type { CheckedVersion } from "./version.js";
import { nodesOf } from "./written.js";

export interface Charts {
  readonly protocols: readonly Pair<Protocol>[];
  readonly differences: readonly Difference[];
}

export function compareCharts(versions: Pair<CheckedVersion>): Charts {
  const roots = both(versions, ({ protocol }) => protocol);
  const alignments: Alignment[] = [];
  const changes: Difference[] = [];
  const met = new Map<Protocol, Set<Protocol>>();
  const protocols: Pair<Protocol>[] = [];
  const meet = ([was, is]: Pair<Protocol>): void => {
    const partners = met.get(was) ?? new Set<Protocol>();
    if (!partners.has(is)) protocols.push([was, is]);
    met.set(was, partners.add(is));
  };
  meet(roots);
  for (const pair of protocols) {
    // By shape first, since states may have swapped their names.
    let chart = compareChart(pair, false);
    if (chart.differences.length > 0) chart = compareChart(pair, true);
    alignments.push(chart.alignment);
    for (const difference of chart.differences) changes.push(difference);
    const paired = new Set<Protocol>();
    for (const [was, is] of chart.alignment.nodes) {
      if (was.kind !== "call" || is.kind !== "call") continue;
      if (differ([was, is], ({ invoke }) => chart.renames.masked(invoke.protocol.text))) continue;
      meet([was.callee, is.callee]);
      paired.add(was.callee).add(is.callee);
    }
    const others = both(pair, (one) =>
      [...new Set(calleesOf([...nodesOf(one)]))].filter((callee) => !paired.has(callee)),
    );
    match(others, ({ declaration }) => declaration.name.text).pairs.forEach(meet);
  }

  // These follow from most other changes, so they are reported only when there is none.
  const reasons = [
    () => changes,
    () => alignments.flatMap(calleeFinalDifferences),
    () => [noticeDifference(alignments) ?? []].flat(),
    () => protocols.flatMap((pair) => namesakeDifference(pair, versions)),
  ].reduce<Difference[]>((found, next) => (found.length > 0 ? found : next()), []);
  const places = new Set(reasons.map(({ span }) => span));
  const notes = alignments.flatMap((alignment) => [
    ...stateNameDifferences(alignment),
    ...durationsOf(alignment).flatMap((pair) => (places.has(pair[1].span) ? [] : (durationDifference(pair) ?? []))),
  ]);
  return { protocols, differences: [...reasons, ...notes] };
}

function compareChart(protocols: Pair<Protocol>, byName: boolean) {
  const renames = new Renames(protocols);
  const alignment = new Alignment(protocols, renames, byName);
  const differences = [
    ...roleDifferences(protocols, renames),
    ...moveDifferences(alignment, renames),
    ...regionDifferences(alignment, renames),
    ...targetDifferences(alignment, renames),
    ...restartDifferences(alignment),
    ...renames.differences,
  ];
  return { alignment, renames, differences };
}

function namesakeDifference(pair: Pair<Protocol>, versions: Pair<CheckedVersion>): Difference[] {
  const [was, is] = [versions[0].nameOf(pair[0]), versions[1].nameOf(pair[1])];
  if (was === is) return [];
  const spans = both(pair, ({ declaration }) => declaration.name);
  const message =
    `Several protocols are called \`${spans[1].text}\`, and agents tell them apart by the order in which the file ` +
    `comes to call them. This one was \`${was}\`, and is now \`${is}\`.`;
  return [breaking([spans[0].span, spans[1].span], message)];
}
