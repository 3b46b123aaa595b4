import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { expect, test } from "vitest";
import { Malformed, Reader, Writer } from "../../../src/runtime/bytes.js";
import type { Seen, State } from "../../../src/runtime/core/state.js";
import { openAgent } from "../../../src/runtime/agent/live-agent.js";
import { assemble } from "../../../src/runtime/host/assemble.js";
import type { Program } from "../../../src/runtime/program/program.js";
import { applyPatch, makePatch } from "../../../src/runtime/store/patch.js";
import { readSavedCause, writeSavedCause } from "../../../src/runtime/store/peer-codec.js";
import { readState } from "../../../src/runtime/store/state-codec.js";
import { memoryNetwork } from "../../../src/runtime/transports/memory.js";
import { scale } from "../../scale.js";
import { runEpisode } from "../../soak/episode.js";
import { planOf } from "../../soak/plan.js";
import { BareAgent, checked, programOf } from "../core/bare-agent.js";
import { bytesOf, throughBytes } from "./through-bytes.js";

/** Only conversations with regions have these fields, and a store leaves them out while they are undefined. */
function withoutUnset<Part extends object>(part: Part): Part {
  const optional = ["heldEvents", "regions", "reported"];
  return Object.fromEntries(
    Object.entries(part).filter(([key, value]) => value !== undefined || !optional.includes(key)),
  ) as Part;
}

function asStored(state: State): State {
  const peers = state.peers.map((peer) => {
    if (!peer.broken) return peer;
    const { reason, agent, role, detail, note } = peer.broken;
    return { ...peer, broken: { reason, agent, role, detail, note } };
  });
  const threads = state.threads.map((thread) => thread && withoutUnset(thread));
  return withoutUnset({ ...state, peers: peers.map(withoutUnset), threads });
}

test("every state of faulty runs is read back as it was", async () => {
  let steps = 0;
  let differing: [State, State] | undefined;
  const afterStep = (state: State, program: Program): State => {
    const read = throughBytes(state, program);
    steps++;
    if (!isDeepStrictEqual(read, asStored(state))) differing ??= structuredClone([read, asStored(state)]);
    return state;
  };
  for (let seed = 1; seed <= 10 * scale; seed++) {
    expect((await runEpisode(planOf(seed), undefined, afterStep)).problems).toEqual([]);
    expect(differing?.[0]).toStrictEqual(differing?.[1]);
  }
  expect(steps).toBeGreaterThan(1500);
}, 120_000);

function quoted() {
  const spec = checked(readFileSync("specs/purchase.psc", "utf8"));
  const [buyer, seller] = ["Buyer", "Seller"].map((role) => new BareAgent(role, programOf(spec, role)));
  const asking = buyer!
    .open({ Buyer: ["Buyer"], Seller: ["Seller"], Advisor: ["Advisor"] })
    .answer("request", [{ item: "tea" }]);
  const quoting = seller!.receive("Buyer", asking.sent[0]!.bytes);
  return { state: quoting.kept.state!, program: quoting.program, asking };
}

test("the format stays as it is", () => {
  const { state, program, asking } = quoted();
  const records = [bytesOf(state, program), bytesOf(asking.kept.state!, asking.program)];
  expect(records.map((bytes) => Buffer.from(bytes).toString("hex"))).toMatchSnapshot();
});

test("a payload that user code changes is saved as it came", () => {
  const { state, program } = quoted();
  const before = bytesOf(state, program);
  for (const one of [state, throughBytes(state, program)]) {
    Object.assign((one.threads[0]!.last as Seen).payload as object, { item: () => {} });
    expect(bytesOf(one, program)).toEqual(before);
  }
});

test("bad bytes throw only Malformed", () => {
  const { state, program } = quoted();
  const good = bytesOf(state, program);
  const read = (bytes: Uint8Array) => readState(new Reader(bytes), program, state.id, state.settings);
  for (let at = 0; at < good.length; at++) {
    expect(() => read(good.slice(0, at))).toThrow(Malformed);
    for (const byte of [0, 1, 2, 127, 255]) {
      try {
        read(good.with(at, byte));
      } catch (error) {
        expect(error).toBeInstanceOf(Malformed);
      }
    }
  }
});

test("a cause is saved without what was thrown", () => {
  const cause = { reason: "handler", agent: "a", role: undefined, detail: "cut \ud83d", note: "" } as const;
  const writer = new Writer();
  writeSavedCause(writer, { ...cause, error: new Error() });
  expect(readSavedCause(new Reader(writer.copy()))).toStrictEqual(cause);
});

const poll = checked(`protocol Poll(Hub, Members[1..]) {
  message ask(question: string)
  message answer(text: string)
  initial state Asking {
    each member in Members with Hub within 1h { Hub ask to member then { member answer to Hub into Answered } } -> Done
  }
  final Done
}`);

/** The hub's record after each answer, which come one by one and in no order. */
async function answersOf(count: number) {
  const network = memoryNetwork({ seed: 1, latency: 1, rush: true });
  const names = Array.from({ length: count }, (_, index) => `member${index}`);
  const role = (index: number, handler: (prompt) => unknown): any =>
    assemble(poll.roles[index]!, () => ({ ask: handler, answer: handler, Asking: handler, on: { answer() {} } }));
  const member = role(1, async ({ send, conversation }) => {
    await network.sleep(100 + ((names.indexOf(conversation.self) * 37) % count) * 5);
    return send.answer({ text: "yes" });
  });
  const sizes = { record: 0, patches: 0, commits: 0 };
  let [before, open]: [Uint8Array | undefined, number] = [undefined, count + 1];
  const afterStep = (state: State, program: Program): State => {
    const left = state.threads[0]!.split?.open;
    if (left === undefined || left === open || left === count) return state;
    open = left;
    const after = bytesOf(state, program);
    sizes.record = Math.max(sizes.record, after.length);
    if (before) {
      const patch = makePatch(before, after);
      expect(Buffer.compare(applyPatch(before, patch), after)).toBe(0);
      sizes.patches += patch.length;
      sizes.commits++;
    }
    before = after;
    return state;
  };
  const agents = await Promise.all(names.map(async (name) => openAgent(await network.open(name), { name })));
  for (const agent of agents) agent.serve(member);
  const hub = openAgent(await network.open("hub"), { name: "hub" }, { afterStep });
  await hub.start(
    role(0, ({ send }) => send.ask({ question: "well?" })),
    { roles: { Members: names } },
  );
  await Promise.all([hub, ...agents].map((agent) => agent.close()));
  return sizes;
}

test("a hub's record, and the total of its patches, grow in step with its members", async () => {
  const [small, large] = [await answersOf(100), await answersOf(1000)];
  expect(large.commits).toBeGreaterThan(990);
  expect(large.record).toBeLessThan(11 * small.record);
  expect(large.patches).toBeLessThan(11 * small.patches);
}, 60_000);
