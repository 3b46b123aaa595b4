import { suggest } from "../diagnostics/suggest.js";
import type { Protocol } from "../joint/model.js";
import type { Compilation } from "./compile.js";
import { UsageError } from "./usage-error.js";

export function allStartable({ analysis }: Compilation): Protocol[] {
  return analysis?.joint.own.filter((protocol) => protocol.startable) ?? [];
}

/** The file's protocol of that name, or else its first. */
export function startable(compilation: Compilation, name: string | undefined): Protocol {
  const { path } = compilation.source;
  const protocols = allStartable(compilation);
  const found = protocols.find((protocol) => (name?.normalize("NFC") ?? protocol.name) === protocol.name);
  if (found) return found;
  const names = protocols.map((protocol) => protocol.name);
  if (name === undefined || names.length === 0) throw new UsageError(`${path} has no protocol that can be started`);
  throw new UsageError(
    `${path} has no protocol ${name} that can be started; try ${suggest(name, names) ?? names.join(" or ")}`,
  );
}
