// Early endings, against the runs of the reference semantics, a search of whole stacks, and the generated types.
import { readFileSync } from "node:fs";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { EarlyEndings } from "../../src/codegen/early-endings.js";
import { analyse } from "../../src/compiler/analyse.js";
import { projectionOf } from "../../src/compiler/projection.js";
import { earlyEndings } from "../../src/machine/early-ending.js";
import { ending, finalsOf } from "../../src/machine/ending.js";
import type { Machine } from "../../src/machine/machine.js";
import { machineName } from "../../src/machine/step.js";
import { Machines } from "../../src/projection/machines.js";
import { withMessages } from "../checks/region-specs.js";
import { generated } from "../codegen/support.js";
import { modes } from "../random/specs.js";
import { chartsOf } from "../reference/chart.js";
import { explore, withDefaults, type Node } from "../reference/explore.js";
import { finalOf } from "../reference/frame.js";
import { castsOf } from "../reference/judge.js";
import { parsed } from "../reference/parsed.js";
import { randomSpec } from "../reference/random-spec.js";
import { scale } from "../scale.js";
import { keyOf, waits, Walker, type Place } from "./walker.js";

const COUNT = 20 * scale;

const NESTED = `message go; message ok; message more; message undo; message stop
subprotocol Inner(A, S) {
  initial state Start { A go to S then S ok to A -> Held }
  state Held { A decides keep -> Kept; A undo to S -> Undone; A more to S -> Deeper }
  state Deeper { call Inner(A, S) { Kept -> Deep; Undone -> Undone; Deep -> Deepest; Deepest -> Deepest } }
  final Kept, Undone, Deep, Deepest
}
protocol Outer(A, service S) {
  initial state Start { call Inner(A, S) { Kept -> Good; Undone -> Telling; Deep -> Good; Deepest -> Far } }
  state Telling { A stop to S -> Bad }
  final Good, Bad, Far
}
protocol Told(A, S) {
  initial state Start { call Inner(A, S) { _ -> Telling } }
  state Telling { A stop to S -> Done }
  final Done
}`;

/** Every role of the started protocols becomes a service, which can only help a specification to pass. */
const serving = (text: string) =>
  text.replace(
    /^(protocol \w+\()([^)]*)/gm,
    (_, head, roles) => head + roles.replaceAll("service ", "").replace(/(^|,)\s*(?=\w)/g, "$1 service "),
  );

function* services(text: string) {
  const compilation = analyse({ path: "main.psc", text });
  if (!compilation.ok) return;
  const machines = new Machines(projectionOf(compilation));
  const types = new EarlyEndings(machines);
  for (const module of machines.projection.modules) {
    if (!module.role.service || !module.protocol.startable) continue;
    const modules = new Map(machines.played(module).map((one) => [machines.of(one), one]));
    // The walker follows one thread, and a keeper or an interrupter has another.
    if ([...modules.keys()].some(({ views }) => Object.values(views).some(({ region }) => region))) continue;
    yield { module, modules, types, walker: new Walker([...modules.keys()]) };
  }
}

const endingsAt = ({ machines }: Walker, { callers, machine, view }: Place) =>
  earlyEndings(machines, callers, machine, view);

/** A failure counts, but a deadline that the agent misses does not. */
function finalsAhead(nodes: readonly Node[], agent: string): Map<Node, Set<string>> {
  const finals = new Map(nodes.map((node) => [node, new Set([finalOf(node.frame) ?? []].flat())]));
  for (let grown = true; grown;) {
    grown = false;
    for (const [{ edges }, own] of [...finals].reverse()) {
      const before = own.size;
      for (const { to, move } of edges)
        if (to && (move.interrupted || !move.dropped.includes(agent)))
          for (const final of finals.get(to)!) own.add(final);
      grown ||= own.size > before;
    }
  }
  return finals;
}

