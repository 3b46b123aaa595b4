import { expect, test } from "vitest";
import { seeded } from "../../src/runtime/random.js";
import { chartsOf } from "./chart.js";
import { follow, logged, reachableEvents, type LoggedEvent } from "./follow.js";
import { finalOf } from "./frame.js";
import { castsOf } from "./judge.js";
import { parsed } from "./parsed.js";
import { randomSpec } from "./random-spec.js";
import { moves, start } from "./semantics.js";

const send = (from: string, message: string, ...to: string[]) => ({ from, sends: [{ message, to }] });
const decide = (from: string, word: string) => ({ from, sends: [], decides: [word] });

const POLL = `protocol P(H, G[1..]) {
  initial state Asking {
    each m in G with H within 5s { H ask to m then { m yes to H into Willing; m no to H } } -> Asked
  }
  state Asked {
    when count(Willing) >= 2: H award to one w in Willing and regret to Willing - w -> Awarded
    otherwise: H cancel to Willing -> Cancelled
  }
  final Awarded, Cancelled
}`;
const cast = { H: ["h"], G: ["a", "b"] };
const poll = (...events: LoggedEvent[]) => follow(parsed(POLL), "P", cast, events);
const answered = [send("h", "ask", "b"), send("h", "ask", "a"), send("a", "yes", "h"), send("b", "yes", "h")];
const award = (w: string) => ({
  from: "h",
  sends: [
    { message: "award", to: ["a"] },
    { message: "regret", to: ["b"] },
  ],
  picks: { w: [w] },
});
const offsets = (...events: string[]) => new Set(events.map((event) => POLL.indexOf(event)));

test("a complete run gives its final and the events that it took", () => {
  expect(poll(...answered, award("a"))).toEqual({
    ok: true,
    failed: new Set(),
    wrongMarks: [],
    entries: [[]],
    next: expect.any(Function),
    choosers: new Set(["h", "a", "b"]),
    notices: { soFar: new Set([0]), complete: new Set([0]) },
    finals: new Set(["Awarded"]),
    taken: offsets("H ask", "m yes", "H award"),
    droppable: [...answered.map(() => new Set(["a", "b"])), new Set()],
  });
});

test("a prefix has no final", () => {
  expect(poll(...answered)).toMatchObject({ ok: true, finals: new Set() });
});

test("the first event that no run allows is named", () => {
  expect(poll(send("h", "ask", "a"), send("b", "yes", "h"))).toMatchObject({ ok: false, failedAt: 1 });
  expect(poll(...answered, award("b"))).toMatchObject({ ok: false, failedAt: 4 });
  expect(poll(...answered, send("h", "cancel", "a", "b"))).toMatchObject({ ok: false, failedAt: 4 });
});

test("a member may be dropped until its dialogue has ended", () => {
  expect(poll(send("h", "cancel")).finals).toEqual(new Set(["Cancelled"]));
  expect(poll(...answered.slice(0, 3), send("h", "cancel", "a")).finals).toEqual(new Set(["Cancelled"]));
  expect(poll(...answered.slice(0, 3), send("h", "cancel")).ok).toBe(false);
});

test("a hub's event may be lost only under a deadline", () => {
  const file = (within: string) =>
    parsed(`protocol P(H, G[1..]) {
      initial state S { each m in G with H ${within} { H tell to m into Told } -> T }
      state T { H bye to Told -> Done }
      final Done
    }`);
  const events = [send("h", "tell", "a"), send("h", "tell", "b"), send("h", "bye", "b")];
  expect(follow(file("within 1s"), "P", cast, events).finals).toEqual(new Set(["Done"]));
  expect(follow(file(""), "P", cast, events).failedAt).toBe(2);
});

test("calls return in order, however deep", () => {
  const file = parsed(`protocol P(A, B) {
    initial state S { A open to B -> T; A decides turn -> Done }
    state T { call P(A, B) { Done -> U } }
    state U { A close to B -> Done }
    final Done
  }`);
  const times = (count: number, message: string) => Array.from({ length: count }, () => send("a", message, "b"));
  const run = (closes: number) =>
    follow(file, "P", { A: ["a"], B: ["b"] }, [...times(50, "open"), decide("a", "turn"), ...times(closes, "close")]);
  expect(run(49)).toMatchObject({ ok: true, finals: new Set() });
  expect(run(50)).toMatchObject({ ok: true, finals: new Set(["Done"]) });
  expect(run(51)).toMatchObject({ ok: false, failedAt: 101 });
});

test("a pick from a large group is followed without listing its subsets", () => {
  const file = parsed("protocol P(H, G[1..]) { initial state S { H join to some T[1..] in G -> Done } final Done }");
  const G = Array.from({ length: 100 }, (_, i) => `g${i}`);
  const event = { ...send("h", "join", ...G.slice(40)), picks: { T: G.slice(40) } };
  expect(follow(file, "P", { H: ["h"], G }, [event]).finals).toEqual(new Set(["Done"]));
});

test("which events can be taken depends on the cast", () => {
  const always = ["H ask", "m yes", "m no", "H cancel"];
  expect(reachableEvents(parsed(POLL), "P", { H: ["h"], G: ["a"] })).toEqual(offsets(...always));
  expect(reachableEvents(parsed(POLL), "P", cast)).toEqual(offsets(...always, "H award"));
});

test("the log of a random walk is followed to where the walk ended", () => {
  for (let seed = 0; seed < 200; seed++) {
    const text = randomSpec(seed, { calls: true, groups: true });
    const file = parsed(text);
    const charts = chartsOf(file);
    const largest = castsOf(file.protocols[0]!, 1).at(-1)!;
    const random = seeded(seed);
    const events: LoggedEvent[] = [];
    let frame = start(charts, charts.get("P")!, largest).next;
    for (let step = 0; frame && step < 20; step++) {
      const possible = moves(charts, frame);
      const move = possible[Math.floor(random() * possible.length)];
      if (!move) break;
      if (move.occurrence) events.push(logged(move.occurrence));
      frame = move.next;
    }
    const { ok, finals } = follow(file, "P", largest, events);
    expect(ok, text).toBe(true);
    expect([...finals], text).toEqual(expect.arrayContaining([(frame && finalOf(frame)) ?? []].flat()));
  }
}, 60_000);
