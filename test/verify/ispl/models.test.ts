import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { cryptographers, muddyChildren } from "../../../bench/models.js";
import { verify } from "../../../src/index.js";

const folder = "test/verify/ispl/semantics";
const of = (text: string, options = {}) => verify({ path: "model.ispl", text }, options);
const read = (path: string) => readFileSync(path, "utf8");
const small = (name: string) => read(`${folder}/${name}.ispl`);
const resultsOf = ({ formulas }) => formulas.map(({ result }) => result).join(" ");

// Counts are true ones, and results are those of MCMAS 1.3.0. It refuses both the accepted and the refused models.
test.each(readdirSync(folder))("%s", (name) => {
  const text = read(`${folder}/${name}`);
  const [, verdict, states, results = ""] = /^-- expect: (accepted|refused|(\d+) states, (.*))/.exec(text)!;
  const { reachableStates, formulas, findings } = of(text);
  expect(findings.filter(({ level, line }) => level === "error" && line > 1)).toHaveLength(
    Number(verdict === "refused"),
  );
  if (verdict === "accepted") expect(resultsOf({ formulas })).toMatch(/^(true ?)+$/);
  if (states === undefined) return;
  const expected = results
    .split(" ")
    .map((result, at) => (/^(LTL|CTL\*)|<g>/.test(formulas[at]!.text) ? "unsupported" : result));
  expect([reachableStates, resultsOf({ formulas })]).toEqual([states, expected.join(" ")]);
});

test.each([
  ["bit-transmission", "true true true true"],
  ["faulty-receiver", "false false true true"],
  ["dining-cryptographers", "true true"],
])("the paper's results: %s", (name, results) => {
  const verification = of(read(`specs/${name}.ispl`));
  expect([resultsOf(verification), verification.findings]).toEqual([results, []]);
});

test("a false claim of knowledge shows the run that the agent cannot rule out", () => {
  const [run, twin] = of(read("specs/faulty-receiver.ispl")).formulas[0]!.runs!;
  expect(run!.steps.at(-1)!.text).toContain("Sender.acknowledged = true");
  expect(twin!.title).toMatch(/^Sender cannot tell/);
  expect(twin!.steps.at(-1)!.text).toContain("Receiver.faulty = true");
});

test.each([
  ["deadlock", "no-successor"],
  ["overflow-other-line-survives", "overflow"],
  ["divide-zero", "overflow"],
  ["init-empty", "vacuous"],
  ["fair-unsatisfiable", "vacuous"],
  ["deontic-all-red", "vacuous"],
  ["duplicate-atom", "redefined"],
])("%s warns of %s", (name, code) => {
  expect(of(small(name)).findings).toContainEqual(expect.objectContaining({ code, level: "warning" }));
});

test("an implication whose premise never holds is vacuous", () => {
  const { findings } = of(read("specs/bit-transmission.ispl").replace("recack and bit0", "bit1 and bit0"));
  expect(findings.map(({ code, message }) => `${code} ${message}`)).toEqual([
    expect.stringMatching(/^vacuous `bit1 and bit0`/),
  ]);
});

test("counts are exact far past 2^53, whatever the order of the agents, in little memory", () => {
  const [first, ...diners] = cryptographers(60).split(/(?=^Agent|^Evaluation)/m);
  const rest = diners.pop();
  const shuffled = diners.map((_, at) => diners[(at * 17) % 60]).join("");
  const verification = of(first + shuffled + rest, { maxMemory: 24 });
  expect([verification.reachableStates, resultsOf(verification)]).toEqual([
    String(61n ** 2n * 2n ** 60n),
    "true true false",
  ]);
  expect(resultsOf(of(muddyChildren(30), { maxMemory: 24 }))).toBe("true true false");
});

const counter = (type: string, line: string) => `Agent P Vars: x: ${type}; y: ${type}; end Vars Actions = {a};
  Protocol: Other: {a}; end Protocol Evolution: ${line} if Action = a; end Evolution end Agent
  Evaluation p if P.x = P.y; end Evaluation InitStates P.x = 0; end InitStates Formulae AX p; end Formulae`;

test("wide integers are no burden", () => {
  expect(of(counter("0..999999999", "x = y"))).toMatchObject({ reachableStates: "1999999999", ok: true });
});

test.each([
  [counter("0..999999999", "x = x + 1"), { timeout: 0.3 }, /time limit/],
  [muddyChildren(60), { maxMemory: 1 }, /memory limit of 1 MB/],
])("a limit ends in a message, and in no verdict (%#)", (text, options, message) => {
  const { ok, formulas, findings } = of(text, options);
  expect(findings).toMatchObject([{ code: "limit", message: expect.stringMatching(message) }]);
  expect([ok, ...new Set(formulas.map(({ result }) => result))]).toEqual([false, "unknown"]);
});

test("a long run reports progress", () => {
  const seen: string[] = [];
  of(counter("0..999999999", "x = x + 1"), { timeout: 1, onProgress: (status) => seen.push(status) });
  expect(seen[0]).toMatch(/^exploring step \d+/);
});
