// The specifications that the soak draws from.
import { readdirSync, readFileSync } from "node:fs";
import { analyse, type Compilation } from "../../src/compiler/analyse.js";
import { projectionOf } from "../../src/compiler/projection.js";
import type { Machine, Protocol } from "../../src/machine/machine.js";
import { Machines } from "../../src/projection/machines.js";
import type { File } from "../../src/syntax/tree.js";
import { completionOf } from "../random/completion.js";
import { noticesSpec } from "../random/notices/specs.js";
import type { Completion } from "../reference/notices.js";
import { parsed } from "../reference/parsed.js";
import { randomSpec } from "../reference/random-spec.js";
import { withRandomPayloads } from "../reference/random/types.js";

export interface Spec {
  readonly name: string;
  readonly file: File;
  readonly protocol: Protocol;
  /** Undefined unless the file asks for notices. */
  readonly completion: Completion | undefined;
  /** For each role, its machine and then those of all that it can come to play. */
  readonly roles: readonly (readonly Machine[])[];
  /** A hub takes the messages of concurrent dialogues as they come, so only each sender's have an order. */
  readonly concurrent: boolean;
}

const RANDOM_SPECS = 1000;
const loaded = new Map<string, Spec | undefined>();

function load(name: string, read: () => string): Spec | undefined {
  if (!loaded.has(name)) loaded.set(name, specOf(analyse({ path: name, text: read() })));
  return loaded.get(name);
}

/** Undefined unless it passes. */
export function specOf(compilation: Compilation): Spec | undefined {
  const { path: name, text } = compilation.source;
  const started = compilation.analysis?.joint.own.find(({ startable }) => startable);
  if (!compilation.ok || !started) return undefined;
  const projection = projectionOf(compilation);
  const machines = new Machines(projection);
  const roles = projection.modules
    .filter((module) => module.protocol === started)
    .map((module) => machines.played(module).map((played) => machines.of(played)));
  const concurrent = /\beach\b|\)\s+and\s/.test(text);
  const file = parsed(text);
  const completion = file.protocols.some(({ notices }) => notices)
    ? completionOf(compilation.analysis!.joint)
    : undefined;
  return { name, file, completion, protocol: roles[0]![0]!.protocol, roles, concurrent };
}

const real = readdirSync("specs")
  .filter((name) => name.endsWith(".psc"))
  .toSorted();

export function realSpec(below: (count: number) => number): Spec {
  const path = `specs/${real[below(real.length)]}`;
  const spec = load(path, () => readFileSync(path, "utf8"));
  if (!spec) throw new Error(`${path} does not pass`);
  return spec;
}

/** One that passes and has a final. Half are of the free form, whose messages say for whom they were made. */
export function passingRandomSpec(below: (count: number) => number): Spec {
  for (;;) {
    const seed = below(RANDOM_SPECS);
    const features = { calls: seed % 2 === 1, groups: seed % 4 >= 2, freeForm: seed % 8 >= 4 };
    const spec = load(`random ${seed}`, () => withRandomPayloads(randomSpec(seed, features), seed));
    if (spec?.file.protocols[0]?.finals.length) return spec;
  }
}

/** One that passes, has a final, and names a late role. A third say `with notices`. */
export function specWithLateRoles(below: (count: number) => number): Spec {
  for (;;) {
    const seed = below(RANDOM_SPECS);
    const spec = load(`late ${seed}`, () => randomSpec(seed, { freeForm: true, late: true, notices: seed % 3 === 0 }));
    if (spec?.file.source.text.includes(" new ")) return spec;
  }
}

const CASES = "test/conformance/interrupts";
const written = readdirSync(CASES)
  .filter((name) => name.startsWith("ok--"))
  .toSorted();

/** A quarter are written ones. Of the random ones, which pass and have a final, a quarter say `with notices`. */
export function specWithRegions(below: (count: number) => number): Spec {
  const path = below(4) === 0 ? `${CASES}/${written[below(written.length)]}` : undefined;
  if (path) return load(path, () => readFileSync(path, "utf8"))!;
  for (;;) {
    const seed = below(1.5 * RANDOM_SPECS);
    const spec = load(`regions ${seed}`, () => randomSpec(seed, { regions: true, notices: seed % 4 === 0 }));
    if (spec?.protocol.regions && spec.file.protocols[0]?.finals.length) return spec;
  }
}

/** One that passes only because of its notices, and has a final. */
export function specWithNotices(below: (count: number) => number): Spec {
  for (;;) {
    const seed = below(RANDOM_SPECS);
    const spec = load(`notices ${seed}`, () => noticesSpec(seed));
    if (spec?.file.protocols[0]?.finals.length && spec.completion?.some(({ ways }) => Object.keys(ways).length > 0))
      return spec;
  }
}
