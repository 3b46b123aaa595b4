// A brute-force reference for the semantic checks, written from their definitions and sharing no code with the checker.
import type { File, Protocol } from "../../src/syntax/tree.js";
import { chartsOf } from "./chart.js";
import { hasForcedLoop } from "./dead-code.js";
import { explore, withDefaults, type Bounds, type Cast } from "./explore.js";
import { stockSize } from "./late.js";
import { completedCharts, type Completion } from "./notices.js";
import { refutes } from "./properties.js";
import { findReachabilityFaults, product } from "./reachability.js";
import { findRegionFaults, misusesRegions } from "./region-faults.js";
import { findRunFaults, isNondeterministic, type Findings } from "./run-faults.js";
import { findViewFaults } from "./view-faults.js";

export interface Verdict {
  /** Every code that some run, or pair of runs, shows. A bound can hide a fault but never makes one. */
  readonly codes: Set<string>;
  /** Whether neither `depth` nor `states` cut anything off, at the group sizes tried. */
  readonly exhaustive: boolean;
  /** Whether `states` did, so that not even the runs within `depth` were all seen. */
  readonly outOfStates: boolean;
}

const agentName = (role: string, index: number) => `${role}#${index}`;

export function castsOf({ roles }: Protocol, extra: number): Cast[] {
  const sizes = roles.map((role) => {
    const { size, late } = role;
    if (late) return [stockSize(role, extra)];
    return size === undefined ? [1] : Array.from({ length: extra + 1 }, (_, i) => size + i);
  });
  return product(sizes).map((counts) =>
    Object.fromEntries(
      roles.map(({ name }, i) => [name.text, Array.from({ length: counts[i]! }, (_, n) => agentName(name.text, n))]),
    ),
  );
}

/** As it is written, since no notice mends that. */
function bypassesKeeper(file: File, limits: Required<Bounds>): boolean {
  const charts = chartsOf(file);
  const codes = new Set<string>();
  for (const chart of charts.values())
    for (const cast of castsOf(chart.protocol, limits.extra))
      findRegionFaults(file, explore(charts, chart, cast, limits), chart.protocol.kind === "protocol", codes);
  return codes.has("bypassed-keeper");
}

/** The file's names must resolve, and it must import no protocol. With no `completion` it is judged as written. */
export function judge(file: File, bounds?: Bounds, completion?: Completion): Verdict {
  const limits = withDefaults(bounds);
  const charts = completion ? completedCharts(file, completion) : chartsOf(file);
  const findings: Findings = { codes: new Set(), visited: new Set(), stuck: new Set() };
  let [exhaustive, outOfStates] = [true, false];
  if (misusesRegions(file)) return { codes: new Set(["invalid"]), exhaustive, outOfStates };
  const hasRegions = [...charts.values()].some(({ interrupts }) => interrupts.size > 0);

  for (const [key, chart] of charts) {
    const started = chart.protocol.kind === "protocol" && key === chart.name;
    const graphs = castsOf(chart.protocol, limits.extra).map((cast) => explore(charts, chart, cast, limits));
    for (const graph of graphs) {
      findRunFaults(charts, graph, started, findings);
      if (hasRegions) findRegionFaults(file, graph, started, findings.codes);
      if (refutes(chart, graph)) findings.codes.add("property-failed");
      if (chart.protocol.finals.length > 0 && hasForcedLoop(graph)) findings.codes.add("forced-loop");
      exhaustive &&= graph.exhaustive;
      outOfStates ||= graph.outOfStates;
    }
    // The members of a group are interchangeable, so the first stands for all.
    for (const { name, service } of chart.protocol.roles) {
      const whole = findViewFaults(graphs, agentName(name.text, 0), service || !started, limits.states, findings.codes);
      outOfStates ||= !whole;
    }
  }
  if (hasRegions && completion && bypassesKeeper(file, limits)) findings.codes.add("bypassed-keeper");
  if ([...findings.visited].some(isNondeterministic)) findings.codes.add("nondeterministic");
  findReachabilityFaults(charts, findings);
  if (findings.codes.has("no-exit")) findings.codes.delete("forced-loop");
  return { codes: findings.codes, exhaustive: exhaustive && !outOfStates, outOfStates };
}
