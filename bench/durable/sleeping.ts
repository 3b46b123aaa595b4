// Many claims wait for a person at the shop, which is then killed and started again.
import { setTimeout as sleep } from "node:timers/promises";
import { whole } from "../support.js";
import { openParties, startParty, type PartyProcess } from "./parties.js";
import { printResults, type Result } from "./result.js";
import { withScratch } from "./scratch.js";

const COUNT = Number(process.env.SLEEPERS ?? 100_000);
const [MEGABYTES, SECONDS] = [150, 2];
/** Long enough for idle conversations to be put to sleep, and for what a start puts off to show. */
const REST = 5000;
/** V8 keeps the garbage of a busy spell until the process has been idle for about half a minute. */
const LONG_REST = 60_000;

async function memoryOf(party: PartyProcess, work: string): Promise<Result> {
  const { resident, peak } = await party.call("memory");
  return {
    work,
    figure: `${whole(resident)} MB resident (peak ${whole(peak)})`,
    ratio: resident / MEGABYTES,
    target: [`under ${MEGABYTES} MB`, resident < MEGABYTES],
  };
}

export function measureSleeping(): Promise<void> {
  return withScratch(async (folder, processes) => {
    const { customer, shop, addresses } = await openParties(folder, () => startParty(processes));
    await customer.call("order");
    const began = performance.now();
    await customer.call("fileClaims", COUNT, 64);
    const results: Result[] = [
      { work: "making them", figure: `${whole((1000 * COUNT) / (performance.now() - began))} a second` },
    ];
    const ended = performance.now();
    for (const rest of [REST, LONG_REST]) {
      await sleep(ended + rest - performance.now());
      results.push(await memoryOf(customer, `the customer, ${rest / 1000} s after it began them`));
      results.push(await memoryOf(shop, `the shop, ${rest / 1000} s after it took them`));
    }
    await shop.kill();

    const spawned = performance.now();
    const restarted = startParty(processes);
    await restarted.call("meet", addresses);
    await restarted.call("open", "shop", folder, Number(addresses.shop.split(":")[1]));
    const opened = (performance.now() - spawned) / 1000;
    await customer.call("order");
    const seconds = (performance.now() - spawned) / 1000;
    await sleep(REST);
    results.push(await memoryOf(restarted, "the shop after kill -9 and a start"), {
      work: "from its spawn to a new order's end",
      figure: `${seconds.toFixed(2)} s (open after ${opened.toFixed(2)})`,
      ratio: seconds / SECONDS,
      target: [`within ${SECONDS} s`, seconds <= SECONDS],
    });
    printResults(`${whole(COUNT)} sleeping conversations`, results);

    // The figures mean nothing unless the claims are still there, and can go on.
    const open = await restarted.call("countOpen", "shop");
    if (open !== COUNT) throw new Error(`the shop has ${open} open conversations`);
    await restarted.call("approve", await customer.call("idOfClaim", "claim-0"));
    await customer.call("finalOfClaim", "claim-0");
  });
}
