import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { judgeLedgers, judgeStores } from "./judge.js";
import { ofType, PARTIES, type Entry } from "./ledger.js";
import { planOf } from "./plan.js";
import { runKills, type Findings } from "./run.js";

const plan = planOf(2, 8);
let findings: Findings;

beforeAll(async () => {
  const folder = mkdtempSync(join(tmpdir(), "psc-kill-"));
  try {
    findings = await runKills(plan, { folder, limit: 20_000 });
  } finally {
    rmSync(folder, { recursive: true });
  }
}, 120_000);

test("the short plan kills every party, two at once, and during recovery", () => {
  expect(new Set(plan.flatMap(({ victims }) => victims))).toEqual(new Set(PARTIES));
  expect(plan.some(({ victims }) => victims.length === 2)).toBe(true);
  expect(new Set(plan.map(({ after }) => after))).toEqual(new Set(["load", "opening", "serving"]));
});

test("eight kills of real processes lose and double no order", () => {
  expect(findings.problems).toEqual([]);
  expect(ofType(findings.ledgers.customer, "asked").length).toBeGreaterThan(24);
});

type Forgery = (entry: Entry) => Entry[];
const outcome =
  (change: (entry: Extract<Entry, { type: "outcome" }>) => Entry[]): Forgery =>
  (entry) =>
    entry.type === "outcome" ? change(entry) : [entry];
const effect =
  (change: (entry: Extract<Entry, { type: "effect" }>) => Entry[]): Forgery =>
  (entry) =>
    entry.type === "effect" ? change(entry) : [entry];

test.each<[string, Forgery]>([
  ["lost", outcome(() => [])],
  ["doubled", outcome((entry) => [entry, { ...entry, id: "another" }])],
  ["nobody asked", outcome((entry) => [entry, { ...entry, key: "another" }])],
  ["it ended in", outcome((entry) => [{ ...entry, final: "Another" }])],
  ["its data has", outcome((entry) => [{ ...entry, events: [...entry.events, ...entry.events.slice(-1)] }])],
  ["abandoned", outcome((entry) => [entry, { type: "trouble", detail: "abandoned" }])],
  ["its side effects were", effect(() => [])],
  ["several idempotency keys", effect((entry) => [entry, { ...entry, idempotencyKey: `${entry.idempotencyKey}+` }])],
  ["share the idempotency key", effect((entry) => [{ ...entry, idempotencyKey: "one" }])],
])("a ledger that is changed for one order is reported: %s", (problem, forge) => {
  const bank = findings.ledgers.bank.flatMap((entry) =>
    "key" in entry && entry.key === "order-0" ? forge(entry) : entry,
  );
  expect(judgeLedgers({ ...findings.ledgers, bank }).join("\n")).toContain(problem);
});

test("a conversation that is open, missing or unknown in a store is reported", () => {
  const [first, , ...rest] = findings.listings.shop;
  const shop = [{ id: first?.id ?? "", status: "open" }, { id: "another", status: "ended" }, ...rest];
  const problems = judgeStores(findings.ledgers, { ...findings.listings, shop }).join("\n");
  for (const problem of ["is open", "is missing", "no order's conversation"]) expect(problems).toContain(problem);
});
