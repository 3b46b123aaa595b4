// Random interpreted systems, each as ISPL text and as functions that explicit enumeration evaluates.
import { seeded } from "../../../src/runtime/random.js";

type State = Record<string, number>;
type Piece<T> = { text: string; value: (state: State) => T };
type Variable = { owner: string; name: string; key: string; min: number; max: number; labels?: string[] };

export function randomSystem(seed: number) {
  const random = seeded(seed);
  const below = (count: number) => Math.floor(random() * count);
  const oneOf = <T>(items: readonly T[]) => items[below(items.length)]!;
  const some = <T>(most: number, make: (index: number) => T) =>
    Array.from({ length: 1 + below(most) }, (_, i) => make(i));
  const names = ["Environment", "P", "Q"];
  const variables: Variable[] = names.flatMap((owner) =>
    some(2, (index) => {
      const [min, name] = [below(3) - 1, `v${index}`];
      const type = oneOf([
        { min, max: min + below(4) },
        { min: 0, max: 1, labels: ["false", "true"] },
        { min: 0, max: 2, labels: ["r", "s", "t"] },
      ]);
      return { owner, name, key: `${owner}.${name}`, ...type };
    }),
  );
  const own = (agent: string) => variables.filter(({ owner }) => owner === agent);
  const observed = { P: own("Environment").slice(0, below(3)), Q: own("Environment").slice(below(3)), Environment: [] };
  const sees = (agent: string): Variable[] => [...own(agent), ...observed[agent]];
  const literal = ({ min, max, labels }: Variable): Piece<number> => {
    const value = min + below(max - min + 1);
    return { text: labels?.[value] ?? String(value), value: () => value };
  };
  const read = ({ key }: Variable): Piece<number> => ({ text: key, value: (state) => state[key]! });

  function term(pool: Variable[]): Piece<number> {
    const [a, number] = [read(oneOf(pool)), oneOf([1, 2, 4])];
    const b = below(2) ? read(oneOf(pool)) : { text: String(number), value: () => number };
    const [sign, apply] = oneOf(
      Object.entries({
        "+": (x, y) => x + y,
        "-": (x, y) => x - y,
        "*": (x, y) => x * y,
        "/": (x, y) => (y === 0 ? NaN : x / y),
      }),
    );
    return { text: `${a.text} ${sign} ${b.text}`, value: (state) => apply(a.value(state), b.value(state)) };
  }

  function condition(pool: Variable[], actions = false, depth = below(3)): Piece<boolean> {
    if (depth > 0) {
      const [a, b] = [condition(pool, actions, depth - 1), condition(pool, actions, below(depth))];
      return oneOf<Piece<boolean>>([
        { text: `(${a.text} and ${b.text})`, value: (state) => a.value(state) && b.value(state) },
        { text: `(${a.text} or ${b.text})`, value: (state) => a.value(state) || b.value(state) },
        { text: `!(${a.text})`, value: (state) => !a.value(state) },
      ]);
    }
    const actor = { key: `${oneOf(names)}.Action`, min: 0, max: 2, labels: ["a", "b", "c"] } as Variable;
    const variable = actions && below(2) ? actor : oneOf(pool);
    const left = read(variable);
    const right = variable.labels || below(2) ? literal(variable) : term(pool.filter(({ labels }) => !labels));
    const tests = Object.entries({
      "=": (x, y) => x === y,
      "<>": (x, y) => Math.abs(x - y) > 0,
      "<": (x, y) => x < y,
      ">=": (x, y) => x >= y,
    });
    const [sign, holds] = oneOf(tests.slice(0, variable.labels ? 2 : 4));
    return {
      text: `${left.text} ${sign} ${right.text}`,
      value: (state) => holds(left.value(state), right.value(state)),
    };
  }

  const single = below(2) === 0;
  const agents = names.map((name) => ({
    name,
    red: condition(sees(name)),
    protocol: some(2, () => ({ guard: condition(sees(name)), actions: [...new Set(some(2, () => below(3)))] })),
    other: below(6) > 0 ? [below(3)] : [],
    lines: some(4, () => ({
      guard: condition(sees(name), true),
      sets: (single || below(2) ? [oneOf(own(name))] : own(name)).map((target) => ({
        target,
        to: target.labels || below(3) ? literal(target) : term(sees(name).filter(({ labels }) => !labels)),
      })),
    })),
  }));
  const propositions = [0, 1, 2].map(() => condition(variables));
  const starts = [condition(variables), condition(variables)];
  const fairness = below(3) === 0 ? some(2, () => below(3)) : [];

  function formula(depth: number): any[] {
    if (depth === 0) return below(6) ? ["p", below(3)] : ["red", oneOf(names)];
    const [f, g] = [formula(depth - 1), formula(below(depth))];
    const operator = oneOf("! and or -> AX EX AG EG AF EF AU EU K K GK DK GCK O KH".split(" "));
    return [operator, f, g, oneOf(names), oneOf(names)];
  }
  const formulas = Array.from({ length: 12 }, () => formula(1 + below(3)));

  const set = (actions: number[]) => `{${actions.map((action) => "abc"[action]).join(", ")}}`;
  const type = ({ min, max, labels }: Variable) => (!labels ? `${min}..${max}` : max === 1 ? "boolean" : "{r, s, t}");
  const text = `Semantics = ${single ? "SA" : "MA"};
${agents
  .map(
    ({ name, red, protocol, other, lines }) => `Agent ${name}
  ${name === "Environment" ? "" : `Lobsvars = {${observed[name].map((one) => one.name).join(", ")}};`}
  Vars: ${own(name)
    .map((one) => `${one.name}: ${type(one)};`)
    .join(" ")} end Vars
  RedStates: ${red.text}; end RedStates
  Actions = {a, b, c};
  Protocol: ${protocol.map(({ guard, actions }) => `${guard.text}: ${set(actions)};`).join(" ")} ${other.length > 0 ? `Other: ${set(other)};` : ""} end Protocol
  Evolution: ${lines.map(({ guard, sets }) => `${sets.map(({ target, to }) => `${target.name} = ${to.text}`).join(" and ")} if ${guard.text};`).join("\n")} end Evolution
end Agent`,
  )
  .join("\n")}
Evaluation ${propositions.map((one, index) => `p${index} if ${one.text};`).join(" ")} end Evaluation
InitStates ${starts.map((one) => one.text).join(" and ")}; end InitStates
Groups g = {P, Q}; end Groups
Fairness ${fairness.map((index) => `p${index};`).join(" ")} end Fairness
Formulae ${formulas.map((one) => `${printed(one)};`).join("\n")} end Formulae`;

  function successors(state: State): State[] {
    let joint = [state];
    for (const { name, protocol, other } of agents) {
      const open = protocol.filter(({ guard }) => guard.value(state)).flatMap(({ actions }) => actions);
      joint = joint.flatMap((one) =>
        (open.length > 0 ? open : other).map((action) => ({ ...one, [`${name}.Action`]: action })),
      );
    }
    const groups = agents.flatMap(({ name, lines }) =>
      single ? own(name).map((one) => lines.filter(({ sets }) => sets[0]!.target === one)) : [lines],
    );
    return joint.flatMap((now) =>
      groups.reduce(
        (results, lines) => {
          const enabled = lines.filter(({ guard }) => guard.value(now));
          if (enabled.length === 0) return results;
          const fits = ({ target, to }) =>
            Number.isInteger(to.value(now)) && to.value(now) >= target.min && to.value(now) <= target.max;
          const changes = enabled
            .filter(({ sets }) => sets.every(fits))
            .map(({ sets }) => Object.fromEntries(sets.map(({ target, to }) => [target.key, to.value(now) + 0])));
          return results.flatMap((result) => changes.map((change) => ({ ...result, ...change })));
        },
        [state],
      ),
    );
  }
  const everything = variables.reduce<State[]>(
    (states, { key, min, max }) =>
      states.flatMap((state) => Array.from({ length: max - min + 1 }, (_, at) => ({ ...state, [key]: min + at }))),
    [{}],
  );
  const initial = everything.filter((state) => starts.every(({ value }) => value(state)));
  return { text, variables, agents, sees, propositions, fairness, formulas, initial, successors };
}

