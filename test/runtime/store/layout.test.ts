import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { analyse } from "../../../src/compiler/analyse.js";
import { namesOfSender, picksOf, somePicks } from "../../../src/machine/agents.js";
import type { Machine, Pick } from "../../../src/machine/machine.js";
import { byName } from "../../../src/runtime/core/names.js";
import { choose } from "../../../src/runtime/host/choice.js";
import { machinesOf } from "../../../src/runtime/host/role.js";
import { randomPayload } from "../../../src/runtime/payload/random-payload.js";
import { tablesOf } from "../../../src/runtime/program/load.js";
import type { LoadedMove, Program } from "../../../src/runtime/program/program.js";
import { seeded } from "../../../src/runtime/random.js";
import { layoutOf } from "../../../src/runtime/store/layout.js";
import { openersOf, partsOf } from "../../../src/runtime/testing/opener.js";
import { Recruits } from "../../../src/runtime/testing/recruits.js";
import { noticesSpec } from "../../random/notices/specs.js";
import { randomSpec } from "../../reference/random-spec.js";
import { scale } from "../../scale.js";
import { specOf, type Spec } from "../../soak/library.js";
import { BareAgent, checked, programOf } from "../core/bare-agent.js";
import { rewritten } from "./rewrite.js";
import { throughBytes } from "./through-bytes.js";

const loaded = (machines: readonly Machine[]): Program => ({ ...tablesOf(machines as [Machine]), has: [] });
const digestsOf = ({ roles }: Spec) => roles.map((machines) => layoutOf(loaded(machines)).digest);

/** What the stored numbers stand for, in words that no reordering changes. */
function meaningOf(program: Program) {
  const { callbacks, messages, views, machines } = layoutOf(program);
  return {
    callbacks: callbacks.loaded.map((id) => [program.callbacks[id]!.group, program.callbacks[id]!.key]),
    messages: messages.loaded.map((id) => program.messages[id]!.name),
    slots: views.loaded.map((id) =>
      machines[id]!.slots.loaded.map((slot) => [...program.views[id]!.machine.slots.keys()][slot]),
    ),
  };
}

/** Plays at random, and gives every package that was sent. After each input the agents move to the next version. */
function play(versions: readonly Spec[], seed: number): string[] {
  const [spec] = versions as [Spec];
  const random = seeded(seed);
  const cast = new Map(
    spec.protocol.roles
      .filter(({ late }) => !late)
      .map(({ name, least }) => [
        name,
        Array.from({ length: least === undefined ? 1 : least + 1 }, (_, n) => name + n),
      ]),
  );
  const recruits = new Recruits(cast, {});
  const opener = openersOf(partsOf(spec.roles, cast), cast)[0];
  if (!opener) return [];
  const programs = new Map<string, Program[]>();
  for (const [role, names] of cast)
    for (const name of names)
      programs.set(
        name,
        versions.map((one) => programOf(one, role)),
      );
  const agents = new Map(Array.from(programs, ([name, [program]]) => [name, new BareAgent(name, program!)]));
  const recruit = (pick: Pick) =>
    recruits.draw(pick, random).map((name) => {
      const all = versions.map((one) => programOf(one, pick.pick));
      programs.set(name, all);
      agents.set(name, new BareAgent(name, all[0]!));
      return name;
    });
  const onTheWay: { from: string; to: string; bytes: Uint8Array }[] = [];
  const log: string[] = [];
  const settle = ({ name, program, kept, sent }: BareAgent): void => {
    for (const { to, bytes } of sent) onTheWay.push({ from: name, to, bytes });
    log.push(
      `${name} ${kept.state?.final} ${kept.error} ${sent.map(({ to, bytes }) => `${to} ${bytes.join()}`).join()}`,
    );
    const all = programs.get(name)!;
    const next = all[(all.indexOf(program) + 1) % all.length]!;
    const state = versions.length > 1 && kept.state ? throughBytes(kept.state, program, next) : kept.state;
    agents.set(name, new BareAgent(name, next, 256, { ...kept, state }));
  };
  const wordsFor = ({ source: { sender, acts, notices } }: LoadedMove) =>
    JSON.stringify([sender, notices, acts.map((act) => ("send" in act ? [act.send.name, act.to] : act))]);
  const answer = (agent: BareAgent): void => {
    const { thread, prompt } = agent.kept.asked.shift()!;
    const { top, prompts } = agent.kept.state!.threads[thread]!;
    const moves = prompts.find(({ id }) => id === prompt)!.moves.map((id) => agent.program.moves[id]!);
    const move = moves.toSorted((a, b) => wordsFor(a).localeCompare(wordsFor(b)))[Math.floor(random() * moves.length)]!;
    const picks = picksOf(move.source);
    const picked = somePicks(
      picks,
      namesOfSender(move.source, byName(move.to.machine, top.names), agent.name),
      agent.name,
    )!;
    const given = (move.source.takes ?? []).map((index) => {
      const act = move.source.acts[index]!;
      if (!("pick" in act)) return "send" in act && randomPayload(act.send.payload, random);
      const chosen = act.from === undefined ? recruit(act) : picked[picks.indexOf(act)]!;
      return act.least === undefined ? chosen[0] : chosen;
    });
    agent["take"]({ type: "answer", thread, prompt, answer: choose(move, given) });
  };
  settle(agents.get(opener.name)!.open(Object.fromEntries(cast)));
  for (let steps = 0; steps < 50; steps++) {
    const options: (() => BareAgent)[] = [];
    const [first] = onTheWay;
    if (first) options.push(() => agents.get(first.to)!.receive(first.from, onTheWay.shift()!.bytes));
    for (const agent of agents.values()) {
      if (agent.kept.asked.length > 0) options.push(() => agent["next"](answer));
      for (const peer of agent.kept.owed) options.push(() => agent.acknowledge(peer));
      if (agent.kept.state?.wakeAt !== undefined && random() < 0.1) options.push(() => agent.passDeadline());
    }
    if (options.length === 0) break;
    settle(options[Math.floor(random() * options.length)]!());
  }
  return log;
}

