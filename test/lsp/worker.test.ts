import { once } from "node:events";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { project } from "../project/support.js";
import { startEditor, type Published } from "./client.js";

// Each worker runs this first. Holding it there makes a slow step last as long as a test needs, at no cost.
const preload = `
const fs = require("node:fs");
const path = (name) => require("node:path").join(__dirname, name);
if (!require("node:worker_threads").isMainThread) {
  fs.writeFileSync(path("begun"), "");
  while (fs.existsSync(path("hold"))) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
  if (fs.existsSync(path("fault"))) eval(fs.readFileSync(path("fault"), "utf8"));
  fs.appendFileSync(path("workers"), ".");
}`;

const blind = `protocol Relay(A, B, C) {
  message m; message spare
  initial state Start { A m to B then C m to A -> Done }
  final Done
}`;
const failing = `protocol Greet(A, B) {
  message m
  initial state Start { A m to B -> Done }
  final Done
  property P: always not Done
}`;

async function editor(files: Record<string, string> = { hold: "" }, nodeFlags: string[] = []) {
  const root = project({ "preload.cjs": preload, ...files });
  const client = await startEditor(root, {}, ["--require", join(root, "preload.cjs"), ...nodeFlags]);
  onTestFinished(() => void client.server.kill());
  const ask = (method: string, name: string, line: number) => {
    const position = { line, character: 10 };
    const place = { textDocument: { uri: client.uriOf(name) }, position, range: { start: position, end: position } };
    return client.connection.sendRequest<{ title?: string }[]>(`textDocument/${method}`, place);
  };
  return {
    ...client,
    root,
    ask,
    fixes: async (name: string, line: number) => (await ask("codeAction", name, line)).map(({ title }) => title),
    begun: () => vi.waitUntil(() => existsSync(join(root, "begun")), { timeout: 50_000 }),
    release: () => rmSync(join(root, "hold")),
    /** How many have got past the hold. */
    workers: () => readFileSync(join(root, "workers"), "utf8").length,
  };
}

const codes = (list: Published["diagnostics"]) => list.map(({ code }) => code).join(" ");
const asksForNotices = [expect.stringContaining("with notices")];

test("requests are answered during the slow step, and a save does not begin it again", async () => {
  const { type, ask, fixes, begun, release, published, connection, uriOf } = await editor();
  await type("a.psc", blind);
  await begun();
  const proven = fixes("a.psc", 2);
  void connection.sendNotification("textDocument/didSave", { textDocument: { uri: uriOf("a.psc") } });
  expect(codes(await type("b.psc", "message ("))).toBe("syntax");
  expect(await ask("hover", "a.psc", 0)).toHaveProperty("contents");
  expect(await ask("completion", "a.psc", 2)).not.toEqual([]);
  expect(await ask("formatting", "a.psc", 0)).toHaveLength(1);
  expect(await fixes("a.psc", 1), "a fix that needs no trial").toHaveLength(1);
  expect(published).toHaveLength(2);
  release();
  expect(await proven).toEqual(asksForNotices);
  expect(published).toHaveLength(3);
});

test("an edit or a close abandons the slow step, and a worker that has finished is used again", async () => {
  const { type, findings, fixes, begun, release, workers, published, connection, uriOf } = await editor();
  await type("a.psc", blind);
  const edited = fixes("a.psc", 2);
  await begun();
  await Promise.all([type("a.psc", failing), type("b.psc", blind)]);
  expect(await edited).toEqual([]);
  const closed = fixes("b.psc", 2);
  void connection.sendNotification("textDocument/didClose", { textDocument: { uri: uriOf("b.psc") } });
  expect(await closed).toEqual([]);
  const count = published.length;
  release();
  await findings("a.psc");
  expect(published.slice(count).map(({ diagnostics }) => codes(diagnostics))).toEqual(["property-failed"]);
  await type("a.psc", blind);
  expect(await fixes("a.psc", 2)).toEqual(asksForNotices);
  expect(workers()).toBe(1);
});

test("a quick fix goes before the slow step of another file, which reads its unsaved imports", async () => {
  const { type, findings, fixes, begun, release, published, uriOf } = await editor({ hold: "", "lib.psc": "" });
  await type("lib.psc", "message m");
  await type("a.psc", `import { m } from "./lib.psc"\n${failing.replace("message m", "")}`);
  await begun();
  await type("b.psc", blind);
  const [proven, verified] = [fixes("b.psc", 2), findings("a.psc")];
  await fixes("b.psc", 0);
  release();
  expect(await proven).toEqual(asksForNotices);
  expect(codes(await verified)).toBe("property-failed");
  expect(published.slice(-2).map(({ uri }) => uri)).toEqual([uriOf("b.psc"), uriOf("a.psc")]);
});

test("a worker that fails is logged and replaced, and one that is busy does not delay the exit", async () => {
  const { root, type, fixes, begun, connection, server } = await editor({}, ["--max-old-space-size=64"]);
  const logged: string[] = [];
  connection.onNotification("window/logMessage", ({ message }) => void logged.push(message));
  for (const [fault, message] of [
    ["for (const all = []; ; ) all.push(new Array(10_000).fill(0))", "out of memory"],
    ["process.exit(3)", "status 3"],
  ] as const) {
    writeFileSync(join(root, "fault"), fault);
    await type("a.psc", blind);
    expect(await fixes("a.psc", 2)).toEqual([]);
    expect(logged.splice(0)).toEqual([expect.stringMatching(`a.psc: .*${message}`)]);
  }
  rmSync(join(root, "begun"));
  writeFileSync(join(root, "fault"), "for (;;);");
  await type("a.psc", blind);
  await begun();
  await connection.sendRequest("shutdown");
  void connection.sendNotification("exit");
  expect((await once(server, "exit"))[0]).toBe(0);
});
