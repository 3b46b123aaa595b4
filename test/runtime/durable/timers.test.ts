// Timers count real time through a crash, and race fairly with what peers have sent meanwhile.
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { outside } from "../../../src/runtime/index.js";
import {
  Ask,
  DAY,
  expectAllFinished,
  gate,
  load,
  MINUTE,
  never,
  NO_STORE,
  Poll,
  resuming,
  serving,
  SILENCE,
  starting,
  World,
} from "./support.js";

const ANSWERED = { a: "Answered: ask answer", b: "Answered: ask answer" };
const EXPIRED = { a: "Expired: ask expire", b: "Expired: ask expire" };

/** B answers at that time. */
async function ask(world: World, time = Infinity, options = {}) {
  const Asked = gate("answer");
  if (time < Infinity) world.clock.after(time, Asked.open);
  const b = await world.add("b", serving(Ask.B(world.handlers({ Asked }))), options);
  const a = await world.add("a", starting(Ask.A(world.handlers({ Start: "ask" })), { B: "b" }));
  return { a, b };
}

const expiredAt = (world: World) => world.calls.filter(({ what }) => what === "sent expire").map(({ time }) => time);

describe("a timer racing a message, and a clock that jumps", () => {
  test.each(["before", "after"] as const)("both ends agree on the winner, at a crash %s its commit", async (moment) => {
    const winners = new Set<string>();
    for (let time = MINUTE - 3; time <= MINUTE + 3; time++) {
      const world = new World();
      const { a } = await ask(world, time);
      const point = a.atCommit(
        moment,
        () => world.now >= MINUTE - 3,
        () => a.bounce(),
      );
      const outcomes = await world.outcomes(undefined, 2 * MINUTE);
      expect([ANSWERED, EXPIRED]).toContainEqual(outcomes);
      expect(point.hits).toBe(1);
      winners.add(outcomes.a!);
    }
    expect(winners.size).toBe(2);
  });

  test.each([
    ["before", MINUTE - 1000, ANSWERED],
    ["after", MINUTE + 1000, EXPIRED],
  ])("a message sent %s the deadline, while the timer's agent is down", async (_, time, outcomes) => {
    const world = new World();
    const { a } = await ask(world, time);
    await world.run(SILENCE);
    await a.restart(2 * MINUTE);
    expect(await world.outcomes()).toEqual(outcomes);
    await expectAllFinished(world);
  });

  test.each([
    ["is right", 0, MINUTE],
    ["has jumped forward", 20_000, MINUTE - 20_000],
    ["has jumped back", -20_000, MINUTE + 20_000],
    ["has jumped past the deadline", 400 * DAY, 10_000],
  ])("the timer keeps its date, if the next life's clock %s", async (_, skew, time) => {
    const world = new World();
    const { a } = await ask(world);
    await world.run(5000);
    a.skew = skew;
    await a.restart(5000);
    expect(await world.outcomes(undefined, 2 * MINUTE)).toEqual(EXPIRED);
    expect(expiredAt(world)).toEqual([expect.closeTo(time, -2)]);
  });

  test.each([400 * DAY, -400 * DAY])("a jump of %d ms in the next life of a peer abandons nothing", async (skew) => {
    const world = new World();
    const { b } = await ask(world, 20_000);
    await world.run(5000);
    b.skew = skew;
    await b.restart(5000);
    expect(await world.outcomes()).toEqual(ANSWERED);
    await expectAllFinished(world);
  });

  test.each([400 * DAY, -400 * DAY])("a jump of %d ms while it runs moves no timer", async (jump) => {
    const world = new World();
    const { a } = await ask(world);
    a.skew = undefined;
    a.options.store = world.newStore();
    await a.restart(0);
    await world.run(5000);
    const date = vi.spyOn(Date, "now").mockReturnValue(Date.now() + jump);
    onTestFinished(() => date.mockRestore());
    expect(await world.outcomes(undefined, 2 * MINUTE)).toEqual(EXPIRED);
    expect(expiredAt(world)).toEqual([expect.closeTo(MINUTE, -2)]);
  });

  test("a peer that is down delays an overdue timer by three seconds", async () => {
    const world = new World();
    const { a, b } = await ask(world);
    await world.run(SILENCE);
    b.crash();
    await a.restart(2 * MINUTE);
    const back = world.now;
    await world.run(2 * SILENCE);
    expect(expiredAt(world)).toEqual([expect.closeTo(back + 3000, -2)]);
    await b.start();
    expect(await world.outcomes()).toEqual(EXPIRED);
  });
});

