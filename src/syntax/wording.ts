// Turns "expected this, found that" into a message for the author.
import { EOF } from "chevrotain";
import { suggest } from "../diagnostics/suggest.js";
import { clip, type Wording } from "./errors.js";
import { Name, Text, is, isKeyword, type Token } from "./tokens.js";

/** How to write each construct, by the name of its rule. The innermost rule that has an entry gives the help. */
const forms: Readonly<Record<string, string>> = {
  fileItem: "A file holds imports, types, messages and protocols. States go inside `protocol Name(A, B) { … }`.",
  importDeclaration: 'An import reads `import { Name } from "./other.psc"`.',
  typeDeclaration: "A type declaration reads `type Name = { field: string }`.",
  type: 'A type is `string`, `bool`, `int`, `float`, `bytes`, `timestamp`, `json`, a name, `{ field: type }`, `{ [string]: type }`, `type[]` or a union such as `"a" | "b" | null`.',
  bounds: "Bounds read `0..9`, `0..` or `..9`, as in `int(0..9)`, `string(1..)` and `type[..9]`.",
  entry: "A map reads `{ [string]: type }`.",
  range: "A range reads `int(0..9)`, `int(0..)` or `int(..9)`.",
  field: "A field reads `name: type`, or `name?: type` if it may be left out.",
  message: "A message reads `message name` or `message name(field: type, other: type)`.",
  protocol: "A protocol reads `protocol Name(Role, Other) { … }`, and may have `with notices` before the `{`.",
  protocolItem: "A protocol holds types, messages, states, finals and properties. Transitions go inside a state.",
  size: "A size reads `[2..]`, for two or more. It has no upper bound.",
  state: "A state reads `state Name { … }` or `initial state Name among {A, B} with Keeper { … }`.",
  stateItem: "A state holds transitions, interrupts and states, or else one `call` or one `each` and nothing more.",
  final: "Finals read `final Done, Failed`.",
  transition: "A transition reads `Sender message to Recipient -> NextState`.",
  interrupt: "An interrupt reads `interrupt Sender message to Recipient -> NextState`.",
  trigger:
    "A trigger reads `after 30s:`, `when count(Group) >= 1:` or `otherwise:`; an interrupt's, `after 30s:` or `when failed(Agent):`.",
  pick: "A pick reads `one name in Group` or `some Names[1..] in Group`.",
  union: "Several agents are written `{A, B}`.",
  call: "A call reads `call Protocol(A, B) { Final -> NextState }`.",
  each: "An `each` reads `each member in Group with Hub { … } -> NextState`.",
  branch: "A line of a dialogue reads `Sender message to Recipient`, and may end in `into Group`.",
  sort: "After a call in an `each`, a line reads `Final into Group`.",
  property: "A property reads `property Name: always (State implies sent message)`.",
};

export function describe(token: Token): string {
  if (token.tokenType === EOF) return "the end of the file";
  return token.tokenType === Text ? "text in quotes" : `\`${clip(token.image)}\``;
}

export function unexpected(expected: string, found: Token, rules: readonly string[]): Wording {
  const message = `Expected ${expected}, but found ${describe(found)}.`;
  const wanted = Array.from(expected.matchAll(/`([a-z]+)`/g), (match) => match[1] ?? "");
  const meant = found.tokenType === Name ? suggest(found.image, wanted) : undefined;
  if (meant) return { message, help: `Did you mean \`${meant}\`?` };
  const rule = rules.findLast((name) => name in forms);
  if ((rule === "transition" || rule === "interrupt") && is(found, ",")) {
    return { message, help: "Several recipients go in braces, `to {A, B}`; several acts are joined by `and`." };
  }
  return { message, help: forms[rule ?? "fileItem"] };
}

export function keywordAsName(token: Token, expected: string): Wording {
  const capitalised = token.image.charAt(0).toUpperCase() + token.image.slice(1);
  const example = isKeyword(token) && capitalised !== token.image ? `, such as \`${capitalised}\`` : "";
  return {
    message: `\`${token.image}\` is a keyword, so it cannot be ${expected}.`,
    help: `Choose another name${example}. Only messages, fields and decisions may be called by a keyword.`,
  };
}
