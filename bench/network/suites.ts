// The runtime against TCP, bare UDP, KCP and NATS, on loopback.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { printTable, verdict, type Suite } from "../support.js";
import type { Name } from "./contenders.js";
import { footprint } from "./footprint.js";
import { keysFor } from "./ours.js";
import { race, type Entry } from "./race.js";

const whole = (value = 0): string => Math.round(value).toLocaleString("en");
const against = (ratio = 0, target: number): string => `${target} ${verdict(ratio >= target)}`;
const entry = (name: Name, members: number, shared = "", loss = 0): Entry => ({ name, members, shared, loss });

async function withBroker(use: (address: string) => Promise<void>): Promise<void> {
  const server = spawn("nats-server", ["-a", "127.0.0.1", "-p", "-1"], { stdio: ["ignore", "ignore", "pipe"] });
  await once(server, "spawn").catch((cause: unknown) => {
    throw new Error("this benchmark needs nats-server on the PATH", { cause });
  });
  try {
    for await (const line of createInterface(server.stderr)) {
      const address = /client connections on (\S+)/.exec(line)?.[1];
      if (address) return await use(address);
    }
    throw new Error("nats-server did not start");
  } finally {
    server.kill();
  }
}

function rounds(title: string, lanes: number, target: number): Suite {
  // Bare UDP overflows the receiver's buffer with many questions at once, and cannot recover.
  const bare: Name[] = lanes === 1 ? ["bareUdp"] : [];
  return () =>
    withBroker(async (broker) => {
      const rows = [
        [
          "members",
          "TCP rounds/s",
          ...bare.map(() => "bare UDP"),
          "node-kcp",
          "NATS",
          "psc encrypted",
          "psc",
          "target",
        ],
      ];
      for (const members of [1, 3, 16]) {
        const rivals = (["tcp", ...bare, "kcp", "nats"] as const).map((name) => entry(name, members, broker));
        const [tcp, ...rest] = await race(
          [...rivals, entry("ours", members, keysFor(members)), entry("ours", members)],
          lanes,
        );
        const ratios = rest.map(({ ratio }) => ratio.toFixed(2));
        rows.push([String(members), whole(tcp?.rate), ...ratios, against(rest.at(-1)?.ratio, target)]);
      }
      printTable(`${title}, as a ratio to TCP with noDelay`, rows);
    });
}

async function loss(): Promise<void> {
  const entries = [entry("kcp", 3, "", 0.1), entry("ours", 3, keysFor(3), 0.1), entry("ours", 3, "", 0.1)];
  const [kcp, ...rest] = await race(entries, 1, 1000);
  printTable("One round at a time, 3 members, 10% loss each way, as a ratio to node-kcp in fast mode", [
    ["node-kcp rounds/s", "psc encrypted", "psc", "target"],
    [whole(kcp?.rate), ...rest.map(({ ratio }) => ratio.toFixed(1)), against(rest.at(-1)?.ratio, 5)],
  ]);
}

async function stream(): Promise<void> {
  const rows = [["chunks", "bare UDP MB/s", "psc encrypted", "psc", "target"]];
  for (const [name, size] of [
    ["large", "64 KiB"],
    ["small", "1200 bytes"],
  ] as const) {
    const [bare, ...rest] = await race([entry("bareBulk", 1), entry(name, 1, keysFor(1)), entry(name, 1)], 1);
    rows.push([
      size,
      whole(bare?.rate),
      ...rest.map(({ ratio }) => ratio.toFixed(2)),
      against(rest.at(-1)?.ratio, 0.5),
    ]);
  }
  printTable("A stream to one receiver, as a ratio to bare UDP at 1200 bytes", rows);
}

async function memory(): Promise<void> {
  const [plain, encrypted] = [await footprint(10_000, ""), await footprint(10_000, keysFor(1))];
  printTable("10,000 open conversations, in bytes for each at both agents together", [
    ["psc encrypted", "psc", "target"],
    [whole(encrypted), whole(plain), `under 10,000 ${verdict(plain < 10_000)}`],
  ]);
}

export const networkSuites: Record<string, Suite> = {
  round: rounds("One round at a time", 1, 0.7),
  many: rounds("256 conversations at once", 256, 2.5),
  loss,
  stream,
  memory,
};
