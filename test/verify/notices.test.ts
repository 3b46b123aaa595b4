// Properties of protocols with notices: by example, and against the reference.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { analyse } from "../../src/compiler/analyse.js";
import { compile } from "../../src/compiler/compile.js";
import { completionOf } from "../random/completion.js";
import type { Graph } from "../reference/explore.js";
import { parsed } from "../reference/parsed.js";
import { randomSpec } from "../reference/random-spec.js";
import { Dice } from "../reference/random/dice.js";
import { scale } from "../scale.js";
import { comparedWithFlights, graphOf, withProperties } from "./against-flights.js";
import { randomFormulas } from "./random-formulas.js";

const compiled = (text: string, library = "") =>
  compile({ path: "p.psc", text }, { load: (path) => ({ path, text: library }) });

const resultsOf = (text: string, library?: string) =>
  compiled(text, library).properties.verdicts.map(({ name, result }) => `${name} ${result}`);

const charts = {
  // `C` hears only that it is its turn.
  turn: `initial state S { A yes to B -> T; A no to B -> T } state T { C end to A -> Done }`,
  labels: `initial state S { A yes to B -> T; A no to B -> U } state T { C end to A -> Done } state U { C more to A -> Done }`,
  beside: `initial state S { A yes to B and more to C -> T; A no to B and more to C -> U }
    state T { C end to A -> Done } state U { C no to A -> Done }`,
  after: `initial state S { call Q(A, B) { _ -> T } } state T { C end to A -> Done }`,
  // Only `last` has a notice.
  stream: `initial state S { A token to B then A last to B then C end to A -> Done }`,
  // One of the two has a notice along with it, for the same recipient.
  along: `initial state S { A token to B -> T } state T { A last to B and decides l -> L; A last to B and decides r -> R }
    state L { B yes to A -> Done } state R { B no to A -> Done }`,
  streamed: `initial state S { A token to B then A last to B then A end to C -> Done }`,
};

test.each<[keyof typeof charts, boolean, string]>([
  ["turn", true, "always not C knows sent yes"],
  ["turn", true, "always (T implies eventually C knows once T)"],
  ["turn", false, "always (T implies C knows once T)"],
  ["turn", true, "always not (C got yes or C got no)"],
  ["turn", true, "possibly (T and A knows C knows once T)"],
  ["turn", true, "always (sent end implies B got yes or B got no)"],
  ["labels", true, "possibly (T and C knows sent yes)"],
  ["beside", true, "always (C got more implies C knows sent yes or C knows once U)"],
  ["after", true, "possibly (S and B got more)"],
  ["after", true, "always (sent end implies C knows B got more)"],
  ["stream", true, "always (sent last implies B got token)"],
  ["along", true, "always (L implies B got token) or always (R implies B got token)"],
  ["along", false, "always (L or R implies B got token)"],
  ["streamed", false, "always (sent last implies B got token)"],
])("in %s it is %s that %s", (chart, value, formula) => {
  const text = `message yes; message no; message more; message end; stream message token; stream message last
    protocol P(A, B, C) with notices { ${charts[chart]} final Done }
    subprotocol Q(X, Y) { initial state S { X more to Y -> Done } final Done }`;
  expect(resultsOf(withProperties(text, [formula]))).toEqual([`P.Q0 ${value}`]);
});

test("a notice to a group does not show who is in it", () => {
  const text = `message ask; message yes; message no; message done; message go
    protocol P(H, B, G[1..]) with notices {
      property Size: always not G knows not possibly sent done
      initial state S { H go to B -> T }
      state T { any m in G yes to H then H go to B -> U }
      state U { when count(G) >= 2: H done to B -> Done; otherwise: H no to B -> Done }
      final Done
    }`;
  // A member that answers needs to know the group, since it must tell the others that they have lost.
  expect(resultsOf(text)).toEqual(["P.Size false"]);
  const told = text.replace(/state T .*/, "state T { each m in G with H { m yes to H } -> U }");
  expect(resultsOf(told)).toEqual(["P.Size true"]);
});

test("a run shows where a notice gives a secret away", () => {
  const text = readFileSync("test/conformance/notices/property-failed--notice-gives-a-secret-away.psc", "utf8");
  const [finding] = compiled(text).properties.diagnostics;
  const steps = finding!.runs![0]!.steps.map((step) => step.text);
  expect(steps.at(-2)).toMatch(/^Buyer ask to Advisor, with notice \d to Seller$/);
  expect(steps.at(-1)).toMatch(/^Seller gets notice \d$/);
  expect(finding!.help).toContain("learns from notices");
});

