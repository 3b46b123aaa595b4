// The model of a protocol against the reference semantics, against itself with no shortcuts, and against whole histories.
import { expect, test } from "vitest";
import { compile } from "../../src/compiler/compile.js";
import { seeded } from "../../src/runtime/random.js";
import { Evaluator } from "../../src/verify/evaluator.js";
import { GraphModel } from "../../src/verify/explicit/graph-model.js";
import { explore, StateBudget } from "../../src/verify/explicit/graph.js";
import { knows, not } from "../../src/verify/formula.js";
import { Watch } from "../../src/verify/watch.js";
import { randomSpecs } from "../random/specs.js";
import { chartsOf } from "../reference/chart.js";
import { explore as exploreReference } from "../reference/explore.js";

function* passing(count: number) {
  for (const mode of ["plain", "calls", "groups", "calls and groups"])
    for (const spec of randomSpecs(mode, count)) {
      const protocol = spec.compilation.analysis?.joint.own[0];
      const messages = [...new Set(spec.text.match(/\bm\d+(?= to)/g))];
      if (spec.compilation.ok && protocol && messages.length > 1) yield { ...spec, protocol, messages };
    }
}

/** Undefined if the model is too large. */
function resultsOf(text: string, formulas: string[], bounds) {
  const properties = formulas.map((formula, index) => `property Q${index}: ${formula}\n`).join("");
  const { verdicts } = compile(
    { path: "p.psc", text: text.replace("initial state", `${properties}initial state`) },
    { bounds },
  ).properties;
  const results = verdicts.map(({ result }) => result);
  return results.length === 0 || results.includes("unknown") ? undefined : results;
}

test("one message can be sent before another exactly where the reference says so", () => {
  let compared = 0;
  for (const { text, file, protocol, messages } of passing(60)) {
    const [first, second] = messages.slice(-2).toReversed();
    const charts = chartsOf(file);
    const graphs = [0, 1].map((extra) => {
      const sizeOf = (size) => (size === undefined ? 1 : size + extra);
      const cast = Object.fromEntries(
        protocol.roles.map(({ name, size }) => [name, Array.from({ length: sizeOf(size) }, (_, at) => name + at)]),
      );
      return exploreReference(charts, charts.get(protocol.name)!, cast, { extra, depth: 3, states: 500 });
    });
    const results = resultsOf(text, [`always (sent ${first} implies sent ${second})`], {
      extraMembers: 1,
      states: 5000,
    });
    if (!results || !graphs.every(({ exhaustive }) => exhaustive)) continue;
    const sends = ({ occurrence }, name) =>
      occurrence?.step.event.acts.some(
        ({ message }, at) => message?.text === name && occurrence.recipients[at].length > 0,
      );
    const refuted = graphs.some(({ nodes }) => {
      const reached = new Set(nodes.slice(0, 1));
      const edges = (node) => node.edges.filter(({ move }) => !sends(move, second));
      for (const node of reached) for (const { to } of edges(node)) reached.add(to);
      return [...reached].some((node) => edges(node).some(({ move }) => sends(move, first)));
    });
    expect(results, text).toEqual([String(!refuted)]);
    compared++;
  }
  expect(compared).toBeGreaterThan(50);
});

test("delivering at once what a property cannot depend on changes no verdict", () => {
  const seen: string[] = [];
  for (const { text, seed, protocol, messages } of passing(25)) {
    const random = seeded(seed);
    const oneOf = (items) => items[Math.floor(random() * items.length)];
    const roles = protocol.roles.map(({ name }) => name);
    const fact = () => oneOf([`sent ${oneOf(messages)}`, `${oneOf(roles)} got ${oneOf(messages)}`]);
    const formulas = [
      `always (${fact()} implies eventually ${oneOf(roles)} knows ${fact()})`,
      `always (${fact()} implies not ${oneOf(roles)} knows ${fact()})`,
      `always (${fact()} implies ${fact()})`,
    ];
    const idle = roles.map((role) => `${role} knows (sent ${messages[0]} or not sent ${messages[0]})`).join(" and ");
    const bounds = { extraMembers: 0, recursion: 2, states: 3000 };
    const watched = resultsOf(
      text,
      formulas.map((formula) => `(${formula}) and ${idle}`),
      bounds,
    );
    if (!watched) continue;
    expect(resultsOf(text, formulas, bounds), `${text}\n${formulas.join("\n")}`).toEqual(watched);
    seen.push(...watched);
  }
  for (const value of ["true", "false"]) expect(seen.filter((result) => result === value).length).toBeGreaterThan(15);
});

test("nested knowledge with perfect recall is that of whole histories", () => {
  for (let seed = 0; seed < 150; seed++) {
    const random = seeded(seed);
    const below = (count: number) => Math.floor(random() * count);
    const steps = Array.from({ length: 8 }, (_, from) =>
      Array.from({ length: from < 7 ? 1 + below(3) : 0 }, () => ({
        to: from + 1 + below(Math.min(3, 7 - from)),
        seer: below(3),
        sight: `${below(2)}`,
        task: "",
      })),
    );
    const marked = steps.map(() => below(3) > 0);
    const agents = [below(2), below(2), below(2)];
    const histories = [{ at: 0, views: ["", "", ""], path: [] as number[] }];
    for (const { at, views, path } of histories)
      steps[at]!.forEach(({ to, seer, sight }, index) =>
        histories.push({ at: to, views: views.with(seer, views[seer] + sight), path: [...path, index] }),
      );
    let truth = histories.map(({ at }) => marked[at]!);
    let formula: any = { kind: "atom", atom: (at) => marked[at] };
    agents.forEach((agent, index) => {
      const doubted = new Set(histories.filter((_, at) => !truth[at]).map(({ views }) => views[agent]));
      truth = histories.map(({ views }) => doubted.has(views[agent]));
      formula = not(knows({ agent, height: index + 1 }, formula));
    });

    const budget = new StateBudget(Infinity, new Watch());
    const { graph, states } = explore(
      { initial: [0], key: String, steps: (at) => steps[at]!, isCut: () => false },
      budget,
    );
    const viewers = agents.map((agent, index) => ({ agent, height: index + 1 }));
    const model = new GraphModel(graph, states, viewers, { takesPart: () => true, mayMiss: () => false }, budget);
    const holds = new Evaluator(model).where(formula, true);
    const stateAfter = (path: number[]) => path.reduce((state, index) => model["graph"].targets[state]![index]!, 0);
    expect(
      histories.map(({ path }) => model.has(holds, stateAfter(path))),
      `seed ${seed}`,
    ).toEqual(truth);
  }
});