function printed([operator, f, g, i, j]: any[]): string {
  if (operator === "p" || operator === "red") return operator === "p" ? `p${f}` : `${f}.RedStates`;
  const [a, b] = [printed(f), printed(g)];
  if (["and", "or", "->"].includes(operator)) return `(${a} ${operator} ${b})`;
  if (operator.endsWith("U")) return `${operator[0]}(${a} U ${b})`;
  const before = { K: i, O: i, KH: `${i}, ${j}`, GK: "g", DK: "g", GCK: "g" }[operator];
  return `${operator}(${before ? `${before}, ` : ""}${a})`;
}

export function enumerate(system: ReturnType<typeof randomSystem>) {
  const states = new Map(system.initial.map((state) => [JSON.stringify(state), state]));
  const next = new Map<State, State[]>();
  const shared = (state: State) =>
    states.get(JSON.stringify(state)) ?? (states.set(JSON.stringify(state), state), state);
  for (const state of states.values()) next.set(state, [...new Set(system.successors(state).map(shared))]);

  let all = [...states.values()];
  const where = (test: (state: State) => boolean) => new Set(all.filter(test));
  const not = (set: Set<State>) => where((state) => !set.has(state));
  const before = (set: Set<State>) => where((state) => next.get(state)!.some((to) => set.has(to)));
  const fixpoint = (start: Set<State>, step: (set: Set<State>) => Set<State>) =>
    step(start).size === start.size ? start : fixpoint(step(start), step);
  const until = (hold: Set<State>, goal: Set<State>) =>
    fixpoint(goal, (set) => new Set([...set, ...[...before(set)].filter((state) => hold.has(state))]));
  const constraints = system.fairness.map((index) => system.propositions[index]!.value);
  const forever = (hold: Set<State>) =>
    fixpoint(hold, (set) => {
      const ways = [() => true, ...constraints].map((fair) =>
        before(
          until(
            set,
            where((state) => set.has(state) && fair(state)),
          ),
        ),
      );
      return where((state) => set.has(state) && ways.every((way) => way.has(state)));
    });
  if (constraints.length > 0) all = [...forever(new Set(all))];
  const known = (viewers: string[], set: Set<State>) => {
    const view = (state: State) =>
      viewers
        .flatMap(system.sees)
        .map(({ key }) => state[key])
        .join();
    const doubted = new Set([...not(set)].map(view));
    return where((state) => !doubted.has(view(state)));
  };
  const both = (a: Set<State>, b: Set<State>) => where((state) => a.has(state) && b.has(state));
  const everyone = (set: Set<State>) => both(known(["P"], set), known(["Q"], set));
  const red = (name: string) => where(system.agents.find((agent) => agent.name === name)!.red.value);

  function holds([operator, left, right, i, j]: any[]): Set<State> {
    if (operator === "p") return where(system.propositions[left]!.value);
    if (operator === "red") return red(left);
    const [f, g, any] = [holds(left), holds(right), new Set(all)];
    return {
      "!": () => not(f),
      and: () => both(f, g),
      or: () => not(both(not(f), not(g))),
      "->": () => not(both(f, not(g))),
      EX: () => before(f),
      AX: () => not(before(not(f))),
      EF: () => until(any, f),
      AG: () => not(until(any, not(f))),
      EG: () => forever(f),
      AF: () => not(forever(not(f))),
      EU: () => until(f, g),
      AU: () => both(not(until(not(g), both(not(f), not(g)))), not(forever(not(g)))),
      K: () => known([i], f),
      DK: () => known(["P", "Q"], f),
      GK: () => everyone(f),
      GCK: () => fixpoint(everyone(f), everyone),
      O: () => known([], new Set([...red(i), ...f])),
      KH: () => known([i], new Set([...red(j), ...f])),
    }[operator]();
  }
  const results = system.formulas
    .map(holds)
    .map((set) => String(system.initial.every((state) => set.has(state) || !all.includes(state))));
  return { count: states.size, results, deadEnds: [...next.values()].some((list) => list.length === 0) };
}
