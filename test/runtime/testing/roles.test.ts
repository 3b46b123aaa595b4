import { readFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { ContractNet } from "../../../generated/contract-net.js";
import { Purchase } from "../../../generated/purchase.js";
import { Request } from "../../../generated/request-cancel.js";
import { Compensate, Reserve, Trip } from "../../../generated/travel-saga.js";
import { Motion, Voting } from "../../../generated/voting.js";
import { driveRole, RoleTestError, testRole } from "../../../src/runtime/testing/index.js";

const finals = (runs) => new Set(runs.map(({ outcome }) => outcome?.final));
const messages = (runs) => runs.flatMap(({ events }) => events).flatMap(({ sends }) => sends.map((s) => s.message));

const buyer = Purchase.Buyer({
  Start: ({ send }) => send.request({ item: "tea" }),
  Quoted: async ({ last, send }) => {
    await readFile("package.json");
    return last.price < 50 ? send.accept() : send.ask(last);
  },
  Advised: ({ last, send }) => (last.buy ? send.accept() : send.reject()),
});
const initiator = ContractNet.Initiator({
  cfp: ({ send }) => send.cfp({ task: "dig" }),
  // The bug: there may be no proposal.
  Choosing: ({ groups, send }) => send.pickWinners([groups.Proposers.reduce((a) => a).agent]),
  accept: ({ send }) => send.accept(),
  reject: ({ send }) => send.reject(),
});
const chair = Voting.Chair({
  calls: {
    "Motion.Chair": Motion.Chair({
      Closed: ({ send }) => send.ballot(),
      carried: ({ groups, send }) => send.carried({ ayes: groups.Ayes.length, noes: groups.Noes.length }),
      defeated: ({ groups, send }) => send.defeated({ ayes: groups.Ayes.length, noes: groups.Noes.length }),
    }),
  },
});
const airline = Trip.Airline({
  calls: {
    "Reserve.Supplier": Reserve.Supplier({ Asked: ({ send }) => send.held({ reference: "r", price: 1 }) }),
    "Compensate.Supplier": Compensate.Supplier({ Asked: ({ send }) => send.undone() }),
  },
});

test("an opener that awaits real I/O gets the supplied payloads, under faults", async () => {
  const runs = await testRole(Purchase, buyer, {
    runs: 20,
    loss: 0.2,
    payloads: { quote: { price: 70 }, advice: ({ random }) => ({ buy: random() < 0.5 }) },
    check: ({ events }) => expect(events[2]?.sends[0]?.payload).toEqual({ price: 70 }),
  });
  expect(finals(runs)).toEqual(new Set(["Sold", "Declined"]));
});

test("several roles can be real, and a check can fail", async () => {
  const alongside = [{ role: Purchase.Seller({ quote: ({ send }) => send.quote({ price: 1 }) }) }];
  const run = testRole(Purchase, buyer, { alongside, check: ({ outcome }) => outcome?.final !== "Sold" });
  await expect(run).rejects.toThrow(/returned false[^]*seed: 1 [^]*seller quote {"price":1} to buyer/);
});

test("a bug is found, and replayed from its seed", async () => {
  const found = await testRole(ContractNet, initiator, { loss: 0.1 }).catch((error) => error);
  expect(found).toBeInstanceOf(RoleTestError);
  expect(found.message).toContain("Reduce of empty array");
  const again = await testRole(ContractNet, initiator, { loss: 0.1, seed: found.seed }).catch((error) => error);
  expect(again.message).toBe(found.message);
});

test("a handler that never answers is named", async () => {
  const seller = Purchase.Seller({ quote: () => new Promise(() => {}) });
  await expect(testRole(Purchase, seller, { patience: 10 })).rejects.toThrow("quote of Purchase.Seller never answered");
});

test("a joined role races with the others, or is driven", async () => {
  const participant = Request.Participant({
    Requested: ({ send }) => send.agree(),
    Agreed: ({ pass }) => pass(),
    CancellingRequested: ({ send }) => send.cancelDone(),
    CancellingAgreed: ({ send }) => send.cancelDone(),
  });
  expect(finals(await testRole(Request, participant, { runs: 20 }))).toEqual(new Set(["Cancelled", "Misunderstood"]));
  const drive = await driveRole(Request, participant);
  await drive.as("Initiator").request({ action: "dig" });
  await drive.as("Initiator").cancel();
  expect(drive.sent().map(({ message }) => message)).toEqual(["agree", "cancelDone"]);
  expect((await drive.outcome()).final).toBe("Cancelled");
});

test("a member of a group and a service have outcomes", async () => {
  const bidder = ContractNet.Participants({
    Bidding: ({ send }) => send.propose({ price: 3 }),
    Working: ({ send }) => send.inform({ result: "ok" }),
  });
  expect(finals(await testRole(ContractNet, bidder, { runs: 5 }))).toContain("Done|NotDone");
  expect(finals(await testRole(Trip, airline, { runs: 20 }))).toEqual(new Set(["Booked", "NotBooked"]));
});

test("the others are sometimes slow enough for the real timers", async () => {
  const runs = await testRole(Voting, chair, { runs: 15, maxEvents: 60 });
  expect(messages(runs)).toEqual(expect.arrayContaining(["lapse", "second", "missed"]));
});

test("a step that is not allowed says what is", async () => {
  const drive = await driveRole(Purchase, buyer);
  await expect(drive.as("Advisor").advice({ buy: true })).rejects.toThrow(
    "advisor cannot advice now: seller can quote",
  );
  // @ts-expect-error: a price is a number
  await expect(drive.as("Seller").quote({ price: "1" })).rejects.toThrow(/price/);
  await expect(drive.outcome()).rejects.toThrow("buyer has no outcome: seller can quote");
});

test("a deadline passes when time is advanced", async () => {
  const drive = await driveRole(ContractNet, initiator);
  expect(drive.sent()).toHaveLength(3);
  const second = drive.as("Participants", { agent: "participants2" });
  await second.propose({ price: 4 });
  await drive.advance(29_000);
  expect(drive.sent()).toEqual([]);
  await drive.advance(1000);
  expect(drive.sent()).toEqual([{ message: "accept", to: ["participants2"] }]);
  await second.inform({ result: "ok" });
  expect((await drive.outcome()).final).toBe("Done");
});

test("the moves of calls can be driven", async () => {
  const vote = await driveRole(Voting, chair, { sizes: { Others: 1 } });
  await vote.as("Mover").move({ text: "tea" });
  await vote.as("Others").second();
  await vote.advance(300_000);
  await vote.as("Mover").aye();
  expect((await vote.outcome()).final).toBe("Carried");

  const trip = await driveRole(Trip, airline);
  await trip.as("Traveller").book({ destination: "Leeds", nights: 1 });
  await trip.as("Agency").reserve({ details: "flight" });
  expect(trip.sent().map(({ message }) => message)).toEqual(["held"]);
  await trip.close();
});

test("a deadline does not hide a handler that never answers", async () => {
  const bidder = ContractNet.Participants({
    Bidding: () => new Promise(() => {}),
    Working: () => new Promise(() => {}),
  });
  await expect(testRole(ContractNet, bidder, { patience: 10 })).rejects.toThrow(/Bidding of .* never answered/);
});