/** Says whether the two are versions of one protocol. `plays`: no draw or tie depends on the order of declarations. */
function compareWithRewritten(text: string, plays: boolean): boolean {
  const before = specOf(analyse({ path: "spec.psc", text }));
  if (!before) return false;
  const after = checked(rewritten(text));
  if (after.protocol.fingerprint !== before.protocol.fingerprint) return false;
  expect(digestsOf(after), text).toEqual(digestsOf(before));
  expect(after.roles.map(loaded).map(meaningOf)).toEqual(before.roles.map(loaded).map(meaningOf));
  if (plays) for (const seed of [1, 2]) expect(play([before, after], seed), text).toEqual(play([before], seed));
  return true;
}

const specs = readdirSync("specs").filter((name) => name.endsWith(".psc"));

test.each(specs)("a conversation of %s goes on after it is reordered and renamed", (name) => {
  expect(compareWithRewritten(readFileSync(`specs/${name}`, "utf8"), true)).toBe(true);
});

test("so do those of random specifications, with calls, groups, timers and notices", () => {
  let compared = 0;
  for (let seed = 0; seed < 30 * scale; seed++)
    for (const text of [randomSpec(seed, { calls: seed % 2 === 1, groups: seed % 4 >= 2 }), noticesSpec(seed)])
      compared += Number(compareWithRewritten(text, !/\bwhen\b/.test(text) && text.split(/\bafter\b/).length <= 2));
  expect(compared).toBeGreaterThan(15);
}, 120_000);

test("so do those with regions", () => {
  const cases = "test/conformance/interrupts";
  const written = readdirSync(cases).filter((name) => name.startsWith(scale > 1 ? "ok--" : "ok--order"));
  for (const name of written) expect(compareWithRewritten(readFileSync(`${cases}/${name}`, "utf8"), true)).toBe(true);
  for (let seed = 0; seed < 30 * (scale - 1); seed++) {
    const text = randomSpec(seed, { regions: true });
    compareWithRewritten(text, !/\bwhen\b/.test(text) && text.split(/\bafter\b/).length <= 2);
  }
}, 120_000);

test("the digest follows structure, and not durations or payload types", () => {
  const text = readFileSync("specs/contract-net.psc", "utf8");
  const [hub] = digestsOf(checked(text));
  expect(digestsOf(checked(text.replace("1h", "2h").replace("task: string", "task: int")))[0]).toBe(hub);
  expect(
    digestsOf(checked(text.replace("-> NotDone", "-> Done").replace("done -> Done", "done -> NotDone")))[0],
  ).not.toBe(hub);
});

async function generatedIn(folder: string): Promise<Record<string, string>> {
  const digests: Record<string, string> = {};
  for (const file of readdirSync(folder))
    for (const [name, value] of Object.entries(await import(resolve(folder, file)))) {
      const machines = machinesOf(value as object);
      if (machines?.[0].protocol.fingerprint)
        digests[`${file} ${name} ${machines[0].protocol.fingerprint}`] = layoutOf(loaded(machines)).digest;
    }
  return digests;
}

test("digests stay as they are, since stores hold them", async () => {
  expect(await generatedIn("generated")).toMatchSnapshot();
});

test("released code has the digests of today's code with the same fingerprint", async () => {
  const today = await generatedIn("generated");
  const released = Object.entries(await generatedIn("test/released/1526359/generated")).filter(([key]) => key in today);
  expect(released.length).toBeGreaterThan(8);
  expect(today).toMatchObject(Object.fromEntries(released));
});
