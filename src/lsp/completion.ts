// What may be typed next, judged from the tokens before the cursor, since the item at hand seldom parses yet.
import type { CompletionItem, CompletionItemKind } from "vscode-languageserver";
import type { Source } from "../diagnostics/source.js";
import { parseOnce } from "../joint/imports.js";
import { isKeyword, isWord, type Token } from "../syntax/tokens.js";
import type { Space } from "./mentions.js";
import type { Symbols } from "./symbols.js";

/** A string of keywords is split at its spaces. */
type Candidates = readonly [spaces: readonly Space[], keywords: string | readonly string[]];

const kinds: Record<Space | "keyword", CompletionItemKind> = {
  type: 22,
  message: 23,
  protocol: 7,
  state: 20,
  agent: 6,
  keyword: 14,
};
const TYPES: Candidates = [["type"], "string int float bool bytes timestamp json"];
const MEMBERS: Candidates = [["type"], "null string int float bool bytes timestamp json"];
const SENDERS: Candidates = [["agent"], "any"];
const afterKeyword = new Map<string, Candidates>([
  ["->", [["state"], ""]],
  ["to", [["agent"], "one some new"]],
  ["call", [["protocol"], ""]],
  ["then", SENDERS],
  ["picks", [[], "one some new"]],
  ["initial", [[], "state endless"]],
  ["once", [["state", "protocol"], ""]],
  ...["sent", "got"].map((word): [string, Candidates] => [word, [["message"], ""]]),
  ...["in", "with", "into", "-"].map((word): [string, Candidates] => [word, [["agent"], ""]]),
]);
const DECLARING = [
  "state",
  "final",
  "message",
  "type",
  "property",
  "protocol",
  "subprotocol",
  "decides",
  "any",
  "one",
  "some",
  "each",
];

export function completions(source: Source, offset: number, symbols: Symbols): CompletionItem[] {
  const { file, tokens, comments } = parseOnce(source);
  if (comments.some(({ kind, start, end }) => start < offset && offset < end + Number(kind !== "block"))) return [];
  // The word that is being typed does not count.
  const before = tokens.filter(
    (token) => token.image !== "" && (token.end < offset || (token.end === offset && !isWord(token))),
  );
  const within = file.protocols.findLast(({ span }) => span.start < offset);
  const names = (space: Space, scope = within): string[] =>
    symbols.visible(scope?.span.source ?? source, scope, space).map(({ word }) => word.text);
  const items = (labels: readonly string[], kind: keyof typeof kinds): CompletionItem[] =>
    labels.map((label) => ({ label, kind: kinds[kind], detail: kind }));
  if (before.at(-1)?.image === ".") {
    const holder = symbols
      .visible(source, within, "protocol")
      .find(({ word }) => word.text === before.at(-2)?.image)?.declares;
    return holder && "roles" in holder ? items(names("state", holder), "state") : [];
  }
  if (before.at(-1)?.image === "new" && ["to", "picks"].includes(before.at(-2)?.image ?? "")) {
    const late = within?.roles.flatMap((role) => (role.late ? role.name.text : [])) ?? [];
    if (late.length > 0) return items(late, "agent");
  }
  const [spaces, keywords] = candidatesAfter(
    before,
    new Set(names("agent")),
    new Set(names("message")),
    /[\r\n]/.test(source.text.slice(before.at(-1)?.end, offset)),
  );
  const phrases = typeof keywords === "string" ? (keywords.match(/\S+/g) ?? []) : keywords;
  // A file can declare its own `timestamp` or `null`.
  const own = spaces.includes("type") ? names("type") : [];
  const builtIn = phrases.filter((phrase) => !own.includes(phrase));
  return [...spaces.flatMap((space) => items(names(space), space)), ...items(builtIn, "keyword")];
}

function candidatesAfter(
  before: readonly Token[],
  agents: ReadonlySet<string>,
  messages: ReadonlySet<string>,
  onNewLine: boolean,
): Candidates {
  const [last, second] = [before.at(-1)?.image ?? "", before.at(-2)?.image ?? ""];
  const open: { readonly bracket: string; readonly item: string }[] = [];
  let item = "";
  before.forEach((token, index) => {
    const { image } = token;
    if (image === "{" || image === "(") open.push({ bracket: image, item });
    else if (image === "}" || image === ")") item = open.pop()?.item ?? "";
    else if (image === "initial" && token.startsLine && open.length === 1) item = "state";
    else if (
      isKeyword(token) &&
      ["message", "type", "property", "state", "final", "protocol", "subprotocol", "import"].includes(image)
    )
      if (!["to", ":", "?"].includes(before[index + 1]?.image ?? "")) item = image;
  });
  const around = open.at(-1);
  const atItemLevel = !around || around.item.endsWith("protocol");
  if (item === "message" || item === "type") {
    const grouping = before.findLast(({ image }) => image !== "(")?.image ?? "";
    if (grouping === "|") return MEMBERS;
    if (grouping === ":" || grouping === "=") return TYPES;
    if (last === "[") return [[], second === "{" ? "string" : ""];
  }
  if (!around && item.endsWith("protocol") && last === ")") return [[], ["with notices"]];
  if (!around && last === "with" && second === ")") return [[], "notices"];
  const candidates = afterKeyword.get(last);
  if (candidates && item !== "message" && item !== "type") return candidates;
  if (around?.bracket === "(" && open.length === 1 && around.item.endsWith("protocol"))
    return [[], last === "service" ? "late" : last === "(" || last === "," ? "service late" : ""];
  if (DECLARING.includes(last) || (around?.bracket === "(" && atItemLevel)) return [[], ""];
  // After a line break or a `;` the word begins a declaration. Elsewhere it may be a name.
  const beginsItem = before.at(-1)?.startsLine === true || second === ";" || second === "{";
  if (last === "stream" && atItemLevel && beginsItem && !onNewLine) return [[], "message"];
  if (last === "endless" && (beginsItem || second === "initial") && !onNewLine && (atItemLevel || !agents.has(last)))
    return [[], "state"];
  if (
    item === "property" &&
    !(onNewLine && atItemLevel && !/^(:|and|or|implies|not|always|eventually|possibly|knows)$/.test(last))
  )
    return agents.has(last)
      ? [[], "knows got"]
      : [["state", "agent", "protocol"], "not always eventually possibly once sent and or implies"];
  if (atItemLevel)
    return [
      [],
      around
        ? "initial endless state final message stream type property"
        : "protocol subprotocol message stream type import",
    ];
  if (item !== "state") return [[], ""];
  if (last === "interrupt" && beginsItem && !onNewLine)
    return agents.has(last) ? [["agent", "message"], "after when decides picks"] : [["agent"], "after when"];
  if (last === "when" && second === "interrupt") return [[], "failed"];
  if (last === "," || last === "(" || (last === "{" && ["to", "in", "among", ",", "(", "-"].includes(second)))
    return [["agent"], ""];
  const isRecipient =
    ["to", "in", "-", "into", "with"].includes(second) && !(second === "in" && before.at(-4)?.image === "any");
  if (last === "and" || (agents.has(last) && !isRecipient)) return [["message"], "decides picks"];
  if (onNewLine || last === "{" || last === ";")
    return [["agent"], "any after when otherwise interrupt state initial endless call each"];
  if (last === ":") return SENDERS;
  return [[], messages.has(last) && !isRecipient ? "to" : "and then into with within"];
}
