// Runs the agents of an example as one process each. The system picks their ports, which they learn over IPC.
import { fork } from "node:child_process";
import { on, once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bundle } from "./bundle.js";

const TIMEOUT = 50_000;

/**
 * Runs `script` once for each name, and gives what each has returned. If one fails or time runs out, all are ended.
 * Only `victim` may die by SIGKILL, which is then its result.
 */
export async function runProcesses(script: URL, names: readonly string[], victim?: string): Promise<unknown[]> {
  const directory = await mkdtemp(join(tmpdir(), "psc-example-"));
  try {
    return await supervise(await bundle(script, directory), names, victim);
  } finally {
    await rm(directory, { recursive: true });
  }
}

async function supervise(script: string, names: readonly string[], victim?: string): Promise<unknown[]> {
  const children = names.map((name) => {
    const child = fork(script, [name], { timeout: TIMEOUT, execArgv: [] });
    const exit = once(child, "exit").then(([status, signal]) => {
      if (status === 0 || (name === victim && signal === "SIGKILL")) return signal;
      throw new Error(`${name} has ended with ${signal ?? `status ${status}`}`);
    });
    const inbox = on(child, "message");
    return { child, exit, report: () => Promise.race([exit, inbox.next().then(({ value }) => value[0])]) };
  });
  const exits = Promise.all(children.map(({ exit }) => exit));
  const gather = (): Promise<unknown[]> => Promise.race([exits, Promise.all(children.map(({ report }) => report()))]);
  const tell = (message: object): void => children.forEach(({ child }) => child.connected && child.send(message));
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
