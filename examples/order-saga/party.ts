// One process of the saga: an agent with a store. It does the same at its first start and after a crash.
import { createAgent, udp } from "psc-lang/runtime";
import { sqlite } from "psc-lang/sqlite";
import { carrier, customer, payments, shop, warehouse } from "./agents.js";
import type { ChargeRequest, Instruction, Report } from "./messages.js";

const [name = "", port = "0", ...known] = process.argv.slice(2);
const peers = new Map(known.map((pair) => [pair.split("=")[0], pair.split("=")[1]]));
const report = (...message: Report): void => void process.send?.(message);
const onOutcome = ({ final }: { final: string }): void => report("ended", final);

let charged = (): void => {};
function charge(request: ChargeRequest): Promise<void> {
  report("charge", request);
  return new Promise((resolve) => (charged = resolve));
}

const transport = udp({ port: Number(port), peers: (peer) => peers.get(peer) });
const agent = await createAgent({ name, transport, store: sqlite(`${name}.db`) });
const driver = carrier((conversation) => report("collected", conversation));
if (name === "customer") agent.resume(customer, { onOutcome });
if (name === "shop") agent.serve(shop, { onOutcome });
if (name === "payments") agent.serve(payments(charge), { onOutcome });
if (name === "warehouse") agent.serve(warehouse, { onOutcome });
if (name === "carrier") agent.serve(driver, { onOutcome });

async function follow(instruction: Instruction): Promise<unknown> {
  const roles = { Shop: "shop", Payments: "payments", Warehouse: "warehouse", Carrier: "carrier" };
  switch (instruction[0]) {
    case "meet":
      return peers.set(instruction[1], instruction[2]);
    case "order":
      return agent.begin(customer, { roles, key: "order-17" });
    case "charged":
      return charged();
    case "deliver":
      return (await agent.attach(driver, instruction[1])).send.delivered({ signedBy: "Ada" });
  }
}

process.on("message", (instruction: Instruction) => void follow(instruction));
process.once("disconnect", () => void agent.close().then(() => process.exit()));
report("listening", agent.address);