// On its own it needs no notice. A caller in which `Z` goes on by the answer has it told inside the call.
const secret = `message ask; message yes; message no; message hello
  subprotocol Ask(X, Y, Z) {
    property Private: always not Z knows sent yes
    initial state S { X hello to Z then X ask to Y -> T }
    state T { Y yes to X -> Yes; Y no to X -> No }
    final Yes, No
  }`;

const caller = (name: string, second: string) => `protocol ${name}(A, B, C) with notices {
    message left; message right
    property Asked: possibly Ask.T and eventually once Ask.T and always (sent left implies sent ask)
    initial state S { call Ask(A, B, C) { Yes -> L; No -> R } }
    state L { C left to A -> Done }
    state R { C ${second} to A -> Done }
    final Done
  }`;

test("a callee's property has one verdict, which is false if any variant refutes it", () => {
  const [discreet, curious] = [caller("Discreet", "left"), caller("Curious", "right")];
  expect(resultsOf(`${secret} ${discreet}`)).toEqual(["Ask.Private true", "Discreet.Asked true"]);
  for (const callers of [discreet + curious, curious + discreet])
    expect(resultsOf(secret + callers).toSorted()).toEqual([
      "Ask.Private false",
      "Curious.Asked true",
      "Discreet.Asked true",
    ]);
});

test("an imported protocol's property is judged here if its own file has judged it only with notices", () => {
  const library = `message a; message b
    subprotocol Relay(X, Y, Z) {
      property Told: eventually Z knows Done
      initial state S { Z a to X then X b to Y -> Done }
      final Done
    }
    protocol P(A, B, C) with notices { initial state S { call Relay(A, B, C) { Done -> T } } state T { C a to A -> Done } final Done }`;
  const plain = "protocol Q(A, B, C) { initial state S { call Relay(A, B, C) } final Done }";
  expect(resultsOf(library)).toEqual(["Relay.Told true"]);
  expect(resultsOf(`import { Relay } from "relay.psc" ${plain}`, library)).toEqual(["Relay.Told false"]);
});

test("any other imported protocol's property is judged only if it gets notices here", () => {
  const importing = (text: string) => resultsOf(`import { Ask } from "ask.psc" ${text}`, secret);
  expect(importing(caller("Curious", "right"))).toEqual(["Curious.Asked true", "Ask.Private false"]);
  expect(importing(caller("Plain", "right").replaceAll(/C (\w+) to A/g, "A $1 to B"))).toEqual(["Plain.Asked true"]);
});

/** The reference's flights have no grants, which tell the holder of the floor something only if it may miss the event. */
const hasGrants = ({ nodes }: Graph) =>
  nodes
    .flatMap(({ edges }) => edges)
    .some(({ move: { actor, involved }, to }) => {
      const next = to?.edges.map(({ move }) => move) ?? [];
      return (
        involved.length > 2 &&
        new Set(next.map((one) => one.actor)).size > 1 &&
        next.some((one) => !one.involved.includes(actor))
      );
    });

test(
  "random properties of what agents get and know have the value that the reference gives them",
  () => {
    const seen = { true: 0, false: 0, knowledge: 0 };
    for (let seed = 0; seed < 24 * scale; seed++) {
      const text = randomSpec(seed, { businesslike: true, notices: true, calls: seed % 4 === 3 });
      const { ok, analysis } = analyse({ path: "p.psc", text });
      if (!ok) continue;
      const [file, completion] = [parsed(text), completionOf(analysis!.joint)];
      const roles = file.protocols[0]!.roles.map(({ name }) => name.text);
      const cast = Object.fromEntries(roles.map((role) => [role, [role]]));
      const graph = graphOf(file, completion, cast);
      if (!graph.exhaustive || hasGrants(graph) || completion.every(({ ways }) => Object.keys(ways).length === 0))
        continue;
      const dice = new Dice(seed);
      const sent = () => `sent ${dice.one(file.messages).name.text}`;
      const secrets = roles.flatMap((role) => [
        `always not ${role} knows ${sent()}`,
        ((fact) => `always (${fact} implies eventually ${role} knows ${fact})`)(sent()),
      ]);
      // Nor do they have what agents are told of the roles of a call.
      const formulas = [...randomFormulas(seed, file, 4, true), ...secrets].filter(
        (one) => !text.includes("call ") || !one.includes("knows"),
      );
      for (const { value, formula } of comparedWithFlights(text, formulas, [cast])) {
        seen[`${value!}`]++;
        seen.knowledge += Number(
          formula.span.source.text.slice(formula.span.start, formula.span.end).includes("knows"),
        );
      }
    }
    expect(Math.min(...Object.values(seen))).toBeGreaterThan(15);
  },
  60_000 * scale,
);
