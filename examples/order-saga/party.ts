// One process of the saga: an agent with a store. It does the same at its first start and after a crash.
import { createAgent, udp } from "psc-lang/runtime";
import { sqlite } from "psc-lang/sqlite";
import { carrier, customer, payments, shop, warehouse } from "./agents.js";
import type { Instruction, Payment, Report } from "./messages.js";

const [name = "", port = "0", ...known] = process.argv.slice(2);
const peers = new Map(known.map((pair) => [pair.split("=")[0], pair.split("=")[1]]));
const report = (...message: Report): void => void process.send?.(message);

let paid = (): void => {};
function pay(payment: Payment): Promise<void> {
  report("payment", payment);
  return new Promise((resolve) => (paid = resolve));
}

const transport = udp({ port: Number(port), peers: (peer) => peers.get(peer) });
// An agent with a store is waited for a week. The demo gives up on the warehouse sooner.
const waits = { silence: 1000, ...(name === "warehouse" && { patience: 2000 }) };
const agent = await createAgent({ name, transport, store: sqlite(`${name}.db`), ...waits });
const driver = carrier((conversation) => report("booked", conversation));
const packer = warehouse(
  (conversation) => report("busy", conversation),
  (item) => report("putBack", item),
);
if (name === "customer") agent.resume(customer, { onOutcome: ({ final }) => report("ended", final) });
if (name === "payments") agent.serve(payments(pay), { onOutcome: ({ final }) => report("ended", final) });
if (name === "warehouse") agent.serve(packer);
if (name === "carrier") agent.serve(driver);
let selling = name === "shop" ? agent.serve(shop) : undefined;

/** The move opens once the shop has dispatched the parcel. */
async function deliver(conversation: string): Promise<void> {
  const handle = await agent.attach(driver, conversation);
  while (!handle.moves.includes("delivered")) await new Promise<void>((changed) => handle.subscribe(changed));
  await handle.send.delivered({ signedBy: "Ada" });
}

async function follow(instruction: Instruction): Promise<unknown> {
  const roles = { Shop: "shop", Payments: "payments", Warehouse: "warehouse", Carrier: "carrier" };
  switch (instruction[0]) {
    case "meet":
      return peers.set(instruction[1], instruction[2]);
    case "order":
      return agent.begin(customer, { roles, input: instruction[1] });
    case "paid":
      return paid();
    case "cancel":
      return (await agent.attach(customer, instruction[1])).send.cancel();
    case "deliver":
      return deliver(instruction[1]);
    case "deadline":
      selling?.stop();
      selling = agent.serve(shop, { timers: { "Fulfilment.Fulfilling": instruction[1] } });
      return report("serving", true);
  }
}

process.on("message", (instruction: Instruction) => void follow(instruction));
process.once("disconnect", () => void agent.close().then(() => process.exit()));
report("listening", agent.address);
