// Random interleavings of random specifications with regions, each with one fault or none.
import { passingSpecFrom } from "../../../random/specs.js";
import { checked } from "../bare-agent.js";
import type { Case } from "./judge.js";

/** The first from that seed on that passes the checker. */
export function randomCase(from: number): Case & { seed: number } {
  const { seed, text } = passingSpecFrom("regions", from);
  return { seed, ...smallCase(text, seed) };
}

/** Any agent can die or abort, and the seed says which links can end. */
export function smallCase(text: string, seed: number): Case {
  const { protocol, roles: machines } = checked(text);
  const opener = machines.find(([own]) => own!.entry && !protocol.roles.find(({ name }) => name === own!.role)!.late);
  const roles = protocol.roles.toSorted(
    (a, b) => Number(b.name === opener?.[0]!.role) - Number(a.name === opener?.[0]!.role),
  );
  const cast = Object.fromEntries(
    roles.map(({ name, least, late }) => {
      const length = late ? 3 * Math.max(least ?? 1, 1) : least === undefined ? 1 : Math.max(least, 1 + (seed % 2));
      return [name, Array.from({ length }, (_, index) => `${name}_${index}`)];
    }),
  );
  const all = Object.values(cast).flat();
  const faults = all.flatMap((one, index) => [
    { kind: "crash" as const, agents: [one] },
    { kind: "abort" as const, agents: [one] },
    { kind: "cut" as const, agents: [one, all[(index + 1 + (seed % (all.length - 1))) % all.length]!] },
  ]);
  return { text, cast, faults };
}
