// Runs an order in five processes, and kills the one that takes the payment between the charge and its commit.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bundle } from "../support/bundle.js";
import { psc } from "../support/psc.js";
import { PartyProcess } from "./party-process.js";
import { Provider } from "./provider.js";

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
  const [customer, payments, carrier] = [start("customer"), start("payments"), start("carrier")];
  const others = [customer, start("shop"), start("warehouse"), carrier];
  const addresses = new Map<string, string>();
  for (const party of [...others, payments]) addresses.set(party.name, await addressOf(party));
  for (const party of [...others, payments]) for (const [name, address] of addresses) party.tell("meet", name, address);

  console.log("\nThe customer orders two teapots. The card is charged once the carrier has the parcel.");
  customer.tell("order");
  provider.charge(await payments.heard("charge"));
  console.log(`Before payments hears the answer, it is killed: kill -9 ${payments.pid}\n`);
  await payments.kill();
  psc(["conversations", "list", "--store", "payments.db"], { cwd });

  console.log("\nIt is started again, and takes the order up from its store.");
  const port = addresses.get("payments")?.split(":")[1] ?? "0";
  const restarted = start("payments", [port, ...[...addresses].map((pair) => pair.join("="))]);
  await addressOf(restarted);
  provider.charge(await restarted.heard("charge"));
  restarted.tell("charged");

  console.log("The carrier delivers the parcel.\n");
  carrier.tell("deliver", await carrier.heard("collected"));
  const parties = [...others, restarted];
  const finals = await Promise.all(parties.map((party) => party.heard("ended")));
  await Promise.all(parties.map((party) => party.close()));
  psc(["conversations", "list", "--store", "payments.db"], { cwd });

  if (finals.some((final) => final !== "Delivered")) throw new Error(`the agents have ended in ${finals.join(", ")}`);
  if (provider.charges.size !== 1) throw new Error(`the card was charged ${provider.charges.size} times`);
  console.log(`\nAll ${parties.length} agree on the ending: Delivered. The card was charged once.`);
}
