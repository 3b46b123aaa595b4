// The model of a protocol against the reference semantics, against itself with no shortcuts, and against whole histories.
import { expect, test } from "vitest";
import { analyse } from "../../src/compiler/analyse.js";
import { compile } from "../../src/compiler/compile.js";
import { seeded } from "../../src/runtime/random.js";
import { Evaluator } from "../../src/verify/evaluator.js";
import { GraphModel } from "../../src/verify/explicit/graph-model.js";
import { explore, StateBudget, TooManyStates } from "../../src/verify/explicit/graph.js";
import { knows, not, operandsOf } from "../../src/verify/formula.js";
import { Acquaintance } from "../../src/verify/protocol/acquaintance.js";
import { BoundedCheck } from "../../src/verify/protocol/bounded-check.js";
import { Company } from "../../src/verify/protocol/cast.js";
import { uses } from "../../src/verify/protocol/formula-shape.js";
import { CastOutlook } from "../../src/verify/protocol/outlook.js";
import { Question } from "../../src/verify/protocol/question.js";
import { Sights } from "../../src/verify/protocol/sights.js";
import { upTo } from "../../src/verify/protocol/sizes.js";
import { ProtocolSpace } from "../../src/verify/protocol/space.js";
import { Watch } from "../../src/verify/watch.js";
import { completionOf } from "../random/completion.js";
import { noticesSpec } from "../random/notices/specs.js";
import { modes, randomSpecs } from "../random/specs.js";
import { explore as exploreReference } from "../reference/explore.js";
import { completedCharts } from "../reference/notices.js";
import { parsed } from "../reference/parsed.js";
import { scale } from "../scale.js";
import { evaluate } from "./evaluate.js";
import { randomFan, randomFormulas, randomTower, randomVote } from "./random-formulas.js";
import { randomStream } from "./random-streams.js";

const withNotices = Array.from({ length: 10 * scale }, (_, seed) => {
  const text = noticesSpec(seed);
  return { seed, text, file: parsed(text), compilation: analyse({ path: `notices ${seed}`, text }) };
});

// Regions have tests of their own.
const ownModes = Object.keys(modes).filter((mode) => !("regions" in modes[mode]));
const passing = [...ownModes.flatMap((mode) => [...randomSpecs(mode, 10, analyse)]), ...withNotices].filter(
  ({ compilation }) => compilation.ok,
);

function withProperties(text: string, formulas: string[]) {
  const properties = formulas.map((formula, index) => `property Q${index}: ${formula}\n`).join("");
  return {
    path: "p.psc",
    text: text.replace(/^\s*property .*/gm, "").replace(/initial (endless )?state/, (first) => properties + first),
  };
}

/** Each verdict, with the reference's value for a cast that has `size` members in each group that it names. */
function* beside(text: string, formulas: string[], bounds, reach) {
  const source = withProperties(text, formulas);
  const file = parsed(source.text);
  const { name, roles, properties } = file.protocols[0]!;
  const { properties: outcome, analysis } = compile(source, { bounds });
  const charts = completedCharts(file, completionOf(analysis!.joint));
  const graphs = new Map();
  const graphOf = (sizes) => {
    const key = JSON.stringify(sizes);
    const agentsOf = ({ name: { text: role }, size = 1 }) => [
      role,
      Array.from({ length: sizes[role] ?? size }, (_, at) => role + at),
    ];
    const cast = Object.fromEntries(roles.map(agentsOf));
    if (!graphs.has(key))
      graphs.set(key, exploreReference(charts, charts.get(name.text)!, cast, { extra: 0, ...reach }));
    return graphs.get(key);
  };
  const { verdicts } = outcome;
  expect(verdicts, source.text).toHaveLength(formulas.length);
  for (const [at, verdict] of verdicts.entries()) {
    const valueAt = (sizes) => evaluate(graphOf(sizes), properties[at]!.formula);
    yield { ...verdict, valueAt, context: `${formulas[at]}\n${text}` };
  }
}

