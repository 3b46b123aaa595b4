import { once } from "node:events";
import { basename } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { TextDocument } from "vscode-languageserver-textdocument";
import { explain, format } from "../../src/index.js";
import { chain } from "../compiler/large.js";
import { good, project } from "../project/support.js";
import { startEditor } from "./client.js";

const library = `/// Asks *nicely* <b>.
message ask(𝒳: Word)
type Word = string
subprotocol Ask(X, Y) {
  initial state Start { X ask to Y -> Asked }
  final Asked
}`;
const main = `import { Ask, ask } from "./lib é.psc"
protocol Main(A, B, C) {
  message bye
  initial state First { call Ask(A, B) { Asked -> Second } }
  state Second { B bye to {A, C} -> Done }
  final Done
  property P: always (Ask.Asked implies sent ask)
}`;
const files = { "lib é.psc": library, "main.psc": main, "other.psc": main.replace("Main", "Other") };

async function editor(onDisk: Record<string, string> = files, capabilities = {}) {
  const client = await startEditor(project(onDisk), capabilities);
  onTestFinished(() => void client.server.kill());
  /** `‸` in the text is the cursor. */
  const ask = async (method: string, name: string, marked: string, more = {}): Promise<any> => {
    const text = marked.replace("‸", "");
    await client.type(name, text);
    const position = TextDocument.create("", "", 0, text).positionAt(marked.indexOf("‸"));
    const place = { textDocument: { uri: client.uriOf(name) }, position, range: { start: position, end: position } };
    return client.connection.sendRequest(`textDocument/${method}`, { ...place, ...more });
  };
  return { ...client, ask };
}

const applied = (text: string, edits) => TextDocument.applyEdits(TextDocument.create("", "", 0, text), edits);
const places = (locations) =>
  locations.map(({ uri, range }) => `${decodeURIComponent(basename(uri))}:${range.start.line + 1}`);

test("findings follow the typing, in broken files and across imports; properties come after a pause", async () => {
  const { type, findings, connection, server } = await editor();
  expect(await type("main.psc", main)).toEqual([]);
  const broken = await type("main.psc", main.replace("-> Done", "->").replace("Asked ->", "Asked"));
  expect(broken.map(({ code, range }) => `${code} ${range.start.line + 1}`)).toEqual(["syntax 4", "syntax 5"]);
  await type("main.psc", main.replace("implies sent", "implies not sent"));
  expect(await findings("main.psc", (list) => list.length > 0)).toMatchObject([{ code: "property-failed" }]);

  void type("lib é.psc", library.replace("X ask", "Z ask"));
  const imported = await findings("main.psc", (list) => list[0]?.code === "unknown-name");
  expect(imported[0]).toMatchObject({ message: expect.stringContaining("lib é.psc"), range: { start: { line: 0 } } });
  await connection.sendRequest("shutdown");
  void connection.sendNotification("exit");
  expect((await once(server, "exit"))[0]).toBe(0);
});

test("psc.yaml applies", async () => {
  const { type } = await editor({ "psc.yaml": "version: 1\nwarnings: { unused: error }" });
  expect(await type("a.psc", explain("unused").failing)).toMatchObject([{ code: "unused", severity: 1 }]);
});

test("hover gives valid senders, also while the file is broken, and comments as text", async () => {
  const { ask } = await editor();
  const hover = async (text) => (await ask("hover", "main.psc", text)).contents.value;
  expect(await hover(main.replace("-> Second", "-> Sec‸ond"))).toBe(
    "```psc\nstate Second\n```\n\nValid senders: `A`, `B`",
  );
  expect(await hover(main.replace("-> Second", "-> Sec‸ond").replace("message bye", "message bye("))).toContain(
    "`A`, `B`",
  );
  expect(await hover(main.replace("B bye to {A, C} -> Done", "B bye to ‸A ->"))).toContain("A // a role");
  expect(await hover(main.replace("message bye", "stream message b‸ye"))).toContain(
    "stream message bye\n```\n\nStreamed",
  );
  expect(await hover(main.replace("sent ask", "sent a‸sk"))).toBe(
    "```psc\nmessage ask(𝒳: Word)\n```\n\nAsks \\*nicely\\* \\<b\\>.",
  );
});

