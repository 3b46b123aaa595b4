// The races that an algorithm for interrupts can lose. Each script leads into one, and every way on from there is judged.
import { expect, test } from "vitest";
import type { Trace } from "../../../../src/runtime/core/trace.js";
import { explore, type Case, type End } from "./judge.js";

const messages = "message go message ask message answer message undo message cancel message note message sorry";
const spec = (roles: string, body: string, rest = "") => `${messages} protocol P(${roles}) { ${body} } ${rest}`;
const castOf = (roles: string) => Object.fromEntries(roles.split(", ").map((role) => [role, [role.toLowerCase()]]));
const chart = (roles: string, body: string, rest?: string) => ({ text: spec(roles, body, rest), cast: castOf(roles) });
const crash = (agent: string) => [{ kind: "crash", agents: [agent] }] as const;
const cut = (...agents: string[]) => [{ kind: "cut", agents }] as const;

/** The runs, each with the outcomes of these agents. */
function endsOf(setting: Case, ...agents: string[]): string[] {
  const show = ({ run, outcomes }: End) => `${run} => ${agents.map((agent) => outcomes[agent] ?? "-").join(" ")}`;
  return [...new Set(explore(setting).ends.map(show))].toSorted();
}

const tracesOf = (setting: Case, agent: string): Trace["type"][][] =>
  explore(setting).ends.map(({ traces }) => traces.flatMap((trace) => (trace.agent === agent ? trace.type : [])));

/** Only A knows that B has been brought in. */
const chain = chart(
  "K, A, B",
  `initial state Start { K go to A -> Asking }
  state Asking {
    interrupt K decides giveUp -> Undoing
    interrupt when failed(A): K decides lost -> Undoing
    A ask to B then B answer to K -> Done
  }
  state Undoing { K undo to B -> Undone }
  final Done, Undone`,
);
const asked = ["k chooses go", "a hears k", "k hears a", "a chooses ask"];
const welcomed = [...asked, "b hears a", "k hears b", "b hears k", "b acknowledges to a", "a hears b"];

test("a stop needs no member that has finished and closed", () => {
  const script = [...welcomed, "k hears a", "crash: a", "k chooses giveUp"];
  expect(endsOf({ ...chain, faults: crash("a"), script }, "k", "b")).toEqual([
    "k:go a:ask b:answer => Done Done",
    "k:go a:ask k!giveUp k:undo => Undone Undone",
  ]);
});

test("a stop reaches a member behind a dead one", () => {
  const script = [...asked, "b hears a", "k hears b", "b hears k", "crash: a", "k loses a", "b hears k"];
  expect(endsOf({ ...chain, faults: crash("a"), script }, "k", "b")).toEqual([
    "k:go a:ask k!lost k:undo => Undone Undone",
  ]);
});

const passing = { ...chain, script: [...asked, "k chooses giveUp", "a hears k"] };

test("a member answers a stop only once the event with which it passed the floor has arrived", () => {
  const traces = tracesOf(passing, "b");
  expect(traces.length).toBeGreaterThan(0);
  for (const types of traces) expect(types).toEqual(["received", "mark", "received"]);
});

test("a member that answers before then is caught", () => {
  const tamper: Case["tamper"] = ({ kept: { state } }) => {
    if (state?.settings.self === "a") for (const peer of state.peers) peer.reported = true;
  };
  expect(() => explore({ ...passing, tamper })).toThrow(/never heard ask|a was abandoned|hangs/);
});

test("a first contact that races a stop takes its event, and sends nothing", () => {
  const script = [...passing.script, "b hears a", "k hears b", "b hears k", "b chooses answer"];
  expect(endsOf({ ...chain, script }, "k", "b")).toEqual(["k:go a:ask k!giveUp k:undo => Undone Undone"]);
});

test("a dropped agent's late event starts no work, and the stranger can still be needed", () => {
  const script = [...asked, "crash: a", "k loses a", "b hears a"];
  for (const types of tracesOf({ ...chain, faults: crash("a"), script }, "b")) expect(types).toEqual(["received"]);
  expect(endsOf({ ...chain, faults: crash("a"), script }, "k", "b")).toEqual([
    "k:go a:ask k!lost k:undo => Undone Undone",
  ]);
});

