// Each case is a fault that a release had. Its first line gives the verdict, or several of which any is right.
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { checkFiles, compile } from "../../src/index.js";

const folder = "test/faults/cases";
const read = (name: string) => readFileSync(`${folder}/${name}`, "utf8");
const cases = readdirSync(folder, { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".psc"))
  .flatMap(
    (name) =>
      /^\/\/ expect: (.*)/
        .exec(read(name))
        ?.slice(1)
        .map((line) => ({ name, line })) ?? [],
  );

test.each(cases)("$name is $line", async ({ name, line }) => {
  const { findings } = await checkFiles([`${folder}/${name}`]);
  const errors = findings.filter(({ level }) => level === "error");
  const verdicts = findings.length === 0 ? ["ok"] : (errors.length > 0 ? errors : findings).map(({ code }) => code);
  const allowed = line.replace("a warning", "forced-loop").split(" or ");
  expect(verdicts.filter((verdict) => !allowed.includes(verdict))).toEqual([]);
});

function findingOf(name: string) {
  const text = read(name);
  const [finding] = compile({ path: name, text }).findings;
  const offset = (line: number, column: number) => text.split("\n", line - 1).join("\n").length + column;
  const { fix } = finding!;
  const fixed =
    fix && text.slice(0, offset(fix.line, fix.column)) + fix.text + text.slice(offset(fix.endLine, fix.endColumn));
  return { ...finding!, after: fixed === undefined ? undefined : compile({ path: name, text: fixed }) };
}

test("the fix for a blind player asks for notices, and keeps the fleet hidden", () => {
  const { fix, help, after } = findingOf("quick-fix-gives-away-a-payload.psc");
  expect(fix?.text).toBe(" with notices");
  expect(help).not.toContain("{Referee, Blue}");
  expect(after).toMatchObject({ findings: [], properties: [{ result: "true" }] });
});

test("no fix is offered that would make a property false", () => {
  const text = read("quick-fix-gives-away-a-payload.psc").replace(
    "always not Blue got fleet",
    "always not Blue knows (sent fleet and not Ready)",
  );
  const { findings } = compile({ path: "a.psc", text });
  expect(findings.map(({ code, fix }) => [code, fix])).toEqual([["blind", undefined]]);
  expect(findings[0]?.help).toContain("leaves `Battleships.Hidden` false");
});

test("the size that is suggested is the one that mends the fault", () => {
  const { help, after } = findingOf("help-names-the-wrong-group.psc");
  expect(help).toContain("`Guests[3..]`");
  expect(help).not.toContain("Staff[");
  expect(after?.findings).toEqual([]);
});

test("an ambiguous call is shown by two runs in which the listener gets the same lines", () => {
  const { runs = [] } = findingOf("logger-called-in-a-loop.psc");
  const count = (word: string) => runs.map(({ steps }) => steps.filter(({ text }) => text.includes(word)).length);
  expect(count("line to Sink")).toEqual([2, 2]);
  expect(count("call Log").toSorted((a, b) => a - b)).toEqual([1, 2]);
});

test.each([
  ["commit-when-all-said-yes.psc", "count(Yes) == count(Nodes)", "2 * count(Yes) > count(Nodes)", "dropped-recipient"],
  ["otherwise-when-the-group-is-empty.psc", "count(Willing) > 0:", "count(Willing) > 1:", "left-waiting"],
])("%s is still refused with a weaker guard", (name, guard, weaker, code) => {
  const { findings } = compile({ path: name, text: read(name).replace(guard, weaker) });
  expect(findings.map((finding) => finding.code)).toEqual([code]);
});
