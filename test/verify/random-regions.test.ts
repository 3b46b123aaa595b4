// Properties of random protocols with regions, against the reference's runs, and with the keeper's signals against without.
import { expect, test } from "vitest";
import { analyse } from "../../src/compiler/analyse.js";
import { StateBudget, TooManyStates } from "../../src/verify/explicit/graph.js";
import { BoundedCheck } from "../../src/verify/protocol/bounded-check.js";
import { isLinear } from "../../src/verify/protocol/formula-shape.js";
import { Sights } from "../../src/verify/protocol/sights.js";
import { Watch } from "../../src/verify/watch.js";
import { completionOf } from "../random/completion.js";
import { passingSpecFrom } from "../random/specs.js";
import { completedCharts } from "../reference/notices.js";
import { parsed } from "../reference/parsed.js";
import { scale } from "../scale.js";
import { withProperties } from "./against-flights.js";
import { atomsOf, evaluate, namesOf } from "./evaluate.js";
import { interruptedRuns } from "./interrupted-runs.js";
import { randomFormulas } from "./random-formulas.js";

function* specs(count: number) {
  for (let from = 0, left = count * scale; left > 0; left--) {
    const { seed, text, file } = passingSpecFrom("regions", from);
    from = seed + 1;
    yield { seed, file, text: text.replace(/^\s*property .*/gm, "") };
  }
}

/** Each formula's value with one member more than the least in the groups of every other seed, if it can be afforded. */
function checked(text: string, formulas: string[], seed: number) {
  const { joint, projection } = analyse({ path: "p.psc", text: withProperties(text, formulas) }).analysis!;
  const protocol = joint.own[0]!;
  const sizes = new Map(
    protocol.roles.flatMap(({ name, size }) => (size === undefined ? [] : [[name, [size + (seed % 2)]]])),
  );
  const sights = new Sights(projection!);
  const valueOf = (at: number) => {
    try {
      const check = new BoundedCheck(protocol, protocol.declaration.properties[at]!.formula, sights, true);
      return check.within({ sizes, recursion: 2 }, true, new StateBudget(1000 * Math.min(scale, 10), new Watch()))
        .value;
    } catch (error) {
      if (error instanceof TooManyStates) return undefined;
      throw error;
    }
  };
  return { joint, protocol, sizes, valueOf };
}

test("random formulas have the value that the reference gives them", () => {
  const seen = { true: 0, false: 0 };
  for (const { seed, text, file } of specs(4)) {
    const hasGot = !/within|late /.test(text);
    const formulas = randomFormulas(seed, file, 12, hasGot).filter((one) => !one.includes("knows"));
    const { joint, protocol, sizes, valueOf } = checked(text, formulas, seed);
    const charts = completedCharts(parsed(withProperties(text, formulas)), completionOf(joint));
    if (protocol.roles.some(({ late, size }) => late && size !== undefined)) continue;
    const cast = Object.fromEntries(
      protocol.roles.map(({ name, late }) => [
        name,
        Array.from({ length: sizes.get(name)?.[0] ?? (late ? 2 : 1) }, (_, at) => name + at),
      ]),
    );
    for (const [at, { formula }] of protocol.declaration.properties.entries()) {
      const watched = atomsOf(formula).flatMap((atom) => namesOf(atom, cast));
      const runs = interruptedRuns(charts, charts.get("P")!, cast, watched, 150 * Math.min(scale, 10));
      if (!runs) break;
      const [value, wanted] = [valueOf(at), evaluate(runs.graph, formula, runs.points)];
      if (value === undefined || wanted === undefined) continue;
      expect(value, `seed ${seed}: ${formulas[at]}\n${text}`).toBe(wanted);
      seen[`${value}`]++;
    }
  }
  expect(Math.min(seen.true, seen.false)).toBeGreaterThan(2);
});

test("the joins, requests, stops and marks that one more viewer brings into the model change no verdict", () => {
  let compared = 0;
  for (const { seed, text, file } of specs(2)) {
    const [{ roles, finals, states }] = file.protocols as [(typeof file.protocols)[0]];
    const ends = finals.map(({ name }) => name.text).join(" or ");
    const plain = [
      ...randomFormulas(seed, file, 6, true),
      ...(ends ? [`always possibly (${ends})`, `eventually (${ends})`] : []),
    ];
    const state = states[0]!.name.text;
    const watched = plain.map((one, at) => {
      const knows = `${roles[(seed + at) % roles.length]!.name.text} knows ${state}`;
      return `(${one}) and not (${state} and not ${state} and ${knows})`;
    });
    const { protocol, valueOf } = checked(text, [...plain, ...watched], seed);
    for (const at of plain.keys()) {
      const { formula } = protocol.declaration.properties[at]!;
      // Once members are stopped, less is possible.
      if (!isLinear(formula) || (plain[at]!.startsWith("always possibly") && at < plain.length - 2)) continue;
      const [value, wanted] = [valueOf(plain.length + at), valueOf(at)];
      if (value === undefined || wanted === undefined) continue;
      expect(value, `seed ${seed}: ${watched[at]}\n${text}`).toBe(wanted);
      compared++;
    }
  }
  expect(compared).toBeGreaterThan(2);
});