test("a stranger that is never needed runs no code, and does not wait for ever", () => {
  const text = chain.text.replace("K undo to B -> Undone", "K decides shrug -> Undone");
  const script = [...asked, "crash: a", "k loses a", "b hears a"];
  expect(endsOf({ ...chain, text, faults: crash("a"), script }, "k", "b")).toEqual([
    "k:go a:ask k!lost k:shrug => Undone -",
  ]);
});

test("a request to another holder that races a stop happens before the mark or not at all", () => {
  const contested = chart(
    "K, A, B",
    `initial state Start { K go to A -> Open }
    state Open {
      interrupt K undo to {A, B} -> Undone
      initial state Asking { A ask to B -> Contest }
      state Contest { A note to B -> Told  B answer to A -> Told }
      state Told { A answer to K -> Done }
    }
    final Done, Undone`,
  );
  const script = [...welcomed, "b chooses answer", "k chooses undo"];
  expect(endsOf({ ...contested, script }, "k").filter((end) => end.endsWith("Undone"))).toEqual([
    "k:go a:ask a:note k!undo => Undone",
    "k:go a:ask b:answer k!undo => Undone",
    "k:go a:ask k!undo => Undone",
  ]);
});

test("the event after a region does not overtake a mark, though the keeper has nothing more to do", () => {
  const handover = chart(
    "K, A, B",
    `initial state Start { K go to {A, B} -> Open }
    state Open { interrupt K undo to B -> Undone  A ask to K -> Next  K note to A -> Next }
    state Next { A answer to B -> Done }
    final Done, Undone`,
  );
  const script = ["k chooses go", "a hears k", "b hears k", "k hears a", "k hears b"];
  const traces = tracesOf({ ...handover, script }, "b");
  expect(traces).toHaveLength(3);
  for (const types of traces) expect(types).toEqual(["received", "mark", "received"]);
});

const again = chart(
  "C, K",
  `initial state Start { C go to K -> Open }
  state Open with K {
    interrupt C cancel to K -> Cancelled
    K note to C -> Open
    K answer to C -> Done
  }
  final Done, Cancelled`,
);
const entered = ["c chooses go", "k hears c", "c hears k"];

test("the stop of one entry does not halt the next", () => {
  const renewing = chart(
    "K, A",
    `initial state Start { K go to A -> Open }
    state Open { interrupt K undo to A -> Undone  A note to K -> Open  A answer to K -> Done }
    final Done, Undone`,
  );
  const script = ["k chooses go", "a hears k", "k hears a", "a chooses note", "k chooses undo"];
  expect(endsOf({ ...renewing, script, limits: { note: 1 } }, "k")).toEqual([
    "k:go a:note a:answer => Done",
    "k:go a:note k!undo => Undone",
  ]);
});

test("an interrupt that was chosen in one entry does not end the next", () => {
  const script = [...entered, "k chooses note", "c chooses cancel", "k hears c", "c hears k", "k hears c"];
  expect(endsOf({ ...again, script, limits: { note: 1, cancel: 1 } }, "k")).toEqual([
    "c:go k:note c!cancel => Cancelled",
    "c:go k:note k:answer => Done",
  ]);
});

test("an event to two agents can neither enter nor leave a region, unless the keeper sends it", () => {
  const around = (enters: string, leaves: string) => () =>
    explore(
      chart(
        "W, K, B",
        `initial state Start { W go to ${enters} -> Open }
        state Open { interrupt when failed(W): K sorry to B -> Lost  W answer to ${leaves} -> Told }
        state Told { K note to B -> Done }
        final Done, Lost`,
      ),
    );
  expect(around("{K, B}", "K")).toThrow(/keeper/);
  expect(around("K", "{K, B}")).toThrow(/keeper/);
  expect(around("K", "K")).not.toThrow();
});

const nested = (inner: string) =>
  chart(
    "C, K, W",
    `initial state Start { C go to K -> Outer }
    state Outer with K {
      interrupt C cancel to K -> Cancelled
      initial state Asking { K ask to W -> Inner }
      state Inner { ${inner}  W answer to K -> Telling }
      state Telling { K note to C -> Done }
    }
    final Done, Cancelled`,
  );
