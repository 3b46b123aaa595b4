import { simulate } from "../compiler/simulate.js";
import { palette, printable } from "../diagnostics/terminal.js";
import { sequenceDiagram, transcript } from "./conversation.js";
import { checkOne } from "./one-file.js";
import { complain, hasColor, print, printJson, stderr, stdout } from "./output.js";
import { report } from "./report.js";

export interface SimulateFlags {
  readonly protocol?: string;
  readonly size?: Record<string, number>;
  readonly seed?: number;
  readonly maxEvents?: number;
  readonly transport: "memory" | "udp";
  readonly loss?: number;
  readonly duplicate?: number;
  readonly reorder?: number;
  readonly corrupt?: number;
  readonly format: "pretty" | "json" | "mermaid";
}

export async function simulateCommand(file: string, { format, size, ...options }: SimulateFlags): Promise<number> {
  const { result, compilation } = checkOne(file);
  report(stderr, result);
  if (!result.ok || !compilation) return 1;
  const simulation = await simulate(compilation, { ...options, sizes: size });
  if (format === "json") printJson(simulation);
  else if (format === "mermaid") print(sequenceDiagram(simulation));
  else print(transcript(simulation, palette(hasColor(stdout))));
  if (simulation.abandoned === undefined) return 0;
  if (format !== "pretty") complain(`error: the conversation was abandoned: ${printable(simulation.abandoned)}\n`);
  return 1;
}