describe("overdue timers fire once, in order", () => {
  test.each([
    [{ "Alarm.Outer": 20_000, "Alarm.Inner": 10_000 }, "Done: set ring stop"],
    [{ "Alarm.Outer": 10_000, "Alarm.Inner": 20_000 }, "Done: set stop"],
  ])("within one conversation: %j", async (timers, outcome) => {
    const { Alarm } = await load(`protocol Alarm(A, B) {
      message set; message ring; message stop
      initial state Start { A set to B -> Outer }
      state Outer {
        after 2m: A stop to B -> Done
        initial state Inner { after 1m: A ring to B -> Inner }
      }
      final Done
    }`);
    const world = new World();
    await world.add("b", serving(Alarm.B(world.handlers())));
    const a = await world.add("a", starting(Alarm.A(world.handlers({ Start: "set" })), { B: "b" }, { timers }));
    await world.run(SILENCE);
    await a.restart(MINUTE);
    expect(await world.outcomes()).toEqual({ a: outcome, b: outcome });
  });

  test.each([
    ["asleep, with one peer", SILENCE, 1],
    ["awake, with one peer", 100, 1],
    ["asleep, with several peers", SILENCE, 3],
  ])("across many conversations that were %s", async (_, upFor, peers) => {
    const world = new World();
    const fired: number[] = [];
    const role = Ask.A(
      world.handlers({
        Start: "ask",
        init: (due) => ({ log: [], due }),
        sent: { expire: ({ data }) => fired.push(data.due) },
      }),
    );
    for (let peer = 0; peer < peers; peer++) await world.add(`b${peer}`, serving(Ask.B({ Asked: never })));
    const a = await world.add("a", resuming(role));
    const dues = Array.from({ length: 30 }, (_, index) => 10_000 + ((index * 7) % 30) * 100);
    for (const [index, due] of dues.entries())
      void a.agent.start(role, { roles: { B: `b${index % peers}` }, input: due, timers: { "Ask.Asked": due } });
    await world.run(upFor);
    await a.restart(MINUTE);
    await world.run(3 * SILENCE);
    expect(fired).toEqual(dues.toSorted((x, y) => x - y));
    expect(a.told).toEqual(Array(30).fill("Expired: ask expire"));
  });
});

/** Each member votes at its time. */
async function poll(world: World, times: Record<string, number>, options = {}) {
  for (const [name, time] of Object.entries(times)) {
    const vote = gate("vote");
    world.clock.after(time, vote.open);
    await world.add(name, serving(Poll.Members(world.handlers({ vote }))), options);
  }
  const Counting = ({ data, groups, send }) => (
    (data.voters = groups.Voters.map(({ agent }) => agent).sort()),
    send.count()
  );
  return world.add(
    "hub",
    starting(Poll.Hub(world.handlers({ invite: "invite", Counting })), { Members: Object.keys(times) }),
  );
}

const [VOTED, DROPPED] = ["Counted: invite vote", "(dropped): invite"];

test.each(["before", "after"] as const)("`within` racing an answer, at a crash %s the hub's commit", async (moment) => {
  const world = new World();
  const times = Object.fromEntries([-4, -3, -2, -1, 0, 1, 2, 3].map((offset, index) => [`m${index}`, MINUTE + offset]));
  const hub = await poll(world, times);
  const point = hub.atCommit(
    moment,
    () => world.now >= MINUTE - 1,
    () => hub.bounce(),
  );
  const { hub: outcome, ...members } = await world.outcomes(undefined, 2 * MINUTE);
  const { voters } = hub.data[0];
  expect(point.hits).toBe(1);
  expect(members).toEqual(
    Object.fromEntries(Object.keys(times).map((name) => [name, voters.includes(name) ? VOTED : DROPPED])),
  );
  expect(outcome!.match(/vote/g)).toHaveLength(voters.length);
  expect([voters.includes("m0"), voters.includes("m7")]).toEqual([true, false]);
  await expectAllFinished(world);
});

describe("a hub that comes back after its `within` first takes the answers that were sent in time", () => {
  const times = { early: 1000, timely: 30_000, close: MINUTE - 500, late: MINUTE + 500, later: 90_000 };
  const expected = { early: VOTED, timely: VOTED, close: VOTED, late: DROPPED, later: DROPPED };

  test.each([
    ["stores", {}],
    ["no stores", NO_STORE],
  ])("from members with %s", async (_, options) => {
    const world = new World();
    const hub = await poll(world, times, options);
    await world.run(5000);
    await hub.restart(2 * MINUTE);
    expect(await world.outcomes()).toMatchObject(expected);
    expect(hub.data).toMatchObject([{ voters: ["close", "early", "timely"] }]);
    await expectAllFinished(world);
  });

  test("from members that have restarted since", async () => {
    const world = new World();
    const hub = await poll(world, times);
    await world.run(5000);
    hub.crash();
    await world.run(2 * MINUTE);
    for (const name of Object.keys(times)) await world.nodes[name]!.restart();
    await hub.start();
    expect(await world.outcomes()).toMatchObject(expected);
  });

  test("also if its role is given only some time after its start", async () => {
    const world = new World();
    const hub = await poll(world, times);
    const { program } = hub;
    await world.run(5000);
    hub.program = () => {};
    await hub.restart(2 * MINUTE);
    await world.run(3 * SILENCE);
    program(hub.agent, hub);
    expect(await world.outcomes()).toMatchObject(expected);
  });

  test("also if it was its store that was down", async () => {
    const world = new World();
    const hub = await poll(world, times);
    await world.run(5000);
    hub.store.fault = () => new Error("down");
    await world.run(2 * MINUTE);
    hub.store.fault = undefined;
    expect(await world.outcomes()).toMatchObject(expected);
  });
});

