import { readFile } from "node:fs/promises";
import { expect, test, vi } from "vitest";
import { Purchase } from "../../../generated/purchase.js";
import { Compensate, Reserve, Trip } from "../../../generated/travel-saga.js";
import { RoleTestError, testRole } from "../../../src/runtime/testing/index.js";

const quote = ({ send }) => send.quote({ price: 40 });
const seller = Purchase.Seller({ quote });
const failureOf = async (runs): Promise<RoleTestError> => {
  const error = await runs.catch((thrown) => thrown);
  expect(error).toBeInstanceOf(RoleTestError);
  return error;
};

function charging(usesKey: boolean, options = {}) {
  const charges = new Set();
  const request = async ({ idempotencyKey }) => {
    await readFile("package.json");
    charges.add(usesKey ? idempotencyKey : {});
  };
  const check = () => {
    const { size } = charges;
    charges.clear();
    if (size !== 1) throw new Error(`charged ${size} times`);
  };
  const role = Purchase.Seller({ quote, on: { request } });
  return testRole(Purchase, role, { crashes: "everywhere", seed: 1, check, ...options });
}

test("a double charge is found, explained and replayed, and the key mends it", async () => {
  const found = await failureOf(charging(false));
  const steps = found.crashes.map(({ step }) => step);
  expect(found.message).toMatch(/charged 2 times\nThe agent crashed while on.request of Purchase.Seller was running/);
  expect(found.message).toContain(`Replay it with { seed: 1, crashes: [${steps.join()}] }.`);
  expect((await failureOf(charging(false, { crashes: steps }))).message).toBe(found.message);

  const [first, ...others] = await charging(true);
  expect(first?.crashes).toEqual([]);
  expect(others.map(({ crashes }) => crashes.map(({ step }) => step))).toEqual(others.map((_, index) => [index + 1]));
  expect(others.map(({ crashes }) => crashes[0]?.when)).toEqual(
    expect.arrayContaining([
      "before the commit of receiving request",
      "after on.request of Purchase.Seller had run, before its commit",
      "after quote of Purchase.Seller had run, before its commit",
      "after the commit of sending quote",
    ]),
  );
  expect(others.filter(({ outcome }) => !outcome)).toEqual([]);
});

test("state in a closure is lost, and state in data is not", async () => {
  const shipped: string[] = [];
  const forgetful = () => {
    let item = "";
    return Purchase.Seller({
      on: { request: ({ payload }) => void (item = payload.item) },
      quote,
      end: () => void shipped.push(item),
    });
  };
  const mindful = () =>
    Purchase.Seller({
      init: () => ({ item: "" }),
      on: { request: ({ data, payload }) => void (data.item = payload.item) },
      quote,
      end: ({ data }) => void shipped.push(data.item),
    });
  const options = {
    seed: 2,
    payloads: { request: { item: "tea" } },
    check: () => [...new Set(shipped.splice(0))].join() === "tea",
  };
  await testRole(Purchase, forgetful, options);
  await expect(testRole(Purchase, forgetful, { ...options, crashes: "everywhere" })).rejects.toThrow("returned false");
  const runs = await testRole(Purchase, mindful, { ...options, crashes: "everywhere" });
  expect(new Set(runs.map(({ outcome }) => outcome?.data.item))).toEqual(new Set(["tea"]));
});

test("data that cannot be saved fails with its path", async () => {
  const holding = (value) => Purchase.Seller({ init: () => ({ cart: { total: value } }), quote });
  const unsavable = holding(() => 1);
  const { message } = await failureOf(testRole(Purchase, unsavable, { crashes: true }));
  expect(message).toMatch(/data\.cart\.total is a function[^]*seed: 1, crashes: \[\]/);
  await testRole(Purchase, holding(new Map([[1, 2n]])), { crashes: true, runs: 2 });
});

test("an opener is started again with its key, and no code of a crashed agent is called", async () => {
  let calls: string[] = [];
  const buyer = () => {
    calls.push("start");
    return Purchase.Buyer({
      Start: ({ send }) => send.request({ item: "tea" }),
      on: { quote: () => void calls.push("on.quote") },
      Quoted: ({ send }) => (calls.push("Quoted"), send.accept()),
      Advised: ({ send }) => send.accept(),
    });
  };
  const check = ({ crashes }) => {
    if (crashes[0]?.when.startsWith("after on.quote"))
      expect(calls).toEqual(["start", "on.quote", "start", "on.quote", "Quoted"]);
    calls = [];
  };
  for (const { events, outcome } of await testRole(Purchase, buyer, { seed: 1, crashes: "everywhere", check })) {
    expect(events.map(({ sends }) => sends[0]?.message)).toEqual(["request", "quote", "accept"]);
    expect(outcome?.final).toBe("Sold");
  }
});

test("a service ends its part, even if it crashes as it does", async () => {
  const airline = Trip.Airline({
    end() {},
    calls: {
      "Reserve.Supplier": Reserve.Supplier({ Asked: ({ send }) => send.held({ reference: "r", price: 1 }) }),
      "Compensate.Supplier": Compensate.Supplier({ Asked: ({ send }) => send.undone() }),
    },
  });
  // With this seed the trip is booked, so the airline is left waiting.
  const runs = await testRole(Trip, airline, { seed: 14, crashes: "everywhere", downtime: 10 });
  expect(runs.some(({ crashes }) => crashes[0]?.when.startsWith("after end of Trip.Airline"))).toBe(true);
  expect(runs.filter(({ outcome }) => !outcome || outcome.early)).toEqual([]);
});

test("seeded crashes are replayed from their steps, and the downtime can be set", async () => {
  const runs = await testRole(Purchase, seller, { runs: 6, crashes: true, loss: 0.1 });
  expect(runs.map(({ crashes }) => crashes.length > 0)).toEqual(runs.map((_, index) => index % 2 === 1));
  const run = runs.find(({ crashes }) => crashes.length > 1)!;
  const crashes = run.crashes.map(({ step }) => step);
  expect(await testRole(Purchase, seller, { seed: run.seed, crashes, loss: 0.1 })).toEqual([run]);
  const month = 30 * 24 * 3_600_000;
  const [slow] = await testRole(Purchase, seller, { seed: 1, crashes: 1, downtime: month });
  expect(slow).toMatchObject({ outcome: {}, crashes: [{ step: 1, downtime: month }] });
});

test("retry is passed on, and a parked conversation fails with what was thrown", async () => {
  const thrown = new Error("the bank is down");
  const failing = (times) => () => {
    let calls = 0;
    return Purchase.Seller({ quote: (prompt) => (calls++ < times ? Promise.reject(thrown) : quote(prompt)) });
  };
  await expect(testRole(Purchase, failing(2), { seed: 1 })).rejects.toThrow("the bank is down");
  await testRole(Purchase, failing(2), { seed: 1, retry: true });
  await testRole(Purchase, failing(2), { seed: 1, retry: true, crashes: true });
  const log = vi.spyOn(console, "error");
  const parked = await failureOf(testRole(Purchase, failing(9), { retry: true, crashes: true }));
  expect(parked.message).toMatch(/^seller has parked the conversation.*the bank is down/);
  expect(parked.cause).toHaveProperty("cause", thrown);
  expect(log).not.toHaveBeenCalled();
  log.mockRestore();
});

test.each([{ crashes: 0 }, { crashes: "all" }, { crashes: [1.5] }, { downtime: -1 }])("%j is refused", (options: any) =>
  expect(testRole(Purchase, seller, options)).rejects.toThrow(`${Object.keys(options).join()} must be`),
);