/** The sizes of the groups in the run that refutes it. */
function refutingSizes({ runs }) {
  const groups = [...runs[0].steps[0].text.matchAll(/(\w+) = (\{.*?\}|\w+#)/g)];
  return Object.fromEntries(groups.map(([, group, members]) => [group, members.split("#").length - 1]));
}

test("random formulas have the value that the reference gives them", () => {
  const seen = { true: 0, false: 0, unknown: 0 };
  for (const { text, file, seed } of passing) {
    const casts = [0, 1].map((extra) =>
      Object.fromEntries(
        file.protocols[0]!.roles.flatMap(({ name, size }) => (size === undefined ? [] : [[name.text, size + extra]])),
      ),
    );
    // A run's first step does not say how many a late group will get, so the reference needs enough for it and a replacement.
    const late = file.protocols[0]!.roles.filter((role) => role.late && role.size !== undefined);
    const pools = Object.fromEntries(late.map(({ name, size }) => [name.text, 2 * (size! + 1)]));
    const bounds = { extraMembers: 1, recursion: 2, states: 2000 };
    for (const one of beside(text, randomFormulas(seed, file, 6), bounds, { depth: 2, states: 200 })) {
      if (one.result === "false") expect(one.valueAt({ ...pools, ...refutingSizes(one) }), one.context).not.toBe(true);
      if (one.result === "true")
        expect(
          casts.map((cast) => one.valueAt({ ...cast, ...pools })),
          one.context,
        ).not.toContain(false);
      if (one.valueAt(casts[0]) !== undefined) seen[one.result]++;
    }
  }
  expect(Math.min(seen.true, seen.false)).toBeGreaterThan(30);
  expect(seen.unknown).toBeLessThan(seen.true / 10);
});

test("the default bounds find whatever lies behind guards", () => {
  let late = 0;
  for (let seed = 0; seed < 6 * scale; seed++) {
    const text = randomVote(seed);
    const formulas = ["a", "b"].flatMap((one) => ["High", "Low"].map((end) => `always not (sent ${one} and ${end})`));
    formulas.push(...randomFormulas(seed, parsed(text), 3));
    for (const one of beside(text, formulas, {}, { depth: 2, states: 1100 })) {
      if (one.result === "false") expect(one.valueAt(refutingSizes(one)), one.context).not.toBe(true);
      else
        expect([one.result, ...[1, 2, 3, 4, 5].map((G) => one.valueAt({ G }) !== false)], one.context).toEqual([
          "true",
          true,
          true,
          true,
          true,
          true,
        ]);
      if (one.result === "false" && refutingSizes(one).G > 3) late++;
    }
  }
  expect(late).toBeGreaterThan(0);
});

test("and whatever lies deep in a recursion, where nothing is possible unless a run shows it", () => {
  const seen = { true: 0, false: 0, unknown: 0 };
  for (let seed = 0; seed < 12 * scale; seed++) {
    const text = randomTower(seed);
    const finals = parsed(text).protocols[0]!.finals.map(({ name }) => name.text);
    const formulas = [`always not ${finals.at(-1)}`, ...randomFormulas(seed, parsed(text), 12)];
    for (const { result, valueAt, context } of beside(text, formulas, {}, { depth: 9, states: 200 })) {
      const value = valueAt({});
      if (value !== undefined) expect(result, context).toBe(String(value));
      else if (/^possibly \((?!.*(always|eventually))/.test(context)) expect(result, context).not.toBe("true");
      seen[result]++;
    }
  }
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(2);
});

test("leaving out packages on their way, orders of steps, and which member is which changes no verdict", () => {
  const concurrent = Array.from({ length: 3 * scale }, (_, seed) => [
    ...[randomVote(seed), randomFan(seed)].map((text) => ({ seed, text, count: 12 })),
    { seed, text: randomStream(seed, { group: true, splits: true }), count: 3 },
  ]).flat();
  const seen = { same: 0, smaller: 0 };
  for (const { text, seed, count } of [...concurrent, ...passing.map((spec) => ({ ...spec, count: 3 }))]) {
    const file = parsed(text);
    // With every agent a viewer, no package arrives at once.
    const idle = file.protocols[0]!.roles.map(({ name }) => `${name.text} knows sent ${file.messages[0]?.name.text}`);
    const formulas = randomFormulas(seed, file, count, true).map((one) => `(${one}) and (${idle.join(" and ")})`);
    const { joint, projection } = analyse(withProperties(text, formulas)).analysis ?? {};
    if (!joint || !projection) continue;
    const protocol = joint.own[0]!;
    const sights = new Sights(projection);
    for (const [at, { formula: watched }] of protocol.declaration.properties.entries()) {
      if (watched.kind !== "and") continue;
      const formula = watched.left;
      const stage = { sizes: upTo(protocol, at === 0 ? seed % 2 : 1 + (at % 2)), recursion: 2 };
      try {
        const budget = new StateBudget(500 * scale, new Watch());
        const company = new Company(protocol, stage.sizes, stage.recursion, budget);
        const question = new Question(protocol, at === 0 ? watched : formula, company);
        const claim = at === 0 ? operandsOf(question.formula)[0]! : question.formula;
        const acquaintance = new Acquaintance([]);
        if (uses(formula, "knows")) for (const group of stage.sizes.keys()) acquaintance.addViewers(group);
        Object.assign(question, { descent: new Question(protocol, formula, company).descent });
        const setting = { protocol, company, question, sights, ...stage, budget, acquaintance };
        const reduced = new BoundedCheck(protocol, formula, sights).within(stage, true, budget);
        const widest = reduced.value === false ? 8 : Math.max(reduced.window, 2);
        let value: boolean | undefined = true;
        let size = 0;
        for (let window = 1, filled = true; filled && value !== false && window <= widest; window++) {
          const space = new ProtocolSpace({ ...setting, window });
          const { graph, states } = explore(space, budget);
          const model = new GraphModel(
            graph,
            states,
            question.viewers,
            new CastOutlook(stage.sizes, true, company),
            budget,
          );
          const verdict = new Evaluator(model).verdict(claim);
          if (verdict !== true) value = verdict;
          [size, filled] = [states.length, space.filledWindow];
        }
        expect(reduced.value, `${formulas[at]}\n${text}`).toBe(value);
        seen[reduced.states < size ? "smaller" : "same"]++;
      } catch (error) {
        if (!(error instanceof TooManyStates)) throw error;
      }
    }
  }
  expect(seen.smaller).toBeGreaterThan(15);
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
