import { EventEmitter } from "node:events";
import { networkInterfaces } from "node:os";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { createAgent } from "../../../src/runtime/create-agent.js";
import { withFaults } from "../../../src/runtime/transports/faults.js";
import { udp } from "../../../src/runtime/transports/udp.js";
import { drained, join, labels, write } from "../link/harness.js";
import { keys, secured } from "../security/harness.js";

const hasIPv6 = Object.values(networkInterfaces()).some((list) => list?.some(({ address }) => address === "::1"));
const routes = [["127.0.0.1", "127.0.0.1"], ["127.0.0.1", "localhost"], ...(hasIPv6 ? [["::1", "[::1]"]] : [])];

describe("UDP on loopback", () => {
  it.each(routes)("on %s, answers an unlisted caller that knows it as %s", async (host, alias) => {
    const peers: Record<string, string> = {};
    const [a, b] = [await join(udp({ host, peers }), "a"), await join(udp({ host }), "b")];
    peers.b = `${alias}:${b.socket.address.split(":").at(-1)}`;
    b.react = (link) => write(link, "answer", 300_000);
    a.send("b", "question");
    await new Promise((resolve) => (a.react = resolve));
    await Promise.all([a.endpoint.close(), b.endpoint.close()]);
    expect([a.got, b.got]).toEqual([["answer"], ["question"]]);
  });

  it("delivers in order through added faults", async () => {
    const peers = (): string => b.socket.address;
    const transport = withFaults(udp({ peers }), { loss: 0.2, duplicate: 0.1, reorder: 0.2, corrupt: 0.05 });
    const [a, b] = [await join(transport, "a", 3000), await join(transport, "b", 3000)];
    for (const label of labels(100)) a.send("b", label, 500);
    await a.endpoint.close();
    await b.endpoint.close();
    expect(b.got).toEqual(labels(100));
    expect(transport.counters.lost).toBeGreaterThan(0);
  });

  it("follows a peer that restarts on another port", async () => {
    const old = await join(udp(), "b");
    const peers = { b: old.socket.address };
    const a = await join(udp({ peers }), "a");
    a.send("b", "first");
    await drained(a.endpoint.link("b"));
    old.socket.listen(() => {});
    const b = await join(udp(), "b");
    peers.b = b.socket.address;
    a.send("b", "second");
    await drained(a.endpoint.link("b"));
    a.send("b", "third");
    await a.endpoint.close();
    await Promise.all([b.endpoint.close(), old.socket.close()]);
    expect([a.ends, b.got]).toEqual([["restarted", "closed"], ["third"]]);
  });

  it.each([
    ["constructor", undefined, 'no address is listed for "constructor"'],
    ["b", "nonsense", 'the address of "b" must be like'],
    ["b", "[::1]:7000", "is IPv6, but this agent listens on IPv4"],
  ])("says why %s at %s cannot be reached", async (name, address, detail) => {
    const peers: Record<string, string | undefined> = {};
    const a = await join(udp({ peers }), "a");
    peers.b = address;
    const link = a.endpoint.link(name);
    write(link, "hello");
    await drained(link);
    await a.endpoint.close();
    expect([link.ended, link.detail]).toEqual(["unknown-peer", expect.stringContaining(detail)]);
  });

  it.each(routes)("on %s, carries encrypted links to the roster's address, %s", async (host, alias) => {
    const b = await secured(await udp({ host }).open("b"), "b");
    const address = `${alias}:${b.socket.address.split(":").at(-1)}`;
    const a = await secured(await udp({ host }).open("a"), "a", keys.a, { b: { ...keys.b, address } });
    b.react = (link) => write(link, "answer", 300_000);
    a.send("b", "question");
    await new Promise((resolve) => (a.react = resolve));
    await Promise.all([a.endpoint.close(), b.endpoint.close()]);
    expect([a.got, b.got]).toEqual([["answer"], ["question"]]);
  });

  it("listens where the roster says, but never beyond loopback unasked", async () => {
    const free = await udp().open("a");
    await free.close();
    const open = (address: string) =>
      createAgent({ name: "a", key: keys.a, roster: { a: { ...keys.a, address } }, transport: udp() });
    const agent = await open(free.address);
    await agent.close();
    expect(agent.address).toBe(free.address);
    await expect(open("192.0.2.1:7000")).rejects.toThrow("udp stays on loopback unless it is given a host");
  });

  it("goes beyond loopback only with keys or `insecure: true`", async () => {
    // The socket is a stand-in whose bind fails, so that nothing listens on a real network.
    const dgram = process.getBuiltinModule("node:dgram");
    const socket = Object.assign(new EventEmitter(), {
      close: (done) => done(),
      bind: () => socket.emit("error", new Error("would bind")),
    });
    const stub = vi.spyOn(dgram, "createSocket").mockReturnValue(socket as any);
    onTestFinished(() => stub.mockRestore());
    for (const host of ["0.0.0.0", "::", "192.0.2.1"]) {
      const open = (insecure?: any, more = {}) =>
        createAgent({ name: "a", transport: udp({ host, insecure }), ...more });
      await expect(open()).rejects.toThrow("give createAgent a key and a roster, or give udp `insecure: true`");
      await expect(open("false")).rejects.toThrow("beyond loopback");
      await expect(open(true)).rejects.toThrow("would bind");
      await expect(open(false, { key: keys.a, roster: {} })).rejects.toThrow("would bind");
    }
  });

  it("says that a socket on loopback cannot reach beyond it", async () => {
    const socket = await udp({ peers: { b: "192.0.2.1:7000" } }).open("a");
    expect(() => socket.resolve("b")).toThrow("is beyond loopback");
    await socket.close();
  });

  it("refuses a port in use and bad settings", async () => {
    const first = await udp().open("a");
    const port = Number(first.address.split(":")[1]);
    await expect(udp({ port }).open("b")).rejects.toThrow(`cannot listen on UDP ${first.address}: the port is in use`);
    await first.close();
    expect(() => udp({ port: 70_000 })).toThrow(/port must be/);
    expect(() => udp({ peers: { b: "127.0.0.1" } })).toThrow(/address of "b"/);
  });
});
