// What 2,000 connected clients, each in a conversation, cost their server, beside as many on bare `ws`.
import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { outside } from "psc-lang/runtime";
import { WebSocket } from "ws";
import { times } from "../network/contender.js";
import { Quotes } from "../service/generated/quotes.js";
import { ASK } from "../service/shop.js";
import { chosen, printTable, verdict, whole, type Suite } from "../support.js";
import { openClient } from "./ends.js";
import type { Usage } from "./server-process.js";

const CLIENTS = 2000;
/** Two rounds of an agent's probes. */
const IDLE = 30_000;

/** Connects, asks once, and gives the function that asks again and leaves. */
type Join = (url: string, index: number) => Promise<() => Promise<void>>;

const asking = Quotes.Client({ Start: ({ send }) => send.ask(ASK), Quoted: outside });

const JOINS: Record<string, Join> = {
  async ws(url) {
    const socket = new WebSocket(url);
    const ask = (): Promise<unknown> => (socket.send(JSON.stringify(ASK)), once(socket, "message"));
    await once(socket, "open");
    await ask();
    return () => ask().then(() => socket.close());
  },
  async psc(url, index) {
    const agent = await openClient(url, `client-${index}`);
    const handle = await agent.begin(asking, { roles: { Shop: "shop" } });
    const quoted = async (): Promise<void> => {
      for await (const { message } of handle.events) if (message === "quote") return;
    };
    await quoted();
    return async () => {
      await handle.send.ask(ASK);
      await quoted();
      await handle.send.stop();
      await handle.outcome;
      await agent.close();
    };
  },
};

export const clientsSuite: Suite = async (row) => {
  const table = [["server", "all served in, s", "heap, KB each", "resident, KB each", "idle, % of a core", "all kept"]];
  for (const [name, join] of chosen(JOINS, row)) {
    const server = fork(new URL("server-process.mjs", import.meta.url), [name]);
    const [url] = (await once(server, "message")) as [string];
    const usage = async (): Promise<Usage> => (server.send(""), ((await once(server, "message")) as [Usage])[0]);
    const empty = await usage();
    const start = performance.now();
    const leaves = await Promise.all(times(CLIENTS, (index) => join(url, index)));
    const seconds = (performance.now() - start) / 1000;
    const full = await usage();
    await sleep(IDLE);
    const rested = await usage();
    await Promise.all(leaves.map((leave) => leave()));
    server.disconnect();
    const each = (kind: "heap" | "resident"): string => ((rested[kind] - empty[kind]) / CLIENTS / 1000).toFixed(1);
    const idle = (rested.cpuBefore - full.cpuAfter) / 10 / IDLE;
    table.push([
      name,
      seconds.toFixed(1),
      each("heap"),
      each("resident"),
      idle.toFixed(2),
      verdict(rested.open === CLIENTS),
    ]);
  }
  printTable(`${whole(CLIENTS)} clients of one process, which all connect at once`, table);
};
