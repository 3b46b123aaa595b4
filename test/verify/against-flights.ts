// Holds verdicts against the reference's runs with every package written out, at each window.
import { expect } from "vitest";
import { compile } from "../../src/compiler/compile.js";
import type { File } from "../../src/syntax/tree.js";
import { completionOf } from "../random/completion.js";
import { explore, type Cast } from "../reference/explore.js";
import { flights } from "../reference/flight.js";
import { completedCharts, type Completion } from "../reference/notices.js";
import { parsed } from "../reference/parsed.js";
import { scale } from "../scale.js";
import { evaluate } from "./evaluate.js";

export const withProperties = (text: string, formulas: string[]) =>
  text.replace(
    /initial (endless )?state/,
    (first) => formulas.map((one, at) => `property Q${at}: ${one}\n`).join("") + first,
  );

export function graphOf(file: File, completion: Completion, cast: Cast) {
  const charts = completedCharts(file, completion);
  return explore(charts, charts.get("P")!, cast, { extra: 0, depth: 4, states: 500 });
}

/** The reference's models of `P`, at each window that adds runs and can be afforded. */
function* referenceModels(file: File, completion: Completion, cast: Cast) {
  const graph = graphOf(file, completion, cast);
  const size = Math.max(...Object.values(cast).map(({ length }) => length));
  for (let window = 1, last = 0; window <= Math.min(4 * scale, 20); window++) {
    const nodes = flights(file, graph, window, 150 * Math.min(scale, 10));
    if (!nodes || nodes.length === last) return;
    last = nodes.length;
    yield { size, window, graph, nodes };
  }
}

/** Gives each value that was compared. The casts differ at most in the size of one group. */
export function* comparedWithFlights(bare: string, formulas: string[], casts: readonly Cast[]) {
  const text = withProperties(bare, formulas);
  const bounds = { extraMembers: 1, states: 1000 * Math.min(scale, 20) };
  const { properties, analysis } = compile({ path: "p.psc", text }, { bounds });
  if (properties.verdicts.length === 0) return;
  const file = parsed(text);
  const models = casts.flatMap((cast) => [...referenceModels(file, completionOf(analysis!.joint), cast)]);
  for (const [at, { result, runs }] of properties.verdicts.entries()) {
    if (result === "unknown") continue;
    const start = runs[0]?.steps[0]!.text ?? "";
    const window = Number(/window of (\d+)/.exec(start)?.[1] ?? 1);
    const size = Math.max(1, start.split("#").length - 1);
    const { formula } = file.protocols[0]!.properties[at]!;
    // A false verdict names the least window that refutes it, and says nothing of other casts or wider windows.
    for (const model of models.filter((one) => result === "true" || (one.size === size && one.window <= window))) {
      const value = evaluate(model.graph, formula, model.nodes);
      expect(value, `window ${model.window}: ${formulas[at]}\n${bare}`).toBe(
        result === "true" || model.window < window,
      );
      yield { value, window: model.window, formula, cast: model.graph.cast };
    }
  }
}
