import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { analyse } from "../../src/compiler/analyse.js";
import { AbandonedError } from "../../src/runtime/abandonment.js";
import type { AgentEvent } from "../../src/runtime/host/monitor.js";
import { overConnections } from "./connections.js";
import { runDurableEpisode } from "./durable/episode.js";
import type { Entry, History } from "./durable/history.js";
import { judgeDurable } from "./durable/judge.js";
import { durablePlanOf } from "./durable/plan.js";
import { durableSoak, DurableTotals } from "./durable/soak.js";
import { runEpisode, type Log } from "./episode.js";
import { judge } from "./judge.js";
import { specOf, type Spec } from "./library.js";
import { planOf, SILENCE, type Plan } from "./plan.js";
import { soak, Totals } from "./soak.js";

test("a short soak passes, and meets every kind of ending", async () => {
  const totals = new Totals();
  for (let seed = 1; seed <= 20; seed++) expect(await soak(seed, totals), `npm run soak -- --seed ${seed}`).toEqual([]);
  expect(totals.conversations).toBe(200);
  expect(Object.keys(totals.endings)).toEqual(expect.arrayContaining(["finished", "partition", "restart"]));
  expect(totals.notices).toBeGreaterThan(20);
  expect(totals.lost).toBeGreaterThan(totals.datagrams / 10);
});

test("so does one over connections that break, with stores and without", async () => {
  const [plain, durable] = [new Totals(), new DurableTotals()];
  for (let seed = 1; seed <= 8; seed++) {
    const command = `npm run soak -- --connections --seed ${seed}`;
    expect(await soak(seed, plain, undefined, undefined, overConnections), command).toEqual([]);
    expect(await durableSoak(seed, durable, undefined, undefined, overConnections), `${command} --durable`).toEqual([]);
  }
  for (const { lost, datagrams } of [plain, durable]) expect(lost).toBeGreaterThan(datagrams / 50);
});

test("a seed replays exactly", async () => {
  const eventsOf = async (seed: number) => {
    const events: AgentEvent[] = [];
    await soak(seed, new Totals(), (event) => events.push(event));
    return events;
  };
  const first = await eventsOf(3);
  expect(await eventsOf(4)).not.toEqual(first);
  expect(await eventsOf(3)).toEqual(first);
});

async function finished(only?: Spec) {
  const plan: Plan = { ...planOf(1, only), outages: [], beat: 100_000 };
  const logs = [...(await runEpisode(plan)).logs.values()];
  const log = logs.find(({ dropped, transcript }) => dropped.size === 0 && transcript.events.length > 1)!;
  expect(judge(plan, log)).toEqual({ ending: "finished", problems: [] });
  return { plan, log };
}

const someView = ({ heard }: Log) => [...heard.values()][0]!;

test.each<[string, (log: Log) => unknown, string]>([
  ["a lost message", (log) => someView(log).pop(), "lost, repeated"],
  ["a repeated message", (log) => someView(log).push(someView(log)[0]!), "lost, repeated"],
  [
    "a message for another agent",
    (log) =>
      Object.assign(log.transcript.events.flatMap(({ sends }) => sends)[0]!, { payload: { madeFor: "to nobody" } }),
    "misdelivered",
  ],
  ["a changed payload", (log) => (someView(log)[0]!.payload = { changed: true }), "lost, repeated"],
  ["a forbidden event", (log) => log.transcript.events.push({ from: "nobody", sends: [] }), "no run allows"],
  ["a run that stops early", (log) => log.transcript.events.splice(0), "not complete"],
])("the judge notices %s", async (_, spoil, problem) => {
  const { plan, log } = await finished();
  spoil(log);
  expect(judge(plan, log).problems.join()).toContain(problem);
});

const toldOnly = ({ completed }: Log) => Object.keys(completed[0]!.notices!)[0]!;

test.each<[string, (log: Log) => unknown, string]>([
  ["a missing notice", (log) => Object.assign(log.completed[0]!, { notices: {} }), "no run with notices allows"],
  [
    "a notice with another label",
    (log) => Object.assign(log.completed[0]!.notices!, { [toldOnly(log)]: [{ to: "Caller", label: 2 }] }),
    "no run with notices allows",
  ],
  ["code that a notice starts", (log) => log.ran.add(toldOnly(log)), "which had only notices"],
  ["a notice in a prompt", (log) => log.shown.add("notice"), "which nobody sent"],
])("the judge finds %s", async (_, spoil, problem) => {
  const path = "test/conformance/notices/ok--told-only-that-it-is-not-needed.psc";
  const { plan, log } = await finished(specOf(analyse({ path, text: readFileSync(path, "utf8") })));
  spoil(log);
  expect(judge(plan, log).problems.join()).toContain(problem);
});

