// npm run kill [-- --kills N] [--seed SEED] [--limit SECONDS] [--sabotage wipe|keyless]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { ofType, PARTIES } from "./ledger.js";
import { planOf, type Blow } from "./plan.js";
import { runKills, SABOTAGES } from "./run.js";

const SHOWN = 20;

function options() {
  const text = { type: "string" } as const;
  try {
    const { values } = parseArgs({ options: { kills: text, seed: text, limit: text, sabotage: text } });
    const whole = (name: "kills" | "seed" | "limit", otherwise: number): number => {
      const value = values[name] ?? String(otherwise);
      if (/^[1-9]\d{0,8}$/.test(value)) return Number(value);
      throw new Error(`--${name} must be a whole number from 1, but is ${value}`);
    };
    const sabotage = SABOTAGES.find((name) => name === values.sabotage);
    if (sabotage !== values.sabotage)
      throw new Error(`--sabotage must be ${SABOTAGES.join(" or ")}, but is ${values.sabotage}`);
    return { kills: whole("kills", 200), seed: whole("seed", 1), limit: 1000 * whole("limit", 30), sabotage };
  } catch (error) {
    console.error(`error: ${error instanceof Error ? error.message : String(error)}`);
    return process.exit(2);
  }
}

const { kills, seed, limit, sabotage } = options();
const folder = mkdtempSync(join(tmpdir(), "psc-kill-"));
const struck: Blow[] = [];
const count = (blows: readonly Blow[]): number => blows.flatMap(({ victims }) => victims).length;

function onBlow(blow: Blow): void {
  if (struck.push(blow) % 20 === 0) console.error(`${count(struck)} of ${kills} kills`);
}

const { problems, ledgers, waits } = await runKills(planOf(seed, kills), { folder, limit, sabotage, onBlow });

const finals = [...new Map(ofType(ledgers.customer, "outcome").map(({ key, final }) => [key, final])).values()];
const endings = [...new Set(finals)].toSorted().map((name) => `${name} ${finals.filter((one) => one === name).length}`);
const keys = PARTIES.flatMap((party) => ofType(ledgers[party], "effect").map((effect) => effect.idempotencyKey));
const together = count(struck.filter(({ victims }) => victims.length > 1));
const recovering = count(struck.filter(({ after }) => after !== "load"));
console.log(`${count(struck)} kills: ${together} in pairs, ${recovering} during a recovery`);
console.log(`${ofType(ledgers.customer, "asked").length} orders: ${endings.join(", ")}`);
console.log(`${new Set(keys).size} side effects, and ${keys.length - new Set(keys).size} repeats with the same key`);
console.log(`the longest wait was ${Math.round(Math.max(0, ...waits))} ms`);
for (const problem of problems.slice(0, SHOWN)) console.log(" ", problem);
console.log(`${problems.length} problems with seed ${seed}, in ${Math.round(process.uptime())} s`);
if (problems.length === 0) rmSync(folder, { recursive: true });
else {
  console.log(`The stores and ledgers are kept in ${folder}.`);
  process.exitCode = 1;
}
