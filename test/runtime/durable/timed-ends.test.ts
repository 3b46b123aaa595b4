// A timer's last event, where its peer is down.
import { expect, test } from "vitest";
import { load, NO_STORE, serving, SILENCE, World } from "./support.js";

const { Ring } = await load(
  "protocol Ring(A, B) { message ring; initial state Set { after 1s: A ring to B -> Rung } final Rung }",
);

test.each([
  ["a store", {}],
  ["no store", NO_STORE],
])(
  "ends the part of an agent with %s within a silence, if it is the first to a peer with a store",
  async (_, options) => {
    const world = new World();
    const b = await world.add("b", serving(Ring.B({})));
    const a = await world.add("a", undefined, options);
    const ring = (limit?: number) => world.settle(a.agent.start(Ring.A({}), { roles: { B: "b" } }), limit);
    await ring();
    await world.run(2 * SILENCE);
    b.crash();
    expect(await ring(200 * SILENCE)).toMatchObject({ final: "Rung" });
  },
);

test("is kept for a peer without a store that had been given up, as for one that has never answered", async () => {
  const world = new World();
  const b = await world.add("b", serving(Ring.B({})), NO_STORE);
  const a = await world.add("a");
  const ring = () => world.settle(a.agent.start(Ring.A({}), { roles: { B: "b" } }));
  await ring();
  await world.run(2 * SILENCE);
  b.crash();
  await expect(ring()).rejects.toMatchObject({ reason: "silent", agent: "b" });
  await world.run(2 * SILENCE);
  expect(await ring()).toMatchObject({ final: "Rung" });
  await b.start();
  await world.run(20 * SILENCE);
  expect(b.told).toEqual(["Rung:", "Rung:"]);
});
