// What the machines of protocols with regions tell the runtime.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { analyse } from "../../src/compiler/analyse.js";
import { projectionOf } from "../../src/compiler/projection.js";
import { earlyEndings } from "../../src/machine/early-ending.js";
import type { Machine } from "../../src/machine/machine.js";
import { allReceptions, offersPass, viewOf } from "../../src/machine/step.js";
import { Machines } from "../../src/projection/machines.js";
import { sound, withMessages } from "../checks/region-specs.js";

function machinesOf(text: string): (name: string) => Machine {
  const machines = new Machines(projectionOf(analyse({ path: "test.psc", text })));
  return (name) => machines.of(machines.projection.modules.find((module) => module.name === name)!);
}

const written = (text: string) => machinesOf(withMessages(text));
const example = (name: string) => machinesOf(readFileSync(`test/conformance/interrupts/ok--${name}.psc`, "utf8"));
const regionsOf = ({ views }: Machine) => Object.values(views).filter(({ region }) => region);

test("the keeper and an interrupter each have a view of the region, and only the interrupter sees marks", () => {
  const of = example("fan-out-is-cancelled");
  const [keeper, client] = [of("Search.Orchestrator"), of("Search.Client")];
  expect(regionsOf(keeper)).toMatchObject([
    {
      region: { keeps: true },
      starts: ["30s: Orchestrator timedOut to Client"],
      moves: [{ name: "timedOut", forced: true, after: { name: "Search.Running" } }],
      receives: { "Search: Client cancel to Orchestrator": { to: "Cancelled" } },
    },
  ]);
  expect(keeper.views.Working).toMatchObject({ enters: ["interrupts of Running"], each: { to: "Reporting" } });
  expect([keeper.views.Working?.ending, keeper.views.Reporting?.leaves]).toEqual([undefined, [1]]);
  expect(allReceptions(keeper).filter(([label]) => label.includes(" + "))).toEqual([]);

  expect(regionsOf(client)).toMatchObject([{ moves: [{ name: "cancel", handler: "Running" }] }]);
  expect(regionsOf(client).map(offersPass)).toEqual([true]);
  expect(client.views.Working).toMatchObject({
    receives: { " + Search ends 1": { to: "Reporting" } },
    interrupts: { "Search: Orchestrator timedOut to Client + Search interrupts 1": { from: "Orchestrator" } },
  });
});

test("an agent that only marks can reach finishes at once, with every final that may follow", () => {
  const machine = example("chain-behind-the-keeper")("P.B");
  const asking = Object.values(machine.views).find(({ moves }) => moves);
  expect(viewOf(machine, asking?.moves?.[0]?.to)).toEqual({ ending: "Answered|GivenUp" });
});

test("an agent that waits in a call is told by the caller's mark that the call is over", () => {
  const { calls, views } = written(sound["a mark that tells an agent that its call is over"])("P.W");
  expect(calls?.L?.interrupts).toEqual({ " + P interrupts 1": { to: "Done" } });
  expect(views[calls!.L!.returns.Done!]?.receives).toEqual({ " + P ends 1": { to: "Done" } });
});

test("only an agent that was not in a call's last event waits for the mark of its return", () => {
  const of = written(sound["a call with one final, whose last event the agent may or may not be in"]);
  const [caller, callee] = [of("P.A"), of("Q.A")];
  const waits = (exit: string) => viewOf(caller, caller.calls?.Run?.returns[exit]).receives !== undefined;
  expect([callee.views.T?.exit, callee.views.Done?.exit]).toEqual([undefined, "Done*"]);
  expect([waits("Done"), waits("Done*")]).toEqual([true, false]);
});

test("an open call's interrupts also lead where the same mark does after an unseen return", () => {
  const machine = written(`protocol P(K, W) {
    initial state R {
      interrupt K decides stop -> Stopped
      initial state Run { call Q(K, W) { _ -> Inner } }
      state Inner { interrupt K decides quit -> Quit; K last to W -> Done }
    }
    final Done, Stopped, Quit
  }
  subprotocol Q(K, W) { initial state S { K ask to W -> S; K decides enough -> Done } final Done }`)("P.W");
  expect(Object.values(machine.calls!.Run!.interrupts!).map(({ to }) => machine.views[to]?.ending)).toEqual([
    "Quit|Stopped",
  ]);
});

test("a hub that is a member can be interrupted while it leads its dialogues", () => {
  const { All } = written(sound["a hub that is not the keeper"])("P.H").views;
  expect([Object.keys(All!.interrupts!), All!.ending]).toEqual([["P: K stop to H + P interrupts 1"], undefined]);
});

test("an interrupter begins a call that begins in its region, and the keeper knows who may be a member", () => {
  const of = written(sound["a call that begins in a region, with its interrupter in the event before"]);
  expect(of("P.C").views.Run?.enter).toEqual({ call: "Run", arguments: { K: "K" } });
  expect(viewOf(of("Job.C"), of("Job.C").entry?.view).enters).toEqual(["interrupts of Busy"]);
  expect(regionsOf(of("Job.K"))[0]?.region).toEqual({ number: 1, keeps: true, roles: ["C"] });
});

