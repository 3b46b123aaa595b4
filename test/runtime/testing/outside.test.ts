import { expect, test } from "vitest";
import { Purchase } from "../../../generated/purchase.js";
import { outside } from "../../../src/runtime/index.js";
import { driveRole, testRole } from "../../../src/runtime/testing/index.js";

const buyer = Purchase.Buyer({
  Start: ({ send }) => send.request({ item: "tea" }),
  Quoted: outside,
  Advised: ({ send }) => send.reject(),
});

test("testRole makes the outside choices at random", async () => {
  const runs = await testRole(Purchase, buyer, { runs: 20 });
  const choices = runs.map(({ events }) => events[2]?.sends[0]?.message);
  expect(new Set(choices)).toEqual(new Set(["accept", "reject", "ask"]));
});

test("driveRole lets the test make them, and no others", async () => {
  const run = await driveRole(Purchase, buyer);
  await expect(run.as("Buyer").request({ item: "tea" })).rejects.toThrow("buyer cannot request now");
  await run.as("Seller").quote({ price: 3 });
  await run.as("Buyer").accept();
  expect(run.sent().map(({ message }) => message)).toEqual(["request", "accept"]);
  await run.close();
});
