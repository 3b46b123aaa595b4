import { driveRole, RoleTestError, testRole, type Payloads, type TranscriptEvent } from "psc-lang/testing";
import { ContractNet } from "../generated/contract-net.js";
import { Purchase } from "../generated/purchase.js";

export default async function (print: (...values: unknown[]) => void): Promise<void> {
  const seller = Purchase.Seller({ quote: ({ last, send }) => send.quote({ price: last.item.length }) });
  const payloads: Payloads<typeof Purchase> = {
    request: { item: "tea" },
    ask: ({ random }) => ({ price: Math.floor(random() * 9) }),
  };
  const runs = await testRole(Purchase, seller, {
    runs: 8,
    loss: 0.1,
    payloads,
    check: ({ outcome, cut }) => !cut && (outcome?.final === "Sold" || outcome?.final === "Declined"),
  });
  print(runs.map(({ seed }) => seed));

  const failure: unknown = await testRole(Purchase, seller, { seed: 5, check: () => false }).catch(
    (error: unknown) => error,
  );
  if (failure instanceof RoleTestError) print("failed with seed", failure.seed, failure.events.length > 2);

  const participant = ContractNet.Participants<number>({
    Bidding: ({ data, send }) => send.propose({ price: data }),
    Working: ({ send }) => send.inform({ result: "done" }),
  });
  const groupRuns = await testRole(ContractNet, participant, {
    input: 5,
    runs: 3,
    sizes: { Participants: 2 },
    alongside: [{ role: participant, input: 7 }],
    maxEvents: 100,
  });
  print(groupRuns.map(({ cast }) => Object.keys(cast).sort()));

  const drive = await driveRole(Purchase, seller);
  await drive.as("Buyer").request({ item: "kettle" });
  print(drive.sent().map(({ message, payload }) => ({ message, payload })));
  print(
    await drive
      .as("Buyer")
      .request({ item: "again" })
      .then(
        () => "allowed",
        () => "not allowed",
      ),
  );
  await drive.advance(1000);
  await drive.as("Buyer").accept();
  const events: readonly TranscriptEvent[] = drive.events;
  print((await drive.outcome()).final, events.length);
}