test("where a mark begins a call, the next message brings the roles", () => {
  const of = written(sound["a mark as the first that an agent sees of a call"]);
  expect(of("P.A").views.Run?.receives).toEqual({ " + Q ends 1": { push: ["Run"], to: "Next" } });
  expect(of("Q.A").views.Next?.receives).toMatchObject({ "Q: K forward to A": { told: ["B"] } });
});

test("the keeper watches the interrupters only if the run can depend on them", () => {
  const awaited = (name: keyof typeof sound) => regionsOf(written(sound[name])("P.K"))[0]?.region?.awaits;
  expect(awaited("a region with no way out but an interrupt")).toEqual(["C"]);
  expect(awaited("a region that a transition enters afresh")).toBeUndefined();
});

test("a failure is a forced move, and makes no machine droppable by a deadline", () => {
  const of = written(`protocol P(K, W, Ws[1..]) {
    initial state Start { K go to W -> R }
    state R { interrupt when failed(W): K decides lost -> Done; W result to K -> All }
    state All { each w in Ws with K within 1s { K ask to w then { w answer to K } } -> Done }
    final Done
  }`);
  expect(regionsOf(of("P.K"))[0]?.moves).toMatchObject([{ failed: "W", forced: true, handler: undefined }]);
  expect([of("P.W").droppable, of("P.Ws").droppable, of("P.K").protocol.regions]).toEqual([undefined, true, true]);
});

test.each([
  ["Busy", "K one to W -> Done; K two to W -> Done", "Busy$interrupt"],
  ["Busy", "initial state Inner { K one to W -> Done }", "Busy"],
  ["end", "initial state Inner { K one to W -> Done }", "end$interrupt"],
])("the interrupts of `%s { %s }` are chosen by `%s`", (name, body, handler) => {
  const of = written(
    `protocol P(K, W) { initial state ${name} { interrupt K stop to W -> Done; ${body} } final Done }`,
  );
  expect(regionsOf(of("P.K"))[0]?.moves?.[0]?.handler).toBe(handler);
});

test("a service that ends early reports the finals that an interrupt of its call leads to", () => {
  const of = written(`protocol P(K, service S) {
    initial state A { K decides one -> R; K decides two -> Plain }
    state R { interrupt K decides stop -> Stopped; initial state Run { call Q(K, S) { _ -> Done } } }
    state Plain { call Q(K, S) { _ -> Done } }
    final Done, Stopped
  }
  subprotocol Q(K, S) { initial state A { K ask to S -> A; K last to S -> Over } final Over }`);
  const [caller, callee] = [of("P.S"), of("Q.S")];
  const call = Object.values(caller.calls!)[0]!;
  expect(earlyEndings([caller, callee], [{ machine: caller, call }], callee, callee.views.A!)).toEqual([
    "Done|Stopped",
    "Over",
  ]);
});

test("the fingerprint and the outline cover regions, and the outline leaves out their durations", () => {
  const digests = (interrupts: string, again = "Inner") => {
    const { fingerprint, outline } = written(`protocol P(K, A, B, C) {
      initial state Start { K go to {A, B, C} -> R }
      state R with K { ${interrupts}; initial state Inner { K more to {A, B, C} -> ${again}; K over to {A, B, C} -> Done } }
      final Done
    }`)("P.K").protocol;
    return { fingerprint, outline };
  };
  const [late, lost] = [
    "interrupt after 1s: K stop to C -> Done",
    "interrupt when failed({A, B}): K stop to C -> Done",
  ];
  const all = [digests(late), digests(late, "R"), digests(lost), digests(lost.replace("{A, B}", "A"))];
  expect(new Set(all.map(({ outline }) => outline)).size).toBe(all.length);
  expect(digests(lost.replace("A, B", "B, A"))).toEqual(digests(lost));
  const longer = digests(late.replace("1s", "2s"));
  expect([longer.outline === all[0]!.outline, longer.fingerprint === all[0]!.fingerprint]).toEqual([true, false]);
});

test.each([
  ["the keeper may pass on its own interrupt", "interrupt K stop to C -> Done", ["C"]],
  ["a guard may keep the run in the region", "when count(G) >= 2: K stop to C -> Done", ["C"]],
  ["the keeper has a timer", "interrupt after 1h: K stop to C -> Done", undefined],
  ["the region ends by itself", "K stop to C -> Done", undefined],
])("whether an interrupter is awaited where %s", (_, line, awaited) => {
  const text = `protocol P(C, K, G[1..]) {
    initial state Start { C go to K -> Open }
    state Open with K { interrupt C cancel to K -> Done  ${line} }
    final Done
  }`;
  expect(regionsOf(written(text)("P.K"))[0]?.region?.awaits).toEqual(awaited);
});