const inInner = ["c chooses go", "k hears c", "c hears k", "k chooses ask", "w hears k", "k hears w"];

test("nested regions have one keeper, so no member sees the mark of an interrupt that never happened", () => {
  expect(() => explore(nested("interrupt W sorry to K -> Telling"))).toThrow(/keeper/);
  const script = [...inInner, "k chooses giveUp", "c chooses cancel"];
  expect(endsOf({ ...nested("interrupt K decides giveUp -> Telling"), script }, "c")).toEqual([
    "c:go k:ask c!cancel => Cancelled",
    "c:go k:ask k!giveUp c!cancel => Cancelled",
    "c:go k:ask k!giveUp k:note => Done",
    "c:go k:ask w:answer c!cancel => Cancelled",
    "c:go k:ask w:answer k:note => Done",
  ]);
});

test("an inner interrupt waits while an outer one is stopping, and so starts nobody on work that no stop reaches", () => {
  const { text, cast } = nested("interrupt K undo to X then X note to W then W note to K -> Telling");
  const script = [...inInner, "k chooses undo", "c chooses cancel", "k hears c"];
  const setting = { text: text.replace("C, K, W", "C, K, W, service X"), cast: { ...cast, X: ["x"] }, script };
  expect(endsOf(setting, "c")).toEqual([
    "c:go k:ask c!cancel => Cancelled",
    "c:go k:ask w:answer c!cancel => Cancelled",
  ]);
});

const order = chart(
  "C, K, W",
  `initial state Start { C go to K -> Open }
  state Open with K {
    interrupt C cancel to K then K undo to W -> Cancelled
    interrupt when failed(W): K sorry to C -> Lost
    K ask to W then W answer to K -> Done
  }
  final Done, Cancelled, Lost`,
);
const cancelling = [...inInner, "crash: w", "c chooses cancel", "k hears c"];

test("a failure takes the place of the cancel that it holds up", () => {
  expect(endsOf({ ...order, faults: crash("w"), script: cancelling }, "c", "k")).toEqual([
    "c:go k:ask k!sorry => Lost Lost",
  ]);
});

test("but not of an outer region's cancel", () => {
  const setting = nested("interrupt when failed(W): K decides lost -> Telling");
  expect(endsOf({ ...setting, faults: crash("w"), script: cancelling }, "c", "k")).toEqual([
    "c:go k:ask c!cancel => Cancelled Cancelled",
  ]);
});

const underDeadline = spec(
  "K, Ws[1..]",
  `initial state Start { K decides begin -> Open }
    state Open {
      interrupt K decides giveUp -> GivenUp
      initial state Asking { each w in Ws with K within 1m { K ask to w then { w answer to K } } -> Asked }
      state Asked { K decides finish -> Done }
    }
    final Done, GivenUp`,
);

test("a deadline that passes during a stop passes once", () => {
  const text = underDeadline
    .replace("K, Ws", "K, C, Ws")
    .replace("K decides begin", "K go to C")
    .replace("K decides giveUp", "K undo to C");
  const script = ["k chooses go", "c hears k", "k hears c", "k chooses undo"];
  const overdue: number[] = [];
  const tamper: Case["tamper"] = ({ kept: { state, now } }) => {
    if ((state?.wakeAt ?? Infinity) <= now) overdue.push(now);
  };
  const { ends } = explore({ text, cast: { K: ["k"], C: ["c"], Ws: ["w"] }, script, tamper });
  expect(ends.some(({ traces }) => traces.some(({ type }) => type === "dropped"))).toBe(true);
  expect(overdue).toEqual([]);
});

test("a member under a deadline that dies during a stop is dropped", () => {
  const script = ["k chooses begin", "k chooses ask", "w hears k", "k hears w", "crash: w", "k chooses giveUp"];
  expect(endsOf({ text: underDeadline, cast: { K: ["k"], Ws: ["w"] }, faults: crash("w"), script }, "k")).toEqual([
    "k:begin k:ask k!giveUp => GivenUp",
  ]);
});