/** Gives how many places had more finals ahead than their own ending shows, and the endings of parts that are over. */
function check(text: string): { wider: number; finished: string[] } {
  let wider = 0;
  const finished = new Set<string>();
  for (const { module, modules, types, walker } of services(text)) {
    const file = parsed(text);
    const chart = chartsOf(file).get(module.protocol.name)!;
    const cast = castsOf(chart.protocol, 1).at(-1)!;
    const graph = explore(chartsOf(file), chart, cast, withDefaults({ depth: 3, states: 300 }));
    const agent = cast[module.role.name]![0]!;
    const ahead = finalsAhead(graph.nodes, agent);
    const seen = new Map<string, { place: Place; finals: Set<string> }>();
    let certain = true;
    for (const { node, places: reached } of walker.along(graph, agent)) {
      const places = reached.map((place) => walker.settled(place));
      const claimed = places.flatMap((place) => finalsOf(endingsAt(walker, place)[0]!));
      expect(claimed, text).toEqual(expect.arrayContaining([...ahead.get(node)!]));
      certain &&= places.length === 1;
      for (const place of places) {
        const finals = seen.get(keyOf(place))?.finals ?? [];
        seen.set(keyOf(place), { place, finals: new Set([...finals, ...ahead.get(node)!]) });
      }
    }
    // A machine knows nothing of the sizes of groups.
    const exact = certain && graph.exhaustive && !/\[\d+\.\.\]|\bwhen\b/.test(text);
    for (const { place, finals } of seen.values()) {
      const endings = endingsAt(walker, place);
      if (exact) expect(endings[0], text).toBe(ending(finals));
      const complete = walker.endingIfComplete(place);
      if (complete === undefined) continue;
      if (!waits(place.view)) {
        finished.add(complete);
        if (certain) expect(finalsOf(complete), text).toEqual(expect.arrayContaining([...finals]));
      }
      expect(endings, text).toEqual(walker.search(place));
      wider += Number(complete !== endings[0]);
      if (!place.view.receives && !place.view.moves) continue;

      const open = [...place.callers, place].map(({ machine }) => modules.get(machine)!);
      expect([...types.ofOutcome(module)], text).toContain(endings[0]);
      open.forEach((one, depth) => {
        expect([...types.ofEnd(one)], text).toContain(endings[depth]);
        if (depth > 0) expect([...types.ofReturn(open[depth - 1]!, one)], text).toContain(endings[depth]);
      });
    }
  }
  return { wider, finished: [...finished] };
}

test("the bundled specifications", () => {
  // The walker follows written messages, and knows no notices.
  const texts = globSync("specs/*.psc")
    .map((path) => serving(readFileSync(path, "utf8")))
    .filter((text) => !text.includes("with notices"));
  expect([...texts, NESTED].filter((text) => check(text).wider > 0).length).toBeGreaterThan(1);
});

test("random specifications", () => {
  const texts = Object.values(modes).flatMap((features) =>
    Array.from({ length: COUNT }, (_, seed) => serving(randomSpec(seed, features))),
  );
  expect(texts.filter((text) => check(text).wider > 0).length).toBeGreaterThan(2);
});

const lost = "interrupt when failed({A, B}): K decides lost -> Lost";
const chain = "K ask to A then A answer to K then K ask to B then B answer to K";
const calling = (callee: string) => `initial state Run { call ${callee}(K, A, B) { Done -> Done; Lost -> Lost } }`;
const plain = (steps: string) => `subprotocol Plain(K, A, B) { initial state S { ${steps} } final Done }`;
const guarded = `subprotocol Guarded(K, A, B) { initial state R { ${lost}; ${chain} -> Done } final Done, Lost }`;
const idle = "endless state Idle { K decides rest -> Idle }";
const around = `initial state R { ${lost}; initial state Run { call Plain(K, A, B) { _ -> Done } } }`;

