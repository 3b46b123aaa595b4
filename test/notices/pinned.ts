// The corpus whose notices are pinned: specifications, each followed by what the compiler made of it.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { analyse } from "../../src/compiler/analyse.js";
import { inspect } from "../../src/compiler/inspect.js";
import { Machines } from "../../src/projection/machines.js";

export const CORPUS = "test/notices/pinned.txt";
export const [CASE, RESULT] = ["\n=== ", "\n--- pinned\n"];

/** For each protocol that can be started: its fingerprint, its handlers' names and outcomes, and its notices. */
export function resultOf(text: string): string | undefined {
  const compilation = analyse({ path: "pinned.psc", text });
  const projection = compilation.analysis?.projection;
  if (!compilation.ok || !projection) return undefined;
  const machines = new Machines(projection);
  const { protocols } = inspect(compilation);
  const lines = compilation.analysis.joint.own.flatMap((protocol, index) => {
    if (!protocol.startable) return [];
    const played = projection.modules.filter((one) => one.protocol === protocol).flatMap((one) => machines.played(one));
    const names = played.flatMap((module) =>
      Object.values(machines.of(module).views).flatMap(({ moves = [], ending }) =>
        [...moves.map(({ handler }) => handler), ending].flatMap((name) => (name ? `${module.name} ${name}` : [])),
      ),
    );
    const digest = createHash("sha256")
      .update([...new Set(names)].sort().join())
      .digest("hex")
      .slice(0, 8);
    const notices = protocols[index]!.notices.map(({ from, to, line, because }) => `${line}:${from}>${to} ${because}`);
    return [
      `${protocol.name}: fingerprint ${machines.catalogue.protocol(protocol).fingerprint}, names ${digest}`,
      notices.join(", "),
    ];
  });
  return lines.join("\n");
}

export function pinnedCases() {
  const [, ...cases] = readFileSync(CORPUS, "utf8").replaceAll("\r\n", "\n").split(CASE);
  return cases.map((one) => {
    const [source = "", result = ""] = one.split(RESULT);
    const name = source.slice(0, source.indexOf("\n"));
    return { name, text: source.slice(name.length + 1), result: result.trimEnd() };
  });
}