const pair = chart(
  "K, W, X",
  `initial state Start { K go to {W, X} -> Open }
  state Open {
    interrupt when failed(W): K decides lost -> Undoing
    W ask to X then X answer to W then W answer to K -> Done
  }
  state Undoing { K undo to X -> Undone }
  final Done, Undone`,
);
const talking = ["k chooses go", "w hears k", "x hears k", "k hears w", "k hears x", "w chooses ask", "k hears w"];
const met = [...talking, "w hears k", "x hears w", "w hears x"];

test("of two members that lose each other, the one whose failure is handled has failed, though it reports first", () => {
  const script = [...met, "cut: w and x", "w loses x", "k hears w"];
  expect(endsOf({ ...pair, faults: cut("w", "x"), script }, "k", "x", "w")).toEqual([
    "k:go w:ask k!lost k:undo => Undone Undone (dropped)",
    "k:go w:ask x:answer k!lost k:undo => Undone Undone (dropped)",
  ]);
});

test("a member that loses only its keeper does not end those who compensate", () => {
  const script = [...met, "cut: k and w", "w loses k"];
  const outcomes = endsOf({ ...pair, faults: cut("k", "w"), script }, "k", "x", "w").map((end) => end.split("=> ")[1]);
  expect(new Set(outcomes)).toEqual(new Set(["Undone Undone silent"]));
});

const afterwards = (next: string) =>
  chart(
    "K, A, B",
    `initial state Start { K ask to B -> Open }
    state Open { interrupt K undo to {A, B} -> Undone  B answer to K then K go to A -> Next }
    state Next { ${next} -> Done }
    final Done, Undone`,
  );
const answered = ["k chooses ask", "b hears k", "b chooses answer", "k hears b", "b hears k"];

test("a member that dies after its last event does not spoil the run", () => {
  const script = [...answered, "crash: b", "k chooses go"];
  expect(endsOf({ ...afterwards("A note to K"), faults: crash("b"), script }, "k", "a")).toEqual([
    "k:ask b:answer k:go a:note => Done Done",
  ]);
});

test("such a member fails anew if it is needed after all", () => {
  const script = [...answered, "crash: b", "k chooses go", "k loses b"];
  for (const next of ["A note to K then K note to B", "A note to {K, B}"])
    for (const end of endsOf({ ...afterwards(next), faults: crash("b"), script }, "k", "a"))
      expect(end).toMatch(/ silent( |$)/);
});

test("the keeper heeds a report of such a member", () => {
  const around = chart(
    "K, A, B",
    `initial state Start { K decides begin -> Outer }
    state Outer {
      interrupt K decides giveUp -> Undone
      initial state Asking { K ask to B -> Open }
      state Open { interrupt K undo to B -> Undone  B answer to K then K go to A -> Next }
      state Next { A note to B then B note to K -> Done }
    }
    final Done, Undone`,
  );
  const dropped = ["k chooses begin", ...answered, "crash: b", "k chooses go", "k loses b"];
  const script = [
    ...dropped,
    "a hears k",
    "k hears a",
    "a chooses note",
    "k hears a",
    "a hears k",
    "a loses b",
    "k hears a",
  ];
  expect(endsOf({ ...around, faults: crash("b"), script }, "k", "a")).toEqual([
    "k:begin k:ask b:answer k:go a:note => silent silent",
  ]);
});

test("if such a member lives, it takes no event without its mark, though the same could have come inside", () => {
  const twice = chart(
    "K, A, B",
    `initial state Start { K ask to B -> Open }
    state Open {
      interrupt K undo to {A, B} -> Undone
      initial state Asked { B answer to K -> Answered }
      state Answered { K go to A -> Next  K ask to A then A note to B then B note to K -> Done }
    }
    state Next { A note to B -> Done }
    final Done, Undone`,
  );
  const script = [...answered, "cut: k and b", "k chooses go", "k loses b"];
  const setting = { ...twice, faults: cut("k", "b"), script };
  for (const types of tracesOf(setting, "b")) expect(types).toEqual(["received", "sent"]);
  for (const end of endsOf(setting, "a", "b")) expect(end).toMatch(/=> (ended|silent) (ended|silent)$/);
});