test("the restart of a member that was dropped explains nothing", async () => {
  const { plan, log } = await finished();
  const [agent = "", member = ""] = [...log.planned!.cast.values()].flat();
  const from = log.startedAt;
  log.abandonments.push({ type: "abandoned", conversation: "", agent, time: from, reason: "restarted", detail: "" });
  const ending = () =>
    judge({ ...plan, outages: [{ kind: "restart", from, until: from, agents: [member] }] }, log).ending;
  expect(ending()).toBe("restart");
  log.dropped.add(member);
  expect(ending()).toBe("unexplained");
});

test("only a partition as long as the silence explains silence", async () => {
  const { plan, log } = await finished();
  const [agent, from] = [log.planned!.opener, log.startedAt];
  const time = from + SILENCE;
  log.abandonments.push({ type: "abandoned", conversation: "", agent, time, reason: "silent", detail: "" });
  const ending = (length: number) =>
    judge({ ...plan, outages: [{ kind: "partition", from, until: from + length, agents: [agent] }] }, log).ending;
  expect([judge(plan, log).ending, ending(SILENCE - 1), ending(SILENCE)]).toEqual([
    "unexplained",
    "unexplained",
    "partition",
  ]);
});

test("a short soak with stores passes, and crashes agents at every kind of point", async () => {
  const totals = new DurableTotals();
  for (let seed = 1; seed <= 10; seed++)
    expect(await durableSoak(seed, totals), `npm run soak -- --seed ${seed} --durable`).toEqual([]);
  expect(totals.conversations).toBe(100);
  const points = ["before store", "after store", "sent", "received", "observer", "handler", "time"];
  expect(Object.keys(totals.counts)).toEqual(
    expect.arrayContaining([...points.map((point) => `crashes (${point})`), "closings", "sleeps", "moves by handles"]),
  );
});

test("a seed with stores replays exactly", async () => {
  const [first, second]: object[][] = [[], []];
  for (const events of [first!, second!]) await durableSoak(47, new DurableTotals(), (event) => events.push(event));
  expect(second).toEqual(first);
});

/** The data of one agent, which is left with a single outcome. */
function entriesIn({ told }: History): Entry[] {
  told.splice(1, Infinity, ...told.filter(({ agent }) => agent !== told[0]!.agent));
  return (told[0]!.result as { entries: Entry[] }).entries;
}

const silent = (id: string) =>
  new AbandonedError(id, "conversation", { reason: "silent", agent: undefined, detail: "" }, false);

test.each<[string, (history: History) => unknown, string]>([
  ["an event that data lacks", (history) => entriesIn(history).splice(0), "not exactly once"],
  ["an event that data holds twice", (history) => entriesIn(history).push(...entriesIn(history)), "not exactly once"],
  ["half an observer", (history) => entriesIn(history).push({ kind: "begun", key: "" }), "half of an observer"],
  ["an outcome that nobody is told", ({ told }) => told.splice(0), "never told"],
  ["an abandonment", ({ told }) => told.push({ ...told[0]!, result: silent("") }), "unexplained"],
  ["a shared key", ({ calls }) => calls.push({ ...calls[0]!, what: "another call" }), "share the idempotency key"],
  ["a call that runs twice", ({ calls }) => calls.push(calls.at(-1)!), "with no crash or throw"],
  ["a repeat with a new key", ({ calls }) => calls.push({ ...calls.at(-1)!, life: 99, key: "new" }), "its repeat had"],
])("the judge of stores notices %s", async (_, spoil, problem) => {
  const plan = durablePlanOf(47);
  const world = await runDurableEpisode({ ...plan, conversations: plan.conversations.slice(0, 1), storeOutages: [] });
  const [history] = world.histories.values();
  expect(judgeDurable(world, history!)).toMatchObject({ ending: "finished", problems: [] });
  spoil(history!);
  expect(judgeDurable(world, history!).problems.join()).toContain(problem);
});