describe("a timer whose peer is down", () => {
  test.each([
    ["a store", {}],
    ["no store", NO_STORE],
  ])("ends the part of an agent with %s within a silence, and the peer hears of it later", async (_, options) => {
    const world = new World();
    const b = await world.add("b", serving(Ask.B(world.handlers({ Asked: never }))));
    const a = await world.add("a", starting(Ask.A(world.handlers({ Start: "ask" })), { B: "b" }), options);
    await world.run(SILENCE);
    b.crash();
    await world.run(MINUTE + 100);
    expect(a.told).toEqual([EXPIRED.a]);
    await b.restart(10 * MINUTE);
    expect(await world.outcomes()).toEqual(EXPIRED);
    await expectAllFinished(world);
  });

  test("does not end the part if the peer has no store, and so will never hear of it", async () => {
    const { Ring } = await load(
      "protocol Ring(A, B) { message ring; initial state Set { after 1s: A ring to B -> Rung } final Rung }",
    );
    const world = new World();
    const b = await world.add("b", serving(Ring.B({})), NO_STORE);
    // The event leaves only after its commit, so the peer's silence runs out later than the timer's.
    let commitTakes = 0;
    const store = world.newStore(async () => {
      if (commitTakes > 0) await world.network.sleep(commitTakes);
    });
    const a = await world.add("a", undefined, { store });
    commitTakes = 10;
    const ring = () => world.settle(a.agent.start(Ring.A({}), { roles: { B: "b" } }));
    expect(await ring()).toMatchObject({ final: "Rung" });
    await world.run(2 * SILENCE);
    b.crash();
    world.clock.after(2000, () => (commitTakes = 0));
    await expect(ring()).rejects.toMatchObject({ reason: "silent", agent: "b" });
  });

  test("goes before the move of a peer that acknowledges only after the deadline", async () => {
    const world = new World();
    const b = await world.add("b", serving(Ask.B(world.handlers({ Asked: "answer" }))));
    b.crash();
    await world.add("a", starting(Ask.A(world.handlers({ Start: "ask" })), { B: "b" }));
    await b.restart(2 * MINUTE);
    expect(await world.outcomes()).toEqual(EXPIRED);
  });
});

const { Offer } = await load(`
protocol Offer(Asker, Desk) {
  message ask; message grant; message expire; message lapse(why: string); message long
  initial state Start { Asker ask to Desk -> Plain; Asker long to Desk -> Worded }
  state Plain { Desk grant to Asker -> Granted; after 1m: Desk expire to Asker -> Expired }
  state Worded { Desk grant to Asker -> Granted; after 1m: Desk lapse to Asker -> Expired }
  final Granted, Expired
}`);

test.each([
  ["ask", false, 2 * MINUTE, "Expired: ask expire"],
  ["ask", true, 2 * MINUTE, "Expired: ask expire"],
  ["long", false, 2 * MINUTE, "Expired: long lapse"],
  ["long", true, 2 * MINUTE, "Expired: long lapse"],
  ["ask", true, MINUTE / 2, "Granted: ask grant"],
])("a handle's move after a restart follows a timer that is overdue: %s, %s, %d", async (Start, away, down, told) => {
  const world = new World();
  const role = Offer.Desk(
    world.handlers({ Plain: outside, Worded: outside, lapse: ({ send }) => send.lapse({ why: "" }) }),
  );
  const desk = await world.add("desk", serving(role));
  const asker = await world.add("asker", starting(Offer.Asker(world.handlers({ Start })), { Desk: "desk" }));
  await world.run(5000);
  const [{ id }] = await desk.rows();
  if (away) asker.crash();
  await desk.restart(down);
  const sent = desk.agent.attach(role, id).then(({ send }) => send.grant());
  const made = await world.settle(
    sent.then(
      () => true,
      () => false,
    ),
  );
  if (away) await asker.start();
  expect(await world.outcomes()).toEqual({ desk: told, asker: told });
  expect(made).toBe(told.startsWith("Granted"));
});
