// When a commit comes between two calls of user code.
import { expect, test } from "vitest";
import { Order, order, ORDER_CAST, orderRoles, serving, World } from "./support.js";

/** Plays many orders, so that the bank has come to know its code, and gives the bank's commits for one more. */
async function afterManyOrders(Charging, onCharge = () => {}) {
  const world = new World();
  const { buyer, bank } = await order(world);
  const outcomes: unknown[] = [];
  const role = Order.Bank({
    init: () => ({ charges: 0 }),
    on: { charge: ({ data }) => (data.charges++, onCharge()) },
    Charging,
  });
  await world.outcomes();
  bank.program = serving(role, { onOutcome: ({ data }) => outcomes.push(data) });
  await world.run(100);
  await bank.restart();
  const place = () => world.settle(buyer.agent.start(orderRoles(world).buyer, { roles: ORDER_CAST }));
  for (let count = 0; count < 20; count++) await place();
  await world.run(100);
  const before = bank.batches.length;
  await place();
  await world.run(100);
  return { world, bank, outcomes, place, commits: bank.batches.length - before };
}

const local = ({ send }) => send.paid();

test.each([
  ["returns a promise", async ({ send }) => send.paid()],
  ["reads its key", ({ send, idempotencyKey }) => idempotencyKey && send.paid()],
])("code that %s waits for the data before it to be committed, and other code does not", async (_, Charging) => {
  expect((await afterManyOrders(Charging)).commits).toBe((await afterManyOrders(local)).commits + 1);
});

test("a crash among calls that share a commit leaves each event in the data once", async () => {
  let calls = 0;
  const { world, bank, outcomes, place } = await afterManyOrders(local, () => calls++);
  const before = calls;
  const point = bank.atCommit(
    "before",
    () => calls > before,
    () => bank.bounce(),
  );
  await place();
  await world.run(100);
  expect([point.hits, calls - before, outcomes.length, outcomes.at(-1)]).toEqual([1, 2, 22, { charges: 1 }]);
});
