// An agent with a store, among recorded agents of 1526359. test/released/ replays every recording to one; here it restarts.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { outside } from "../../../src/runtime/index.js";
import { Purchase } from "../../released/1526359/generated/purchase.js";
import { LATENCY } from "../../released/recording.js";
import { Replay } from "../../released/replay.js";
import { expectAllFinished, starting, World } from "./support.js";

const programs = {
  buyer: starting(
    Purchase.Buyer({
      Start: ({ send }) => send.request({ item: "théière" }),
      Quoted: ({ last, send }) => send.ask({ price: -last.price }),
      Advised: outside,
    }),
    { Seller: "seller", Advisor: "advisor" },
  ),
  advisor: (agent, { lives, report }) =>
    agent.serve(
      Purchase.Advisor({ Consulting: lives === 1 ? outside : ({ send }) => send.advice({ buy: true }) }),
      report,
    ),
};

/** In both recordings, the buyer waits for the advisor from the first second on. */
async function among(recording: string, name: string, restarts = {}) {
  const world = new World({ latency: LATENCY });
  const replay = new Replay(JSON.parse(readFileSync(`test/released/1526359/recorded/${recording}.json`, "utf8")), name);
  await replay.begin(world.network, restarts);
  const node = await world.add(name, programs[name], { silence: 30_000 });
  await world.run(4000);
  expect(await node.rows()).toMatchObject([{ status: "open", awake: true }]);
  return { world, replay, node };
}

describe("an agent with a store talks to one of 1526359", () => {
  describe.each([
    ["buyer", "advisor"],
    ["advisor", "buyer"],
  ])("as the %s", (name, peer) => {
    test("it abandons after a crash of its own", async () => {
      const { world, replay, node } = await among("probes", name);
      await node.restart();
      expect(await world.outcomes([node], 1000)).toEqual({ [name]: `restarted by ${name}` });
      await expectAllFinished(world);
      expect(replay.actual.faults).toEqual([]);
    });

    test("it says goodbye as it closes, and abandons when it is back", async () => {
      const { world, replay, node } = await among("probes", name);
      await node.close();
      expect(replay.actual.told[`${peer}, on the link`]).toMatchObject({ packages: [{ kind: "end" }] });
      await node.restart();
      expect(await world.outcomes([node], 1000)).toEqual({ [name]: `restarted by ${name}` });
      await expectAllFinished(world);
    });
  });

  test("it abandons as `restarted` when the other restarts, and does not wait for a patience", async () => {
    const { world, node } = await among("restart", "buyer", { advisor: 5 });
    expect(await world.outcomes([node], 60_000)).toEqual({ buyer: "restarted by advisor" });
    await expectAllFinished(world);
  });
});