test("completion offers what fits", async () => {
  const { ask } = await editor();
  const cases = [
    ["B bye to {A, C} -> Done", "B bye to A -> ‸", "First Second Done"],
    ["B bye to {A, C} -> Done", "B b‸", "bye ask decides picks"],
    ["B bye to {A, C} -> Done", "B bye ‸", "to"],
    ["B bye to {A, C} -> Done", "B bye to {A, ‸", "A B C"],
    ["B bye to {A, C} -> Done", "call ‸", "Main Ask"],
    ["B bye to {A, C} -> Done", "‸", "A B C any after when otherwise interrupt state initial endless call each"],
    ["message bye", "message bye(n: ‸)", "string int float bool bytes timestamp json"],
    ["message bye", "message bye(n: (‸))", "string int float bool bytes timestamp json"],
    ["message bye", "message bye(n: int | n‸)", "null string int float bool bytes timestamp json"],
    ["message bye", "message bye(n: { [‸", "string"],
    ["message bye", "message bye(n: { [string]: ‸", "string int float bool bytes timestamp json"],
    ["message bye", "message bye(n: string(‸", ""],
    ["message bye", "type timestamp = int; message bye(n: ‸)", "timestamp string int float bool bytes json"],
    ["message bye", "‸", "initial endless state final message stream type property"],
    ["message bye", "stream ‸", "message"],
    ["message bye", "endless ‸", "state"],
    ["initial state", "initial ‸", "state endless"],
    ["initial state", "initial endless ‸", "state"],
    ["(A, B, C)", "(A, B, C) ‸", "with notices"],
    ["(A, B, C)", "(A, B, C) with n‸", "notices"],
    ["(A, B, C)", "(A, B, C, ‸)", "service late"],
    ["(A, B, C)", "(A, B, C, service ‸)", "late"],
    ["B bye to {A, C} -> Done", "B picks ‸", "one some new"],
    ["message bye", "// a ‸", ""],
    ["Ask.Asked", "Ask.‸", "Start Asked"],
    ["sent ask", "sent ‸", "bye ask"],
  ] as const;
  for (const [old, typed, labels] of cases)
    expect(
      (await ask("completion", "main.psc", main.replace(old, typed))).map(({ label }) => label).join(" "),
      typed,
    ).toBe(labels);
});

test("a type is found inside unions, maps and parentheses, and cannot take the name of a built-in one", async () => {
  const { ask } = await editor();
  const text = main.replace(
    "message bye",
    "type Id = int\nmessage bye(a: { [string]: (I‸d | null)[1..] }, b: timestamp)",
  );
  expect((await ask("hover", "main.psc", text)).contents.value).toContain("type Id = int");
  expect(Object.values((await ask("rename", "main.psc", text, { newName: "Key" })).changes).flat()).toHaveLength(2);
  await expect(ask("rename", "main.psc", text, { newName: "timestamp" })).rejects.toThrow("a built-in type");
});

test("`new` uses the name of a late role, and only those are offered after it", async () => {
  const { ask } = await editor();
  const text = (typed: string) => main.replace("(A, B, C)", "(A, B, C, late W)").replace("B bye to {A, C}", typed);
  expect((await ask("completion", "main.psc", text("B bye to new ‸"))).map(({ label }) => label)).toEqual(["W"]);
  expect((await ask("hover", "main.psc", text("B bye to new ‸W"))).contents.value).toMatch(
    /late W \/\/ a role[^]*Late:/,
  );
  const { changes } = await ask("rename", "main.psc", text("B bye to new ‸W"), { newName: "Bank" });
  expect(Object.values(changes).flat()).toHaveLength(2);
});

test("a region's names are offered, found and renamed, and its keeper is shown", async () => {
  const { ask } = await editor();
  const text = `protocol P(K, W) { message m
    initial state R with K { interrupt when failed(W): K decides x -> Done
      K m to W -> Done }
    final Done }`;
  const offered = async (before: string) =>
    (await ask("completion", "main.psc", text.replace(before, `${before}‸`))).map(({ label }) => label);
  expect(await offered("with K { ")).toContain("interrupt");
  expect(await offered("interrupt ")).toEqual(["K", "W", "after", "when"]);
  expect(await offered("when ")).toEqual(["failed"]);
  expect(await offered("failed(")).toEqual(["K", "W"]);
  for (const name of ["K", "W", "Done"]) {
    const { changes } = await ask("rename", "main.psc", text.replace(name, `‸${name}`), { newName: "Z" });
    expect(applied(text, Object.values(changes)[0])).toBe(text.replaceAll(name, "Z"));
  }
  const { contents } = await ask("hover", "main.psc", text.replace("R with", "‸R with"));
  expect(contents.value).toMatch(/state R with K[^]*kept by `K`/);
  const hints = await ask("inlayHint", "main.psc", text.replace("R with K", "‸R"));
  expect(hints).toMatchObject([{ label: "with K", position: { line: 1, character: 19 } }]);
});

