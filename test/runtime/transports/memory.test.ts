import { setTimeout as realSleep } from "node:timers/promises";
import { build } from "esbuild";
import { describe, expect, it } from "vitest";
import { seeded } from "../../../src/runtime/random.js";
import { memoryNetwork } from "../../../src/runtime/transports/memory.js";
import { labels, pair } from "../link/harness.js";

describe.each(["virtual", "real"] as const)("%s time", (time) => {
  it("runs timers in order, never early, and not once cancelled", async () => {
    const { clock, sleep } = memoryNetwork({ time });
    const random = seeded(1);
    const ran: number[] = [];
    const timers = labels(300).map((_, id) => {
      const delay = random() * 20;
      const due = clock.now() + delay;
      return { id, due, timer: clock.after(delay, () => ran.push(clock.now() >= due ? id : -1)) };
    });
    for (const { id, timer } of timers) if (id % 3 === 0) timer.cancel();
    const far = clock.after(2 ** 40, () => ran.push(-1));
    await sleep(21);
    far.cancel();
    const expected = timers
      .filter(({ id }) => id % 3 !== 0)
      .toSorted((x, y) => x.due - y.due)
      .map(({ id }) => id);
    // A real clock moves on between the test's reading and its own.
    expect(time === "real" ? ran.toSorted((a, b) => a - b) : ran).toEqual(
      time === "real" ? expected.toSorted((a, b) => a - b) : expected,
    );
  });

  it("runs `soon` after a chain of promises", async () => {
    const { clock, sleep } = memoryNetwork({ time });
    await sleep(1);
    let steps = 0;
    const seen = new Promise((resolve) => clock.soon(() => resolve(steps)));
    for (; steps < 100; steps++) await Promise.resolve();
    expect(await seen).toBe(100);
  });
});

describe("routine timers in virtual time", () => {
  it.each([false, true])("let real events pass unless rushed (rush: %s)", async (rush) => {
    const { clock } = memoryNetwork({ rush });
    let ticks = 0;
    const tick = () => ++ticks < 200 && clock.after(1000, tick, true);
    tick();
    for (let turn = 0; turn < 20; turn++) await new Promise(setImmediate);
    expect(ticks === 200).toBe(rush);
    ticks = 200;
  });

  it("come in the end, without holding the process", async () => {
    const { clock } = memoryNetwork();
    const held = () => process.getActiveResourcesInfo().filter((kind) => kind === "Timeout").length;
    const before = held();
    const came = new Promise<void>((resolve) => clock.after(3_600_000, resolve, true));
    await new Promise(setImmediate);
    expect(held()).toBeLessThanOrEqual(before);
    await Promise.all([came, realSleep(1)]);
    expect(clock.now()).toBe(3_600_000);
  });
});

describe("a memory network", () => {
  it("is the same for the same seed", async () => {
    const run = async (seed: number) => {
      const { network, wire, a } = await pair({
        seed,
        loss: 0.3,
        duplicate: 0.2,
        reorder: 0.2,
        corrupt: 0.1,
        stray: 0.1,
      });
      for (const label of labels(20)) a.send("b", label, 300);
      await network.sleep(10_000);
      return wire.log;
    };
    expect(await run(1)).toEqual(await run(1));
    expect(await run(1)).not.toEqual(await run(2));
  });

  it("loses the share that it is told to, from then on", async () => {
    const network = memoryNetwork();
    const socket = await network.open("a");
    let arrived = 0;
    socket.listen(() => arrived++);
    network.faults.loss = 0.25;
    for (let i = 0; i < 4000; i++) socket.send(Uint8Array.of(1), "a");
    await network.sleep(2);
    expect(network.counters).toEqual({ sent: 4000, lost: 4000 - arrived });
    expect(arrived / 4000).toBeCloseTo(0.75, 1);
  });

  it("partitions only the sides named", async () => {
    const { network, a, b } = await pair();
    network.partition("a", "c");
    a.send("b", "through");
    await network.sleep(100);
    network.partition("b", ["a"]);
    a.send("b", "cut");
    await network.sleep(100);
    expect(b.got).toEqual(["through"]);
  });

  it("refuses a name in use and a rate that is no chance", async () => {
    const { network } = await pair();
    await expect(network.open("a")).rejects.toThrow('an agent called "a" is already on this network');
    expect(() => memoryNetwork({ loss: 20 })).toThrow("loss must be a chance from 0 to 1, but is 20");
  });
});

it("bundles for a browser", async () => {
  const entryPoints = ["link/endpoint", "payload/codec", "transports/memory", "transports/udp"].map(
    (path) => `src/runtime/${path}.ts`,
  );
  const { outputFiles } = await build({ entryPoints, bundle: true, platform: "browser", write: false, outdir: "out" });
  expect(outputFiles).toHaveLength(4);
});
