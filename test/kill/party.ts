// One party's process. It does the same at every start.
import { join } from "node:path";
import { createAgent, udp, type AgentEvent } from "psc-lang/runtime";
import { sqlite } from "psc-lang/sqlite";
import { Ledger, type Data, type Party } from "./ledger.js";
import { placeOrders } from "./load.js";
import { rolesOf } from "./roles.js";

export interface Setting {
  readonly folder: string;
  readonly ports: Readonly<Record<Party, number>>;
  /** The customer gives `start` no key, which must fail the run. */
  readonly keyless: boolean;
}

/** What it tells its parent: that it is about to open its store, and that it has been given its role. */
export type Stage = "opening" | "serving";

const [name, { folder, ports, keyless }] = JSON.parse(process.argv[2] ?? "") as [Party, Setting];
const ledger = new Ledger(folder, name);
const roles = rolesOf(ledger);
const reach = (stage: Stage): unknown => process.send?.(stage);
let ordering = true;
process.on("message", () => (ordering = false));
process.on("disconnect", () => process.exit());

function onEvent(event: AgentEvent): void {
  if (["abandoned", "refused", "parked", "store-failed"].includes(event.type))
    ledger.append({ type: "trouble", detail: JSON.stringify(event) });
}

function onOutcome({ final, data }: { final: string; data: Data }): void {
  ledger.append({ type: "outcome", final, ...data });
}

reach("opening");
const peers = Object.fromEntries(Object.entries(ports).map(([peer, port]) => [peer, `127.0.0.1:${port}`]));
const transport = udp({ port: ports[name], peers });
const agent = await createAgent({ name, transport, store: sqlite(join(folder, `${name}.db`)), onEvent });
if (name === "shop") agent.serve(roles.shop, { onOutcome });
if (name === "bank") agent.serve(roles.bank, { onOutcome });
if (name === "customer") {
  agent.resume(roles.customer, { onOutcome });
  const start = (key: string) =>
    agent.start(roles.customer, { roles: { Shop: "shop", Bank: "bank" }, input: key, key: keyless ? undefined : key });
  placeOrders(ledger, start, () => ordering);
}
reach("serving");