test("definitions and references cross files", async () => {
  const { ask } = await editor();
  const at = main.replace("{ Asked", "{ As‸ked");
  expect(places(await ask("definition", "main.psc", at))).toEqual(["lib é.psc:6"]);
  expect(places(await ask("references", "main.psc", at, { context: { includeDeclaration: false } })).join(" ")).toBe(
    "lib é.psc:5 main.psc:4 main.psc:7 other.psc:4 other.psc:7",
  );
  const type = await ask("definition", "lib é.psc", library.replace(": Word", ": ‸Word"));
  expect(type[0].range).toEqual({ start: { line: 2, character: 5 }, end: { line: 2, character: 9 } });
});

test("rename changes every file, and refuses what would break one", async () => {
  const { ask, uriOf } = await editor();
  const { changes } = await ask("rename", "main.psc", main.replace("call Ask", "call A‸sk"), { newName: "Query" });
  for (const [name, text] of Object.entries(files))
    expect(applied(text, changes[uriOf(name)])).toBe(text.replace(/\bAsk\b/g, "Query"));
  const renaming = (newName, text = main.replace("state Second", "state ‸Second")) =>
    ask("rename", "main.psc", text, { newName });
  await expect(renaming("Done")).rejects.toThrow("already in use");
  await expect(renaming("two words")).rejects.toThrow("not a name");
  await expect(renaming("state")).rejects.toThrow("would break");
  const tied = 'import { Ask } from "./lib é.psc" protocol P(A, B) { initial state S { call Ask(A, B) } final ‸Asked }';
  await expect(renaming("Over", tied)).rejects.toThrow("would break");
});

test("outline and formatting", async () => {
  const { ask } = await editor();
  const [protocol] = await ask("documentSymbol", "main.psc", `‸${main.replace("message bye", "stream $&")}`);
  expect(protocol.children[3].detail).toBe("stream message");
  expect(protocol.children.map(({ name }) => name).join(" ")).toBe("A B C bye First Second Done P");
  const edits = await ask("formatting", "a.psc", `‸${good}`, { options: { tabSize: 8, insertSpaces: false } });
  expect(applied(good, edits)).toBe(format({ path: "", text: good }).text);
});

const relay = `message m
protocol Relay(A, B, C) with notices {
  initial state Start { call Pass(A, B, C) }
  final Done
}
subprotocol Pass(X, Y, Z) {
  initial state Start { X m to Y then Z m to X -> Done }
  final Done
}`;
const everywhere = { range: { start: { line: 0, character: 0 }, end: { line: 10_000, character: 0 } } };

test("the quick fix asks for notices, which show as hints, in a callee too and while the file is broken", async () => {
  const { ask } = await editor();
  const plain = relay.replace(" with notices", "");
  const [fix] = await ask("codeAction", "a.psc", plain.replace("Z m", "‸Z m"), { context: { diagnostics: [] } });
  expect(applied(plain, Object.values(fix.edit.changes)[0])).toBe(relay);

  const hinted = async (text: string) => {
    const hints = await ask("inlayHint", "a.psc", `‸${text}`, everywhere);
    return applied(
      text,
      hints.map(({ position, label }) => ({ range: { start: position, end: position }, newText: `«${label}»` })),
    );
  };
  expect(await hinted(plain)).toBe(plain);
  for (const text of [relay, `\nmessage (\n${relay}`])
    expect(await hinted(text)).toBe(text.replace("X m to Y", "$&«+ notice to Z (blind)»"));
  expect(await ask("inlayHint", "a.psc", relay.replace("X m", "‸X m"))).toMatchObject([
    { tooltip: expect.stringContaining("X sends Z a notice, so that Z knows when it may act") },
  ]);
  expect(await ask("inlayHint", "a.psc", `‸${relay}`)).toEqual([]);
  expect((await ask("hover", "a.psc", relay.replace("Relay", "Re‸lay"))).contents.value).toMatch(
    /C\) with notices[^]*Notices: 1/,
  );
});

test("a long search for notices waits for a pause, and the editor is then told to ask again", async () => {
  const { type, ask, connection, uriOf } = await editor({}, { workspace: { inlayHint: { refreshSupport: true } } });
  const branch = (index: number, next: string) =>
    `A m to B then C m to A -> ${next}; A decides skip then D m to A then C m to ${"BD"[index % 2]} -> ${next}`;
  const text = chain(80, branch, "A, B, C, D").replace(")", ") with notices");
  const hints = () =>
    connection.sendRequest("textDocument/inlayHint", { textDocument: { uri: uriOf("a.psc") }, ...everywhere });
  const refreshed = new Promise((resolved) =>
    connection.onRequest("workspace/inlayHint/refresh", () => resolved(null)),
  );
  const [found, first] = await Promise.all([type("a.psc", text), hints()]);
  expect([found, first]).toEqual([[], []]);
  await refreshed;
  expect(await hints()).not.toEqual([]);
  expect((await ask("hover", "a.psc", text.replace("P(", "‸P("))).contents.value).toContain("Notices: ");
});
