// The TextMate grammar, in the engine that VS Code uses.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";
import { keywordTypes } from "../../src/syntax/tokens.js";

await oniguruma.loadWASM(readFileSync("node_modules/vscode-oniguruma/release/onig.wasm"));
const grammar = await new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async () => JSON.parse(readFileSync("editors/vscode/psc.tmLanguage.json", "utf8")),
}).loadGrammar("source.psc");

const scopesOf = (line: string) =>
  grammar!
    .tokenizeLine(line, null)
    .tokens.filter(({ scopes }) => scopes.length > 1)
    .map(({ startIndex, endIndex, scopes }) => `${line.slice(startIndex, endIndex)}:${scopes.at(-1)!.split(".")[0]}`)
    .join(" ");

test("every keyword is coloured, in Neovim too", () => {
  const lua = readFileSync("editors/neovim/psc.lua", "utf8")
    .match(/(?<=syntax keyword \w+ ).*/g)!
    .join(" ")
    .split(" ");
  for (const keyword of keywordTypes.keys()) expect(scopesOf(keyword)).toMatch(/:(keyword|storage|support)$/);
  expect([...lua, "_"].sort()).toEqual([...keywordTypes.keys()].sort());
});

test.each([
  [
    "after 30s: Käufer call to B -> Done // to",
    "after:keyword 30s:constant Käufer:variable call:entity to:keyword B:variable ->:keyword Done:entity // to:comment",
  ],
  ['message state(from?: "//")', 'message:storage state:entity from:variable ?:keyword ":string //:string ":string'],
  [
    "stream message a; stream message stream",
    "stream:storage message:storage a:entity stream:storage message:storage stream:entity",
  ],
  ["type T = stream message a", "type:storage T:entity =:keyword stream:variable message:storage a:entity"],
  [
    "at: timestamp | null, timestamp: float(0..0.5)",
    "at:variable timestamp:support |:keyword null:support timestamp:variable float:support 0:constant ..:keyword 0.5:constant",
  ],
  ["after 3d: timestamp m to null", "after:keyword 3d:constant timestamp:variable m:entity to:keyword null:variable"],
  ["stream message to B", "stream:variable message:entity to:keyword B:variable"],
  ["initial endless state endless", "initial:storage endless:storage state:storage endless:entity"],
  [
    "protocol P(late, service late B)",
    "protocol:storage P:entity late:variable service:storage late:storage B:variable",
  ],
  [
    "late m to new W and n to new and",
    "late:variable m:entity to:keyword new:keyword W:variable and:keyword n:entity to:keyword new:variable and:keyword",
  ],
  [
    "interrupt when failed(failed): K m to B",
    "interrupt:keyword when:keyword failed:keyword failed:variable K:variable m:entity to:keyword B:variable",
  ],
  ["{ interrupt interrupt to to B", "interrupt:keyword interrupt:entity to:entity to:keyword B:variable"],
  [
    "interrupt go to B; interrupt decides x",
    "interrupt:variable go:entity to:keyword B:variable interrupt:variable decides:keyword x:variable",
  ],
  ["endless state to B", "endless:variable state:entity to:keyword B:variable"],
  ["protocol P(notices) with notices {", "protocol:storage P:entity notices:variable with:keyword notices:keyword"],
  ["each m in G with notices {", "each:keyword m:variable in:keyword G:variable with:keyword notices:variable"],
])("%s", (line, scopes) => expect(scopesOf(line)).toBe(scopes));
