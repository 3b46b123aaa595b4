import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { expect, test } from "vitest";
import type { Entry } from "../../src/runtime/core/regions/state.js";
import type { State } from "../../src/runtime/core/state.js";
import { checked } from "../runtime/core/bare-agent.js";
import { throughBytes } from "../runtime/store/through-bytes.js";
import { scale } from "../scale.js";
import { durableSoak, DurableTotals } from "./durable/soak.js";
import { runEpisode } from "./episode.js";
import { judge } from "./judge.js";
import { planWithStrikes, soak, Totals } from "./soak.js";

const spec = checked(readFileSync("test/conformance/interrupts/ok--warehouse-dies.psc", "utf8"));

test("a short soak with regions passes, and some conversations outlive an agent", async () => {
  const [totals, stored] = [new Totals(), new DurableTotals()];
  for (let seed = 1; seed <= scale; seed++) {
    expect(await soak(seed, totals, undefined, "regions"), `npm run soak -- --regions --seed ${seed}`).toEqual([]);
    expect(await soak(seed, totals, undefined, spec)).toEqual([]);
    expect(await durableSoak(seed, stored, undefined, spec)).toEqual([]);
  }
  expect(Object.keys(totals.endings)).toEqual(expect.arrayContaining(["finished", "survived"]));
  expect(Math.min(totals.regions.interrupting, totals.regions.failed, stored.regions.entered)).toBeGreaterThan(0);
});

const planOf = (seed: number) => ({ ...planWithStrikes(seed, spec), keyed: false });

const entriesIn = ({ threads }: State): Entry[] =>
  threads.flatMap((thread) => thread?.regions?.open.flatMap(({ entry }) => entry ?? []) ?? []);

/** A store keeps no field that is undefined, and nothing that was thrown. */
const asStored = (state: State): unknown =>
  JSON.parse(
    JSON.stringify(state, (key, value) => (key === "error" ? undefined : value instanceof Set ? [...value] : value)),
  );

test("every state with regions is read back as it was", async () => {
  const seen = new Set<string>();
  let differing: unknown[] = [];
  for (let seed = 1; seen.size < 4 && seed <= 20; seed++)
    await runEpisode(planOf(seed), undefined, (state, program) => {
      const entries = entriesIn(state);
      const parts = {
        held: state.heldEvents,
        proposal: entries.some(({ proposal }) => proposal),
        failure: entries.some(({ failures }) => failures.length > 0),
        mark: state.peers.some(({ mark }) => mark),
      };
      for (const [part, isThere] of Object.entries(parts)) if (isThere) seen.add(part);
      const both = Object.values(parts).some(Boolean) ? [throughBytes(state, program), state].map(asStored) : [];
      if (!isDeepStrictEqual(both[0], both[1])) differing = both;
      return state;
    });
  expect(differing[0]).toEqual(differing[1]);
  expect(seen.size).toBe(4);
});

test.each<[string, (state: State) => unknown, RegExp]>([
  [
    "a member that answers a stop while its event is on its way",
    ({ peers }) => peers.forEach((peer) => (peer.reported = peer.acknowledged < peer.sent)),
    /overtaken/,
  ],
  [
    "a keeper that handles no failure",
    (state) => entriesIn(state).forEach((entry) => Object.assign(entry, { guarded: new Set() })),
    /though a region handles/,
  ],
])("the judge catches %s", async (_, sabotage, problem) => {
  let found = "";
  for (let seed = 1; seed <= 20 && !problem.test(found); seed++) {
    const plan = { ...planOf(seed), beat: 200, latency: 50 };
    const { logs } = await runEpisode(plan, undefined, (state) => (sabotage(state), state));
    found = [...logs.values()].flatMap((log) => judge(plan, log).problems).join();
  }
  expect(found).toMatch(problem);
});

test("the judge lets no member that has died after its last event spoil a run", async () => {
  const quiet = planOf(1).conversations.map((planned) => ({ ...planned, strike: undefined }));
  const plan = { ...planOf(1), outages: [], conversations: quiet };
  const logs = [...(await runEpisode(plan)).logs.values()];
  const log = logs.find(({ finals, planned }) => finals.get(planned!.opener) === "Done")!;
  const { time } = log.traces.at(-1)!;
  const [bank = "", shop = ""] = ["Bank", "Shop"].map((role) => log.planned!.cast.get(role)![0]);
  log.outages.push({ kind: "death", from: time, until: Infinity, agents: [bank] });
  expect(judge(plan, log).problems).toEqual([]);
  log.abandonments.push({ type: "abandoned", conversation: "", agent: shop, time, reason: "silent", detail: "" });
  expect(judge(plan, log).problems.join()).toContain(`nothing more was needed of ${bank}`);
});
