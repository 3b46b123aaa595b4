// An agent without a store that closes while peers with stores still need it.
import { expect, test } from "vitest";
import { outside } from "../../../src/runtime/index.js";
import { gate, load, NO_STORE, order, serving, SHIPPED, SILENCE, starting, World } from "./support.js";

const { Rate } = await load(`
protocol Rate(Bureau, Lender, Applicant) {
  message score; message offer
  initial state Start { Bureau score to {Lender, Applicant} -> Scored }
  state Scored { Lender offer to Applicant -> Offered }
  final Offered
}`);

async function scored(world: World, Scored) {
  const lender = await world.add("lender", serving(Rate.Lender(world.handlers({ Scored }))));
  const applicant = await world.add("applicant", serving(Rate.Applicant(world.handlers())));
  const scoring = Rate.Bureau(world.handlers({ Start: "score" }));
  const bureau = await world.add("bureau", starting(scoring, { Lender: "lender", Applicant: "applicant" }), NO_STORE);
  await world.run(SILENCE);
  expect(bureau.told).toEqual(["Offered: score"]);
  return { lender, applicant, bureau };
}

test("one that leaves with the floor has the others abandon", async () => {
  const world = new World();
  const { lender, applicant, bureau } = await scored(world, outside);
  await bureau.close();
  expect(await world.outcomes([lender, applicant], SILENCE)).toEqual({
    lender: "closed by bureau",
    applicant: "closed by bureau",
  });
});

test("one that is asked for the floor as it closes leaves the others to go on", async () => {
  const world = new World();
  const Scored = gate("offer");
  const { lender, applicant, bureau } = await scored(world, Scored);
  world.clock.after(SILENCE, () => Scored.open());
  await bureau.close();
  expect(await world.outcomes([lender, applicant])).toEqual({
    lender: "Offered: score offer",
    applicant: "Offered: score offer",
  });
});

test.each([
  [SILENCE, SHIPPED.shop],
  [2.5 * SILENCE, "closed by bank"],
])("its last event, to a peer whose store fails for %d ms, arrives or is known to be lost", async (failsFor, told) => {
  const world = new World();
  const Charging = gate("paid");
  const { shop, bank } = await order(world, { bank: { Charging } }, { bank: NO_STORE });
  await world.run(SILENCE);
  shop.store.fault = () => new Error("down");
  world.clock.after(failsFor, () => (shop.store.fault = undefined));
  await world.run(SILENCE / 4);
  Charging.open();
  await world.run(100);
  await bank.close();
  expect(await world.outcomes([shop])).toEqual({ shop: told });
});
