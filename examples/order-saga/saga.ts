// Runs four orders among five processes. One outlives a crash, and three are interrupted and refunded.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bundle } from "../support/bundle.js";
import { psc } from "../support/psc.js";
import { PartyProcess } from "./party-process.js";
import { Provider } from "./provider.js";

const FORTNIGHT = 14 * 24 * 3_600_000;

type Start = (name: string, args?: readonly string[]) => PartyProcess;

export async function runSaga(): Promise<void> {
  const directory = await mkdtemp(join(tmpdir(), "psc-example-"));
  const started: PartyProcess[] = [];
  try {
    const script = await bundle(new URL("party.ts", import.meta.url), directory);
    await play(directory, (name, args) => {
      const party = new PartyProcess(name, script, directory, args);
      started.push(party);
      return party;
    });
  } finally {
    await Promise.all(started.map((party) => party.kill()));
    await rm(directory, { recursive: true });
  }
}

async function addressOf(party: PartyProcess): Promise<string> {
  const address = await party.heard("listening");
  console.log(`${party.name} is process ${party.pid}, at ${address}, with the store ${party.name}.db`);
  return address;
}

async function play(cwd: string, start: Start): Promise<void> {
  const provider = new Provider();
  const [customer, shop, warehouse, carrier] = [start("customer"), start("shop"), start("warehouse"), start("carrier")];
  let payments = start("payments");
  const parties = [customer, shop, warehouse, carrier, payments];
  const addresses = new Map<string, string>();
  for (const party of parties) addresses.set(party.name, await addressOf(party));
  for (const party of parties) for (const [name, address] of addresses) party.tell("meet", name, address);

  async function pay(): Promise<void> {
    provider.pay(await payments.heard("payment"));
    payments.tell("paid");
  }
  async function endsIn(expected: string): Promise<void> {
    const finals = await Promise.all([customer.heard("ended"), payments.heard("ended")]);
    if (finals.some((final) => final !== expected)) throw new Error(`the order has ended in ${finals.join(" and ")}`);
    console.log(`The customer and payments agree on the ending: ${expected}.`);
  }
  async function setDeadline(milliseconds: number): Promise<void> {
    shop.tell("deadline", milliseconds);
    await shop.heard("serving");
  }

  console.log("\nA crash. The customer orders a teapot.");
  customer.tell("order", "teapot");
  provider.pay(await payments.heard("payment"));
  console.log(`Before payments hears the answer, it is killed: kill -9 ${payments.pid}`);
  await payments.kill();
  psc(["conversations", "list", "--store", "payments.db"], { cwd });
  console.log("It is started again, and takes the order up from its store.");
  const port = addresses.get("payments")?.split(":")[1] ?? "0";
  payments = start("payments", [port, ...[...addresses].map((pair) => pair.join("="))]);
  await addressOf(payments);
  await pay();
  carrier.tell("deliver", await carrier.heard("booked"));
  await endsIn("Delivered");

  console.log("\nA cancel. The customer orders a piano, and thinks better of it while it is being packed.");
  customer.tell("order", "piano");
  await pay();
  customer.tell("cancel", await warehouse.heard("busy"));
  console.log(`The warehouse puts the ${await warehouse.heard("putBack")} back.`);
  await pay();
  await endsIn("Refunded");

  console.log("\nA deadline, of one second in place of 14 days. The customer orders a teapot, which never arrives.");
  await setDeadline(1000);
  customer.tell("order", "teapot");
  await pay();
  await pay();
  await endsIn("Refunded");
  await setDeadline(FORTNIGHT);

  console.log("\nA death. The customer orders a piano.");
  customer.tell("order", "piano");
  await pay();
  await warehouse.heard("busy");
  console.log(`The warehouse is killed, and never comes back: kill -9 ${warehouse.pid}`);
  await warehouse.kill();
  await pay();
  await endsIn("Refunded");

  console.log(`\nFour orders, ${provider.count("charge")} charges and ${provider.count("refund")} refunds.`);
}
