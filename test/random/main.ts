// npm run random [-- --specs N] [--from SEED] [--mode MODE]: random specifications against the reference, and those that
// pass on the real runtime. `--from SEED --specs 1` replays one, and prints it, shrunk too if it fails.
// `--mode notices` holds specifications with notices against all that is promised of those, and so does
// `--mode "notices and regions"`. `--interrupts` first adds interrupts to those of another mode. `--verdicts` runs none.
import { parseArgs } from "node:util";
import { analyse, type Compilation } from "../../src/compiler/analyse.js";
import { compile } from "../../src/compiler/compile.js";
import { Dice } from "../reference/random/dice.js";
import { specOf } from "../soak/library.js";
import { soak, Totals } from "../soak/soak.js";
import { noticesSpec, regionsWithNoticesSpec } from "./notices/specs.js";
import { Survey, thorough } from "./notices/survey.js";
import { shrink } from "./shrink.js";
import { allModes, randomSpecOf } from "./specs.js";
import { faultsOfRuns, faultsOfVerdict, isExact } from "./trial.js";
import { vary, withInterrupt } from "./vary.js";

/** How many changes are tried on each specification with regions that passes. */
const VARIATIONS = 20;
const VARIED = "varied: ";

const text = (fallback: string) => ({ type: "string", default: fallback }) as const;
const flag = { type: "boolean" } as const;
const { values } = parseArgs({
  options: { specs: { type: "string" }, from: text("0"), mode: text("free form"), interrupts: flag, verdicts: flag },
});
const regions = values.mode.includes("regions") || values.interrupts;
const count = Number(values.specs ?? (values.mode === "notices" || regions ? 2000 : 5000));
const from = Number(values.from);
const modeNames = [...Object.keys(allModes), "notices", "notices and regions"];
if (!modeNames.includes(values.mode) || !Number.isInteger(count) || !Number.isInteger(from)) {
  console.error(`error: --specs and --from are whole numbers, and --mode is one of: ${modeNames.join("; ")}`);
  process.exit(2);
}

const tally = new Map<string, number>();
const note = (what: string) => tally.set(what, (tally.get(what) ?? 0) + 1);
const totals = new Totals();

function fail(seed: number, problems: readonly string[]): void {
  process.exitCode = 1;
  note("FAILED");
  console.log(
    `Seed ${seed} failed. Replay it with: npm run random -- --mode "${values.mode}"${values.interrupts ? " --interrupts" : ""} --from ${seed} --specs 1`,
  );
  for (const problem of problems) console.log(" ", count === 1 ? problem : problem.split("\n")[0]);
}

if (values.mode.startsWith("notices")) {
  const survey = new Survey(thorough);
  for (let seed = from; seed < from + count; seed++) {
    const spec = (regions ? regionsWithNoticesSpec : noticesSpec)(seed);
    if (count === 1) console.log(spec);
    const problems = await survey.add(seed, spec);
    if (problems.length > 0) fail(seed, problems);
    if (problems.some((problem) => problem.includes("hang"))) break;
  }
  console.log(survey.report().join("\n"));
  process.exit();
}

async function problemsOf(compilation: Compilation, seed: number, prefix = ""): Promise<string[]> {
  const noted = (what: string) => note(prefix + what);
  const problems = faultsOfVerdict(compilation, noted);
  if (!compilation.ok || problems.length > 0 || values.verdicts) return problems;
  if (prefix === VARIED) return faultsOfRuns(compilation, seed, noted, [1]);
  problems.push(...(await faultsOfRuns(compilation, seed, noted)));
  const spec = specOf(compilation)!;
  return spec.file.protocols[0]!.finals.length > 0
    ? [...problems, ...(await soak(seed, totals, undefined, spec))]
    : problems;
}

/** Specifications with regions have no properties, so the quicker check will do. */
const check = regions ? analyse : compile;
const compiled = (spec: string) => check({ path: values.mode, text: spec });

/** Whether it is safe to go on. The timers of an agent that hangs go on in virtual time, and would starve the other seeds. */
async function attempt(compilation: Compilation, seed: number, prefix?: string): Promise<boolean> {
  const problems = await problemsOf(compilation, seed, prefix);
  if (problems.length === 0) return true;
  fail(seed, problems);
  if (problems.some((problem) => problem.startsWith("hang"))) return false;
  const fails = async (spec: string) => {
    const cut = compiled(spec);
    return cut.ok === compilation.ok && !!cut.analysis && (await problemsOf(cut, seed, "while shrinking: ")).length > 0;
  };
  if (count === 1) console.log(`This fails too:\n${await shrink(compilation.source.text, fails)}`);
  return true;
}

for (let seed = from; seed < from + count; seed++) {
  let { text: spec, compilation } = randomSpecOf(values.mode, seed, check);
  if (values.interrupts) {
    if (!compilation.ok) continue;
    spec = vary(spec.replaceAll(/^ *property .*\n/gm, ""), new Dice(seed), VARIATIONS, withInterrupt).passing;
    if (!spec.includes("interrupt ")) continue;
    compilation = compiled(spec);
  }
  if (count === 1) console.log(spec);
  if (!(await attempt(compilation, seed))) break;
  if (!regions || !compilation.ok || values.verdicts) continue;
  const { passing, refused } = vary(spec, new Dice(seed), VARIATIONS);
  if (passing !== spec && !(await attempt(compiled(passing), seed, VARIED))) break;
  for (const other of refused.filter(isExact)) await attempt(compiled(other), seed, VARIED);
}

for (const [what, times] of [...tally].toSorted(([a], [b]) => a.localeCompare(b))) console.log(times, what);
console.log(`${totals.conversations} conversations with outages:`, totals.endings);
process.exit();
