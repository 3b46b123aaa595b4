import { describe, expect, it, vi } from "vitest";
import { Writer } from "../../../src/runtime/bytes.js";
import { checksum, Flag, Kind, writeHeader } from "../../../src/runtime/link/datagram.js";
import { generateKey } from "../../../src/runtime/security/keys.js";
import { Throttle } from "../../../src/runtime/security/throttle.js";
import { memoryNetwork } from "../../../src/runtime/transports/memory.js";
import { drained, join, labels, SILENCE, write } from "../link/harness.js";
import { keys, roster, secured, securePair } from "./harness.js";

const count = (log, kind) => log.filter(({ bytes }) => bytes[1] === kind).length;

describe("links with keys", () => {
  it("deliver once and in order under every fault, also when opens cross", async () => {
    for (let seed = 0; seed < 25; seed++) {
      const faults = { loss: 0.3, duplicate: 0.2, reorder: 0.3, corrupt: 0.05, stray: 0.1, delay: 0.02 };
      const { network, a, b } = await securePair({ seed, ...faults });
      for (const label of labels(10)) a.send("b", label, 700);
      await network.sleep(seed);
      for (const label of labels(10)) b.send("a", label, 700);
      await network.sleep(5 * SILENCE);
      expect([a.got, b.got, a.ends, b.ends], `seed ${seed}`).toEqual([labels(10), labels(10), [], []]);
    }
  });

  it("show neither content nor names, in datagrams of at most 1200 bytes", async () => {
    const log: Buffer[] = [];
    const network = memoryNetwork({ tap: ({ bytes }) => log.push(Buffer.from(bytes)) });
    const [x, y] = ["x".repeat(512), "y".repeat(512)];
    const known = { [x]: keys.a, [y]: keys.b };
    const a = await secured(await network.open(x), x, keys.a, known);
    const b = await secured(await network.open(y), y, keys.b, known);
    a.send(y, "confidential", 20_000);
    await a.endpoint.close();
    expect([b.got, b.ends]).toEqual([["confidential"], ["closed"]]);
    expect(log.filter((bytes) => /confidential|x{8}|y{8}/.test(bytes.toString("latin1")))).toEqual([]);
    expect(Math.max(...log.map(({ length }) => length))).toBeLessThanOrEqual(1200);
  });

  it("find a restarted peer, and then deliver to it", async () => {
    const { network, start, a } = await securePair();
    a.send("b", "first");
    await network.sleep(1000);
    network.crash("b");
    const b = await start("b");
    a.send("b", "for the old one");
    a.onEnd = () => a.send("b", "for the new one");
    await network.sleep(1000);
    expect([a.ends, b.got]).toEqual([["restarted"], ["for the new one"]]);
  });

  it("hear a restarted peer whose clock has gone back, from another address", async () => {
    const { network, start, a, b } = await securePair();
    a.send("b", "first");
    await network.sleep(1000);
    network.crash("a");
    const clock = vi.spyOn(Date, "now").mockReturnValue(5);
    (await start("a", "elsewhere")).send("b", "back");
    await network.sleep(100);
    clock.mockRestore();
    expect([b.ends, b.got]).toEqual([["restarted"], ["first", "back"]]);
  });

  it("follow a live peer to a new address", async () => {
    const { network, wire, a, b } = await securePair();
    a.send("b", "first");
    await network.sleep(1000);
    const relay = await network.open("relay");
    relay.listen((bytes) => relay.send(bytes, "a"));
    wire.lose = ({ from, to, bytes }) => {
      if (from === "a") relay.send(bytes, "b");
      return from === "a" || (from === "b" && to === "a");
    };
    a.send("b", "moved");
    await network.sleep(2000);
    expect([b.got, a.endpoint.link("b").backlog, a.ends]).toEqual([["first", "moved"], 0, []]);
  });

  it("change keys every two minutes without losing a datagram", async () => {
    const { network, wire, a, b } = await securePair();
    for (const label of labels(70)) {
      a.send("b", label);
      await network.sleep(10_000);
    }
    expect([b.got, b.ends, a.endpoint.counters.repeats]).toEqual([labels(70), [], 0]);
    expect(count(wire.log, Kind.initiation)).toBeGreaterThanOrEqual(6);
    expect(count(wire.log, Kind.initiation)).toBeLessThanOrEqual(12);
  });
});

