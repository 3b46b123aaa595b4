// A process with one or more of the customer, the shop and the bank, each with a store of its own.
import { join } from "node:path";
import { createAgent, outside, udp, type Agent } from "psc-lang/runtime";
import { sqlite } from "psc-lang/sqlite";
import { times } from "../network/contender.js";
import { Claim } from "./generated/orders.js";
import { offer } from "./remote.js";
import { bank, customer, shop } from "./roles.js";
import { takeTurn } from "./turn.js";

export type Party = "customer" | "shop" | "bank";
export type PartyCommands = typeof commands;

const ITEM = "blue-widget-4711";
const agents = new Map<Party, Agent>();
const addresses: Record<string, string> = {};
/** By key, what to call once the shop has filed that claim. */
const filing = new Map<string, () => void>();
let orders = 0;

const claimant = Claim.Customer({
  init: (key: string) => ({ key }),
  Drafting: ({ send }) => send.submit({ item: ITEM, cents: 2940 }),
  on: { filed: ({ data }) => filing.get(data.key)?.() },
});

const reviewer = Claim.Shop({
  init: () => ({ item: "", cents: 0 }),
  Filing: ({ send }) => send.filed(),
  Reviewing: outside,
  on: { submit: ({ data, payload }) => Object.assign(data, payload) },
});

function agentOf(name: Party): Agent {
  const agent = agents.get(name);
  if (!agent) throw new Error(`${name} is in another process`);
  return agent;
}

async function order(): Promise<void> {
  const options = { roles: { Shop: "shop", Bank: "bank" }, input: ITEM, key: `order-${orders++}` };
  const { data } = await agentOf("customer").start(customer, options);
  if (data.events.length !== 2) throw new Error(`the customer has recorded ${data.events.length} events`);
}

async function fileClaim(key: string): Promise<void> {
  const filed = new Promise<void>((resolve) => filing.set(key, resolve));
  await agentOf("customer").begin(claimant, { roles: { Shop: "shop" }, input: key, key });
  await filed;
  filing.delete(key);
}

const commands = {
  /** Gives its address. */
  async open(name: Party, folder: string, port = 0): Promise<string> {
    const transport = udp({ port, peers: (peer) => addresses[peer] });
    const agent = await createAgent({ name, transport, store: sqlite(join(folder, `${name}.db`)) });
    agents.set(name, agent);
    if (name === "bank") agent.serve(bank);
    if (name === "shop") {
      agent.serve(shop);
      agent.serve(reviewer);
    }
    return agent.address;
  },
  meet: (peers: Record<string, string>) => void Object.assign(addresses, peers),
  order,
  turn: (lanes: number, duration: number) => takeTurn(order, lanes, duration),
  async fileClaims(count: number, lanes: number): Promise<void> {
    let next = 0;
    const lane = async (): Promise<void> => {
      while (next < count) await fileClaim(`claim-${next++}`);
    };
    await Promise.all(times(lanes, lane));
  },
  idOfClaim: async (key: string) => (await agentOf("customer").attach(claimant, { key })).id,
  approve: async (id: string) => (await agentOf("shop").attach(reviewer, id)).send.approve(),
  finalOfClaim: async (key: string) => (await (await agentOf("customer").attach(claimant, { key })).outcome).final,
  countOpen: (name: Party) => agentOf(name).stats().conversations.open,
  /** In megabytes, with no collection forced. */
  memory: () => ({ resident: process.memoryUsage.rss() / 2 ** 20, peak: process.resourceUsage().maxRSS / 2 ** 10 }),
};
offer(commands);
