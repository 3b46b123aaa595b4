// What each process of an example runs: one agent on loopback UDP.
import { once } from "node:events";
import { createAgent, udp, withFaults, type Agent, type FaultOptions } from "psc-lang/runtime";

/** `ready` settles once every process has come as far, so whoever opens a conversation awaits it first. */
export type Part = (agent: Agent, ready: Promise<unknown>) => Promise<string>;

/** The other side of `runProcesses`. A part calls `join` or `serve` before its first `await`. */
export async function playPart(parts: Readonly<Record<string, Part>>, faults: FaultOptions = {}): Promise<void> {
  const name = process.argv[2] ?? "";
  const part = parts[name];
  if (!part || !process.send) throw new Error("this script is for runProcesses to start");
  const orphaned = (): never => process.exit(1);
  process.once("disconnect", orphaned);

  const peers = new Map<string, string>();
  const seed = (faults.seed ?? 1) + Object.keys(parts).indexOf(name);
  const transport = withFaults(udp({ peers: (peer) => peers.get(peer) }), { ...faults, seed });
  const agent = await createAgent({ name, transport });
  for (const [peer, address] of await exchange(agent.address)) peers.set(peer, address);
  console.log(`${name} is process ${process.pid}, at ${agent.address}`);

  // It stays on the network until all are done, since a peer may still lack an acknowledgement.
  await exchange(await part(agent, exchange("ready")));
  await agent.close();
  if (faults.loss) console.log(`${name} lost ${transport.counters.lost} of ${transport.counters.sent} datagrams`);
  process.off("disconnect", orphaned).disconnect();
}

/** Reports to the parent, which answers once every process has. Only its first answer holds anything. */
async function exchange(report: string): Promise<[name: string, address: string][]> {
  const answer = once(process, "message");
  process.send?.(report);
  return (await answer)[0];
}
