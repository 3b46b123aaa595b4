// An agent without a store that closes while peers with stores still need it.
import { expect, test } from "vitest";
import { outside } from "../../../src/runtime/index.js";
import { gate, load, NO_STORE, order, serving, SHIPPED, SILENCE, World } from "./support.js";

const { Rate, Vet } = await load(`
protocol Rate(Bureau, Lender, Applicant) {
  message score; message offer
  initial state Start { Bureau score to {Lender, Applicant} -> Scored }
  state Scored { Lender offer to Applicant -> Offered }
  final Offered
}
protocol Vet(Bureau, Lender, Applicant, Auditor) {
  message score; message check; message fine; message offer
  initial state Start { Bureau score to {Lender, Applicant} -> Scored }
  state Scored { Lender check to Auditor -> Checking }
  state Checking { Auditor fine to Lender -> Checked }
  state Checked { Lender offer to Applicant -> Offered }
  final Offered
}`);
const roles = { Lender: "lender", Applicant: "applicant" };

async function scored(world: World, options: any = {}, Scored: unknown = outside) {
  const lender = await world.add("lender", serving(Rate.Lender(world.handlers({ Scored }))), options.lender);
  const applicant = await world.add("applicant", serving(Rate.Applicant(world.handlers())), options.applicant);
  const bureau = await world.add("bureau", undefined, NO_STORE);
  const rate = () => bureau.tell(bureau.agent.start(Rate.Bureau(world.handlers({ Start: "score" })), { roles }));
  return { lender, applicant, bureau, rate };
}

test.each(["nobody", "lender", "applicant"])(
  "one that leaves with the floor has the others abandon, where %s else has no store",
  async (name) => {
    const world = new World();
    const { lender, applicant, bureau, rate } = await scored(world, { [name]: NO_STORE });
    rate();
    await world.run(SILENCE);
    await bureau.close();
    expect(await world.outcomes([lender, applicant], 2 * SILENCE)).toEqual({
      lender: "closed by bureau",
      applicant: "closed by bureau",
    });
  },
);

test.each([false, true])("a conversation that needs it no more goes on; another still does: %s", async (another) => {
  const world = new World();
  const { lender, applicant, bureau, rate } = await scored(world);
  const Checking = gate("fine");
  await world.add("auditor", serving(Vet.Auditor(world.handlers({ Checking }))));
  lender.agent.serve(Vet.Lender(world.handlers({ Scored: "check", Checked: "offer" })));
  const vetted = applicant.agent.join(Vet.Applicant(world.handlers())).catch(String);
  const vetter = Vet.Bureau(world.handlers({ Start: "score" }));
  bureau.tell(bureau.agent.start(vetter, { roles: { ...roles, Auditor: "auditor" } }));
  if (another) rate();
  await world.run(SILENCE);
  await bureau.close();
  await world.run(SILENCE);
  Checking.open();
  expect(await world.settle(vetted)).toMatchObject({ final: "Offered" });
});

test.each([1, 2, 3, 5])("the others abandon if %d datagrams to each are lost as it gives up", async (count) => {
  const world = new World();
  const { lender, applicant, bureau, rate } = await scored(world);
  rate();
  await world.run(SILENCE);
  const from = world.now + SILENCE;
  const lost = { lender: 0, applicant: 0 };
  world.taps.push((_, sender, to) => sender !== "bureau" || world.now < from || lost[to]++ >= count);
  await bureau.close();
  expect(await world.outcomes([lender, applicant], 2 * SILENCE)).toEqual({
    lender: "closed by bureau",
    applicant: "closed by bureau",
  });
});

test("one that is asked for the floor as it closes leaves the others to go on", async () => {
  const world = new World();
  const Scored = gate("offer");
  const { lender, applicant, bureau, rate } = await scored(world, {}, Scored);
  rate();
  await world.run(SILENCE);
  world.clock.after(SILENCE / 2, () => Scored.open());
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