test.each([
  ["in its region", "Done|Lost", `initial state R { ${lost}; ${chain} -> Done }`, ""],
  [
    "before the region",
    "Done|Lost",
    `initial state S { K ask to A then K ask to B -> R } state R { ${lost}; B answer to K -> Done }`,
    "",
  ],
  ["in a callee's region", "Done|Lost", calling("Guarded"), guarded],
  [
    "in a region two calls deep",
    "Done|Lost",
    calling("Middle"),
    `subprotocol Middle(K, A, B) { ${calling("Guarded")} final Done, Lost } ${guarded}`,
  ],
  ["in a call in a region", "Done|Lost", around, plain(`${chain} -> Done`)],
  [
    "before a call that can drop it",
    "Done|Lost",
    "initial state S { K ask to A -> Run } state Run { call Later(K, A, B) { Done -> Done; Lost -> Lost } }",
    `subprotocol Later(K, A, B) { initial state S { K ask to B -> R } state R { ${lost}; B answer to K -> Done } final Done, Lost }`,
  ],
  [
    "in an endless region",
    "(none)|Lost",
    `initial state R { ${lost}; initial state S { ${chain} -> Idle } ${idle} }`,
    "",
  ],
  [
    "in an endless call",
    "(none)|Lost",
    around.replace("{ _ -> Done }", "{}"),
    `subprotocol Plain(K, A, B) { initial state S { ${chain} -> Idle } ${idle} }`,
  ],
  [
    "as it leaves the region",
    "Done",
    calling("Guarded"),
    guarded.replace(chain, "K ask to B then K ask to A then A answer to K"),
  ],
])("an agent of a `failed` whose part is over %s ends in %s", (_, final, states, callees) => {
  const finals = final.includes("Done") ? "Done, Lost" : "Lost";
  const text = withMessages(`protocol P(K, service A, B) { ${states} final ${finals} } ${callees}`);
  expect(check(text).finished).toEqual([final]);
});

test("a service that waits lists what can follow its failure further on, in its call and around it", () => {
  const text = withMessages(`protocol P(K, service A) {
    initial state R {
      interrupt when failed(A): K decides lost -> Lost
      initial state Run { call Q(K, A) { Done -> Done; Gone -> Gone } }
    }
    final Done, Gone, Lost
  }
  subprotocol Q(K, A) {
    initial state S { K hello to A then A hello to K -> Idle }
    state Idle { K decides enough -> Done; K ask to A -> R }
    state R { interrupt when failed(A): K decides gone -> Gone; A answer to K -> Done }
    final Done, Gone
  }`);
  const { walker } = [...services(text)][0]!;
  const [outer, inner] = walker.machines as [Machine, Machine];
  const callers = [{ machine: outer, call: outer.calls!.Run! }];
  expect(earlyEndings(walker.machines, callers, inner, inner.views.Idle!)).toEqual(["Done|Gone|Lost", "Done|Gone"]);
  expect(inner.views.Idle?.ending).toBe("Done");
  check(text);
});

test("each open call has its own ending, however deep", () => {
  const { walker } = [...services(NESTED)][0]!;
  const [outer, inner] = walker.machines as [Machine, Machine];
  const waiting = (machine: Machine) => ({ machine, call: Object.values(machine.calls!)[0]! });
  const held = (depth: number) =>
    earlyEndings(walker.machines, [waiting(outer), ...Array(depth).fill(waiting(inner))], inner, inner.views["Held"]!);
  expect(machineName(inner)).toBe("Inner.S");
  expect(held(0)).toEqual(["Bad|Far|Good", "Deep|Deepest|Kept|Undone"]);
  expect(held(1)).toEqual(["Bad|Far|Good", "Deep|Deepest|Undone", "Deep|Deepest|Kept|Undone"]);
  expect(held(20_000).slice(0, 2)).toEqual(["Bad|Far", "Deepest|Undone"]);
});

test("the types of a service list its early endings, and those of other roles do not", async () => {
  const code = await generated(NESTED);
  const declared = (name: string) => new RegExp(`^export interface ${name}\\b.*?^}`, "ms").exec(code)![0];
  expect(declared("OuterSShape")).toContain('"Bad|Far|Good"');
  expect(declared("OuterSFunctions")).toMatch(/"Bad\|Far\|Good".*Returned<.*"Deep\|Deepest\|Kept\|Undone"/s);
  expect(declared("InnerSFunctions")).toMatch(/"Deepest\|Undone".*Returned<.*"Deepest\|Undone"/s);
  for (const name of ["OuterAShape", "InnerAFunctions", "ToldSFunctions"]) expect(declared(name)).not.toMatch(/\w\|\w/);
});