describe("replays", () => {
  it("of handshakes and data neither deliver nor end a link, before or after a restart", async () => {
    const { network, wire, start, a, b } = await securePair();
    a.send("b", "old");
    await a.endpoint.close();
    const again = await start("a");
    again.send("b", "new");
    await network.sleep(100);
    const past = [...wire.log];
    for (const { from, to, bytes } of [...past, ...past]) (from === "a" ? again : b).raw.send(bytes, to);
    await network.sleep(100);
    again.send("b", "newer");
    await network.sleep(2 * SILENCE);
    expect([b.got, b.ends, again.ends]).toEqual([["old", "new", "newer"], ["closed"], []]);
    expect(again.endpoint.counters.repeats).toBe(0);

    network.crash("b");
    const reborn = await start("b");
    for (const { from, bytes } of past) {
      if (from === "a") again.raw.send(bytes, "b");
      await network.sleep(20);
    }
    expect([reborn.got, reborn.endpoint.peers()]).toEqual([[], []]);
  });

  it("of a sealed datagram stop below the link", async () => {
    const { network, wire, a, b } = await securePair();
    a.send("b", "once");
    await network.sleep(100);
    const sealed = wire.log.filter(({ from, bytes }) => from === "a" && bytes[1] === Kind.sealed);
    const { sent } = b.endpoint.counters;
    for (const { bytes } of sealed) a.raw.send(bytes, "b");
    await network.sleep(100);
    expect(b.endpoint.counters).toMatchObject({ sent, dropped: sealed.length });
  });

  it("of old initiations do not push out a new one, and get fewer bytes back than they cost", async () => {
    const { network, wire, start, a, b } = await securePair();
    const clock = vi.spyOn(Date, "now").mockReturnValue(5);
    a.send("b", "old");
    await a.endpoint.close();
    clock.mockRestore();
    const old = wire.log[0]!.bytes;
    const others = await Promise.all(labels(20).map((name) => network.open(name)));
    (await start("a")).send("b", "new");
    await network.sleep(1);
    for (const other of others) other.send(old, "b");
    await network.sleep(50);
    expect(b.got).toEqual(["old", "new"]);
    await network.sleep(SILENCE);
    expect(wire.log.filter(({ to }) => to === "7").map(({ bytes }) => bytes.length < old.length)).toEqual([true]);
  });
});

describe("an agent of the roster", () => {
  it("cannot call under another's name, in the handshake or in the link", async () => {
    const { network, b } = await securePair();
    const outer = await secured(await network.open("1"), "a", keys.c, { b: keys.b });
    const inner = await secured(await network.open("2"), "c", keys.c, roster, "a");
    for (const agent of [outer, inner]) agent.send("b", "from a, honestly");
    await network.sleep(2 * SILENCE);
    expect([b.got, outer.ends, inner.ends]).toEqual([[], ["unknown-peer"], ["silent"]]);
  });

  it("cannot write to another's link or end it, even knowing its ids", async () => {
    const { network, start, a, b } = await securePair();
    const c = await start("c");
    const inner = vi.spyOn(a.socket, "send");
    a.send("b", "from a");
    await network.sleep(100);
    const ids = inner.mock.lastCall![0].slice(2, 14);
    c.send("b", "from c");
    await network.sleep(100);
    const data = Uint8Array.of(1, Kind.data, ...ids, Flag.segment, 9, 1, 5, 1, 120, 0);
    c.socket.send(data, "b");
    c.socket.send(Uint8Array.of(1, Kind.closed, ...ids, 0, 0, 0, 0, 0, 0), "b");
    await network.sleep(100);
    expect([b.got, b.ends]).toEqual([["from a", "from c"], []]);
    a.socket.send(data, "b");
    await network.sleep(100);
    expect(b.got.at(-1)).toBe("x");
  });
});

describe("a mistake in the keys", () => {
  const stranger = generateKey();
  const open = (name, key?, known?) => async (network) => secured(await network.open(name), name, key, known);
  const plain = (name) => (network) => join(network, name);
  it.each([
    ['correct "b" in the roster of "a"', open("a", keys.a, { b: stranger }), open("b")],
    [
      'correct "b" in the roster of "a"',
      open("a"),
      async (n) => secured(await n.open("b"), "z", keys.b, { a: keys.a }),
    ],
    [`its roster must list "a" with ${stranger.publicKey}`, open("a", stranger, { b: keys.b }), open("b")],
    [`"b" is not in this agent's roster`, open("a", keys.a, {}), open("b")],
    ["is not usable", open("a", keys.a, { b: { publicKey: `psc1-public-${"A".repeat(43)}` } }), open("b")],
    ['"b" runs without keys', open("a"), plain("b")],
    ['give "a" a key and a roster', plain("a"), open("b")],
  ])("is explained within a second (%#)", async (detail, caller, callee) => {
    const network = memoryNetwork();
    const [a, b] = [await caller(network), await callee(network)];
    const link = a.endpoint.link("b");
    write(link, "hello");
    await drained(link);
    expect([link.ended, link.detail, b.got]).toEqual(["unknown-peer", expect.stringContaining(detail), []]);
    expect(network.clock.now()).toBeLessThan(1000);
  });

  it("cannot be faked to stop a call that is answered", async () => {
    const { network, wire, a, b } = await securePair({ latency: 100 });
    a.send("b", "hello");
    await network.sleep(1);
    const refusal = writeHeader(new Writer(), Kind.refused, Buffer.from(wire.log.at(-1)!.bytes).readUIntLE(8, 6), 0);
    refusal.byte(1);
    checksum.seal(refusal);
    b.raw.send(refusal.view(), "a");
    await network.sleep(SILENCE);
    expect([a.ends, b.got]).toEqual([[], ["hello"]]);
  });
});

it("limits handshakes for each address and in all, but not genuine ones", () => {
  const throttle = new Throttle();
  const taken = (addresses: string[], now: number) => addresses.filter((address) => throttle.take(address, now)).length;
  expect(taken(Array(100).fill("one"), 0)).toBe(16);
  expect(taken(labels(5000), 0)).toBe(1024 - 16);
  expect(taken(labels(5000), 1000)).toBe(250);
  expect(labels(5000).every(() => throttle.take("one", 2000) && (throttle.refund("one"), true))).toBe(true);
});
