// Rounds through generated handlers, on the runtime as users get it.
import { createAgent, generateKey, udp, withFaults, type Agent, type AgentKey } from "psc-lang/runtime";
import { Polling } from "../../generated/polling.js";
import { BODY, times, type Contender, type Setting } from "./contender.js";

const nameOf = (index: number): string => `member ${index}`;

/** What both sides need to share for encryption: a key for the asker and each member. */
export function keysFor(members: number): string {
  return JSON.stringify(Object.fromEntries(["asker", ...times(members, nameOf)].map((name) => [name, generateKey()])));
}

function open(name: string, { loss, shared }: Setting, peers: Record<string, string> = {}): Promise<Agent> {
  const transport = loss > 0 ? withFaults(udp({ peers }), { loss, seed: process.pid }) : udp({ peers });
  if (!shared) return createAgent({ name, transport });
  const keys = JSON.parse(shared) as Record<string, AgentKey>;
  const roster = Object.fromEntries(Object.entries(keys).map(([agent, { publicKey }]) => [agent, { publicKey }]));
  return createAgent({ name, transport, key: keys[name], roster });
}

export function openMembers(setting: Setting): Promise<Agent[]> {
  return Promise.all(times(setting.members, (index) => open(nameOf(index), setting)));
}

export async function openAsker(addresses: readonly string[], setting: Setting): Promise<[Agent, string[]]> {
  const peers = Object.fromEntries(addresses.map((address, index) => [nameOf(index), address]));
  return [await open("asker", setting, peers), Object.keys(peers)];
}

export const member = Polling.Members({ answer: ({ last, send }) => send.answer({ body: last.body }) });

const body = new Uint8Array(BODY);
const asker = Polling.Asker({
  init: (more: () => boolean) => more,
  question: ({ send }) => send.question({ body }),
  Answered: ({ data: more, send }) => (more() ? send.again() : send.stop()),
});

export const ours: Contender = {
  async answer(setting) {
    const agents = await openMembers(setting);
    for (const agent of agents) agent.serve(member);
    return agents.map(({ address }) => address);
  },
  async ask(addresses, setting) {
    const [agent, Members] = await openAsker(addresses, setting);
    return {
      play: (lanes, input) => Promise.all(times(lanes, () => agent.start(asker, { roles: { Members }, input }))),
      close: () => agent.close(),
    };
  },
};
