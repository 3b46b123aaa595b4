// Runs the agents of an example as one process each. The system picks their ports, which they learn over IPC.
import { fork } from "node:child_process";
import { on, once } from "node:events";
import { fileURLToPath } from "node:url";
import { createAgent, udp, withFaults, type Agent, type FaultOptions } from "psc-lang/runtime";

/** Runs `script` once for each name, and gives what each has returned. If one fails or time runs out, all are ended. */
export async function runProcesses(script: URL, names: readonly string[], timeout = 50_000): Promise<unknown[]> {
  const children = names.map((name) => ({ name, child: fork(fileURLToPath(script), [name], { timeout }) }));
  const inboxes = children.map(({ child }) => on(child, "message"));
  const exits = Promise.all(
    children.map(async ({ name, child }) => {
      const [status, signal] = await once(child, "exit");
      if (status !== 0) throw new Error(`${name} has ended with ${signal ?? `status ${status}`}`);
    }),
  );
  const tooEarly = exits.then(() => Promise.reject(new Error("the processes have ended without a result")));
  const gather = (): Promise<unknown[]> =>
    Promise.race([tooEarly, Promise.all(inboxes.map(async (inbox) => (await inbox.next()).value[0]))]);
  const tell = (message: object): void => children.forEach(({ child }) => child.send(message));
  try {
    const addresses = await gather();
    tell(names.map((name, index) => [name, addresses[index]]));
    await gather();
    tell([]);
    const results = await gather();
    tell([]);
    await exits;
    return results;
  } finally {
    for (const { child } of children) child.kill();
  }
}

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
