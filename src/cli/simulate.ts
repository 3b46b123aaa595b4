import { randomUUID } from "node:crypto";
import { simulate, type SimulateOptions } from "../compiler/simulate.js";
import { UsageError } from "../compiler/usage-error.js";
import { palette, printable } from "../diagnostics/terminal.js";
import { textOf } from "../runtime/abandonment.js";
import { nats } from "../runtime/transports/nats.js";
import { sequenceDiagram, transcript } from "./conversation.js";
import { checkOne } from "./one-file.js";
import { complain, hasColor, print, printJson, stderr, stdout } from "./output.js";
import { report } from "./report.js";

export interface SimulateFlags {
  readonly protocol?: string;
  readonly size?: Record<string, number>;
  readonly seed?: number;
  readonly maxEvents?: number;
  readonly crash?: string;
  readonly transport: "memory" | "udp" | "nats";
  readonly server?: string;
  readonly loss?: number;
  readonly duplicate?: number;
  readonly reorder?: number;
  readonly corrupt?: number;
  readonly format: "pretty" | "json" | "mermaid";
}

export async function simulateCommand(file: string, flags: SimulateFlags): Promise<number> {
  const { format, size, ...options } = flags;
  const transport = transportOf(flags);
  const { result, compilation } = await checkOne(file);
  report(stderr, result);
  if (!result.ok || !compilation) return 1;
  const simulation = await simulate(compilation, { ...options, sizes: size, transport });
  if (format === "json") printJson(simulation);
  else if (format === "mermaid") print(sequenceDiagram(simulation));
  else print(transcript(simulation, palette(hasColor(stdout))));
  const { abandoned, stuck, spared } = simulation;
  if (spared !== undefined) complain(`note: nobody crashed: ${printable(spared)}\n`);
  const cause = abandoned ?? stuck;
  if (cause === undefined) return 0;
  const fate = abandoned === undefined ? "is stuck" : "was abandoned";
  if (format !== "pretty") complain(`error: the conversation ${fate}: ${printable(cause)}\n`);
  return 1;
}

function transportOf({ transport, server }: SimulateFlags): SimulateOptions["transport"] {
  if (transport !== "nats") {
    if (server !== undefined) throw new UsageError("--server needs --transport nats");
    return transport;
  }
  if (server === undefined) throw new UsageError("--transport nats needs --server, such as nats://127.0.0.1:4222");
  // A prefix of its own keeps the run apart from real agents of the same names, and from other runs. Its messages are
  // random, so they need no keys.
  const prefix = `psc-simulate.${randomUUID()}`;
  return {
    async open(name) {
      try {
        return await nats({ servers: server, prefix, insecure: true }).open(name);
      } catch (error) {
        throw new UsageError(textOf(error));
      }
    },
  };
}
