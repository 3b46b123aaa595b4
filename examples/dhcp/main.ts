// Leases addresses from two pools to several clients.
import { once } from "node:events";
import { createAgent, udp } from "psc-lang/runtime";
import { Dhcp } from "../../generated/dhcp.js";

/** The holder of each address, if it has one. */
type Pool = Map<string, string | undefined>;
const pools: Record<string, string[]> = { north: ["10.0.1.1"], south: ["10.0.2.1", "10.0.2.2"] };
const seconds = 3600;

const server = Dhcp.Servers({
  init: (pool: Pool, { conversation }) => ({ pool, lease: conversation.id }),
  // An offer reserves nothing, and a full pool waits out the deadline, after which its choice is ignored.
  offer: async ({ data, send, signal }) => {
    const address = [...data.pool.keys()].find((each) => !data.pool.get(each));
    if (!address) await once(signal, "abort");
    return send.offer({ address: address ?? "" });
  },
  Requesting: ({ data, last, send }) => {
    if (!data.pool.has(last.address) || data.pool.get(last.address)) return send.nak();
    // Claimed before the reply, so that two clients cannot both get it.
    data.pool.set(last.address, data.lease);
    return send.ack({ address: last.address, seconds });
  },
  Renewing: ({ data, last, send }) =>
    data.pool.get(last.address) === data.lease ? send.ack({ address: last.address, seconds }) : send.nak(),
  end: ({ data }) => data.pool.forEach((holder, address) => holder === data.lease && data.pool.set(address, undefined)),
});

const peers: Record<string, string> = {};
const servers = await Promise.all(Object.keys(pools).map((name) => createAgent({ name, transport: udp() })));
for (const agent of servers) {
  peers[agent.name] = agent.address;
  agent.serve(server, { input: new Map(pools[agent.name]?.map((address) => [address, undefined])) });
}

/** Resolves once the host has renewed its lease or failed to get one, with a function that shuts it down. */
async function boot(name: string) {
  let settle = () => {};
  let leave = () => {};
  const settled = new Promise<void>((resolve) => (settle = resolve));
  const leaving = new Promise<void>((resolve) => (leave = resolve));
  let address = "";
  let acks = 0;
  const client = Dhcp.Client({
    discover: ({ send }) => send.discover(),
    requestAndNotChosen: ({ groups, send }) => {
      const best = groups.Offering.reduce((a, b) => (b.payload.address < a.payload.address ? b : a));
      return send.requestAndNotChosen(best.payload, best.agent);
    },
    Bound: ({ send }) => leaving.then(() => send.release({ address })),
    renew: ({ send }) => send.renew({ address }),
    on: {
      ack: ({ from, payload }) => {
        address = payload.address;
        if (++acks !== 2) return;
        console.log(`${name} leased and renewed ${address} from ${from}`);
        settle();
      },
    },
  });
  const agent = await createAgent({ name, transport: udp({ peers }) });
  const timers = { "Dhcp.Discovering.within": 500, "Dhcp.Bound": 50 };
  const run = agent.start(client, { roles: { Servers: Object.keys(pools) }, timers });
  const ended = run.then(({ final }) => console.log(`${name}: ${final}`)).finally(() => agent.close());
  await Promise.race([settled, ended]);
  return () => (leave(), ended);
}

const laptop = await boot("laptop");
const others = [await boot("phone"), await boot("printer"), await boot("guest")];
await laptop();
others.push(await boot("tablet"));
for (const shutDown of others) await shutDown();
await Promise.all(servers.map((agent) => agent.close()));
