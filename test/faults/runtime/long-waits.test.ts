// The cost of a trial is counted in timers, which a busy machine does not change.
import { afterEach, expect, test, vi } from "vitest";
import { ContractNet } from "../../../generated/contract-net.js";
import { Purchase } from "../../../generated/purchase.js";
import { Compensate, Reserve, Trip } from "../../../generated/travel-saga.js";
import { driveRole, testRole } from "../../../src/runtime/testing/index.js";
import { VirtualClock } from "../../../src/runtime/transports/virtual-clock.js";
import { generated, scratch } from "../../codegen/support.js";

const [HOUR, YEAR] = [3_600_000, 365 * 86_400_000];

const { Approval } = await import(
  scratch()(
    "approval.ts",
    await generated(`protocol Approval(Clerk, Manager, service Archive) {
      message note; message submit; message approve; message withdraw
      initial state Start { Clerk note to Archive then Clerk submit to Manager -> Waiting }
      state Waiting {
        Manager approve to Clerk -> Approved
        after 72h: Clerk withdraw to Manager and note to Archive -> Expired
      }
      final Approved, Expired
    }`),
  )
);
const clerk = Approval.Clerk({ Start: ({ send }) => send.note(), submit: ({ send }) => send.submit() });
const finals = (runs) => new Set(runs.map(({ outcome }) => outcome?.final));

afterEach(() => vi.restoreAllMocks());

/** Fails as soon as `work` has set `most` timers, as it might otherwise go on for hours. */
async function within<T>(most: number, work: () => Promise<T>): Promise<T> {
  const after = Reflect.get(VirtualClock.prototype, "after");
  let count = 0;
  vi.spyOn(VirtualClock.prototype, "after").mockImplementation(function (this: VirtualClock, ...given) {
    // Agents that earlier files have left open run on clocks of other kinds.
    if (Reflect.get(this, "pace") === "stepped" && ++count > most) throw new Error(`more than ${most} timers`);
    return after.apply(this, given);
  });
  return work();
}

test.each([
  [72_000, {}],
  [YEAR, {}],
  [72 * HOUR, { loss: 0.3, duplicate: 0.1, reorder: 0.2, delay: 0.1 }],
  [YEAR, { loss: 0.3, corrupt: 0.1, stray: 0.1 }],
  [10 * YEAR, { loss: 0.1 }],
])("a timer of %d ms costs no more than a short one, with faults %o", async (duration, faults) => {
  const options: any = { runs: 20, timers: { "Approval.Waiting": duration }, ...faults };
  const runs = await within(20_000, () => testRole(Approval, clerk, options));
  expect(finals(runs)).toEqual(new Set(["Approved", "Expired"]));
});

test("nor does a stand-in's timer, or a deadline", async () => {
  const manager = Approval.Manager({ Waiting: ({ pass }) => pass() });
  expect(finals(await within(5000, () => testRole(Approval, manager, { runs: 5, loss: 0.2 })))).toContain("Expired");
  vi.restoreAllMocks();
  const initiator = ContractNet.Initiator({
    cfp: ({ send }) => send.cfp({ task: "dig" }),
    Choosing: ({ send }) => send.pickWinners([]),
    accept: ({ send }) => send.accept(),
    reject: ({ send }) => send.reject(),
  });
  const timers = { "ContractNet.Bidding.within": YEAR };
  await within(20_000, () => testRole(ContractNet, initiator, { runs: 10, loss: 0.2, timers }));
});

test("advance passes years at once, and a timer still fires on time", async () => {
  await within(2000, async () => {
    const drive = await driveRole(Approval, clerk, { timers: { "Approval.Waiting": YEAR } } as any);
    drive.sent();
    await drive.advance(YEAR - 1);
    expect(drive.sent()).toEqual([]);
    await drive.advance(1);
    expect(drive.sent().map(({ message }) => message)).toEqual(["withdraw", "note"]);
    await drive.close();

    const untimed = await driveRole(Purchase, Purchase.Seller({ quote: ({ send }) => send.quote({ price: 4 }) }));
    await untimed.as("Buyer").request({ item: "tea" });
    await untimed.advance(10 * YEAR);
    await untimed.as("Buyer").accept();
    expect((await untimed.outcome()).final).toBe("Sold");
  });
});

test("a service does not go idle, however long the others take", async () => {
  const calls = {
    "Reserve.Supplier": Reserve.Supplier({ Asked: ({ send }) => send.held({ reference: "r", price: 1 }) }),
    "Compensate.Supplier": Compensate.Supplier({ Asked: ({ send }) => send.undone() }),
  };
  const end = vi.fn();
  const drive = await driveRole(Trip, Trip.Airline({ calls, end }));
  await drive.as("Traveller").book({ destination: "Leeds", nights: 1 });
  await drive.as("Agency").reserve({ details: "flight" });
  await within(5000, () => drive.advance(100 * YEAR));
  expect(end).not.toHaveBeenCalled();
  await drive.close();
});