test("an introduction that was in a failed agent's last event is made again", () => {
  const introducing = chart(
    "K, W, X, Y",
    `initial state Start { K go to W -> Open }
    state Open {
      interrupt when failed(W): K undo to X then X undo to Y -> Undone
      W ask to {K, X} then K note to W then W answer to K -> Done
    }
    final Done, Undone`,
  );
  const script = ["k chooses go", "w hears k", "k hears w", "w chooses ask", "k hears w", "crash: w", "k loses w"];
  expect(endsOf({ ...introducing, faults: crash("w"), script }, "k", "x", "y")).toEqual([
    "k:go w:ask k!undo x:undo => Undone Undone Undone",
  ]);
});

test("an agent that aborts while it waits for its welcome leaves the decision to the keeper", () => {
  const earlier = chart(
    "W, N, K, A",
    `initial state Start { W note to N then N go to {K, W} then K go to A -> Open }
    state Open { interrupt when failed(W): K decides lost -> Telling  A ask to W then W answer to K -> Telling }
    state Telling { K note to N -> Done }
    final Done`,
  );
  const opening = ["w chooses note", "n hears w", "w hears n", "n chooses go", "k hears n", "w hears n", "n hears w"];
  const entering = ["k chooses go", "n hears k", "k hears n", "a hears k", "k hears a", "a chooses ask"];
  const script = [...opening, ...entering, "w hears a", "k hears w", "w aborts"];
  expect(endsOf({ ...earlier, faults: [{ kind: "abort", agents: ["w"] }], script }, "k", "n")).toEqual([
    "w:note n:go k:go a:ask k!lost k:note => Done Done",
  ]);
});

test("the keeper does not go on without the only agent that can end a region, though that owes only a mark", () => {
  const setting = chart(
    "C, K, W",
    `initial state Start { C go to K -> Outer }
    state Outer with K {
      interrupt C cancel to K -> Cancelled
      initial state Asking { K ask to {W, C} -> Inner }
      state Inner { interrupt K decides giveUp -> Idle  W answer to K -> Idle }
      state Idle { }
    }
    final Cancelled`,
  );
  const script = [...inInner, "c hears k", "k hears c", "w chooses answer", "k hears w", "crash: c"];
  for (const end of endsOf({ ...setting, faults: crash("c"), script }, "k")) expect(end).toMatch(/=> silent$/);
});

test("a failure that the next entry takes over is heard of once", () => {
  const setting = chart(
    "K, W, A",
    `initial state Start { K go to {W, A} -> Open }
    state Open { interrupt when failed(W): K sorry to A -> Lost  A note to K -> Open  A answer to K then K go to W -> Done }
    final Done, Lost`,
  );
  const entering = ["k chooses go", "w hears k", "a hears k", "k hears w", "k hears a"];
  const script = [...entering, "a chooses note", "k hears a", "a hears k", "crash: w", "k loses w"];
  const { ends } = explore({ ...setting, faults: crash("w"), script, limits: { note: 1 } });
  expect(ends.map(({ run }) => run)).toContain("k:go a:note k!sorry");
  for (const { traces } of ends) expect(traces.filter(({ type }) => type === "failed")).toHaveLength(1);
});

test("a member without which the run went on is dropped from a later dialogue, and not waited for at the end", () => {
  const text = spec(
    "K, Ws[1..]",
    `initial state Start { K go to Ws -> Open }
    state Open { interrupt K undo to Ws -> Done  K decides begin -> Asking }
    state Asking { each w in Ws with K within 1m { call Ask(K, w) } -> Done }
    final Done`,
    "subprotocol Ask(X, Y) { initial state Asking { interrupt X sorry to Y -> Over  X ask to Y -> Over } final Over }",
  );
  const script = ["k chooses go", "w hears k", "k hears w", "crash: w", "k chooses begin", "k loses w"];
  expect(endsOf({ text, cast: { K: ["k"], Ws: ["w"] }, faults: crash("w"), script }, "k")).toContain(
    "k:go k:begin k:ask => Done",
  );
});
