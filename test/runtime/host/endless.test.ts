// An agent whose part is over claims a final only if the run cannot go to an endless state without it.
import { expect, test } from "vitest";
import { compile, simulate } from "../../../src/index.js";
import { cast, codeOf, load } from "./support.js";

const spec = (states: string) => `message a; message b; message c
protocol P(A, B, Audit, G[1..]) {
  initial state Start { A c to {B, Audit, G} -> Next }
  ${states}
  final Done
}
subprotocol Maybe(X, Y) { initial state S { X a to Y -> Over; X b to Y -> On } endless state On { X a to Y -> On } final Over }
subprotocol Ask(X, Y) { initial state S { X a to Y -> Over } final Over }
subprotocol Watched(X, Y, Z) { initial state S { X c to {Y, Z} -> T } state T { call Maybe(X, Y) } final Over }
subprotocol Passing(X, Y, Z) { initial state S { call Ask(X, Z) { Over -> T } } state T { call Maybe(X, Y) } final Over }
subprotocol Unheard(X, Y, Z) { initial state S { call Maybe(X, Y) { Over -> T } } state T { call Ask(X, Y) } final Over }`;
const on = "endless state On { A a to B -> On }";

async function finalsOfAudit(text: string) {
  const shape = /interface PAuditShape \{[^}]*?readonly final: ([^;]*);/.exec(await codeOf(text))?.[1];
  return JSON.parse(`[${shape?.replaceAll('" | "', '", "')}]`);
}

test.each([
  [`state Next { A a to B -> Done; A b to B -> On } ${on}`, ["(none)|Done"]],
  [`state Next { A a to {B, Audit} -> Done; A b to {B, Audit} -> On } ${on}`, ["Done", "(none)"]],
  ["state Next { call Maybe(A, B) { Over -> Done } }", ["(none)|Done"]],
  ["state Next { call Maybe(A, Audit) { Over -> Done } }", ["Done"]],
  ["state Next { call Watched(A, B, Audit) { Over -> Done } }", ["(none)|Done"]],
  ["state Next { call Passing(A, B, Audit) { Over -> Done } }", ["(none)|Done"]],
  ["state Next { call Unheard(A, B, Audit) { Over -> Done } }", ["(none)|Done"]],
  ["state Next { call Maybe(A, B) and Ask(A, Audit) { _ -> Done } }", ["(none)|Done"]],
  ["state Next { call Ask(A, B) and Maybe(A, Audit) { _ -> Done } }", ["Done"]],
  ["state Next { each m in G with A { call Maybe(A, m) } -> Done }", ["(none)|Done"]],
  ["state Next { each m in G with A within 1s { call Maybe(A, m) } -> Done }", ["Done"]],
])("after %j the outcome is one of %j", async (states, finals) => {
  const text = spec(states);
  expect(await finalsOfAudit(text)).toEqual(finals);
  const compilation = compile({ path: "a.psc", text });
  for (let seed = 1; seed <= 6; seed++)
    expect((await simulate(compilation, { seed, maxEvents: 20 })).abandoned).toBeUndefined();
});

test("`finals` has the finals alone", async () => {
  const { P } = await load(spec(`state Next { A a to B -> Done; A b to B -> On } ${on}`));
  const { agents } = await cast("a b audit g");
  const outcome = agents.audit.join(P.Audit({}));
  agents.b.serve(P.B({}));
  agents.g.serve(P.G({}));
  const handlers = { Start: ({ send }) => send.c(), Next: ({ send }) => send.a() };
  const own = agents.a.start(P.A({ ...handlers, On: handlers.Next }), { roles: { B: "b", Audit: "audit", G: ["g"] } });
  expect(await outcome).toMatchObject({ final: "(none)|Done", finals: ["Done"] });
  expect(await own).toMatchObject({ final: "Done" });
});
