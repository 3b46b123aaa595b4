import { analyse } from "../../src/compiler/analyse.js";
import { compile } from "../../src/compiler/compile.js";
import { parsed } from "../reference/parsed.js";
import { randomSpec } from "../reference/random-spec.js";
import { scale } from "../scale.js";

export const modes = {
  plain: {},
  calls: { calls: true },
  groups: { groups: true },
  "calls and groups": { calls: true, groups: true },
  "free form": { freeForm: true },
  "late roles": { freeForm: true, late: true },
  "late roles with notices": { freeForm: true, late: true, notices: true },
  regions: { regions: true },
};

/** Other tests draw from `modes` by index, so a mode more would change their seeds. */
export const allModes = { ...modes, "regions with handovers": { regions: true, handovers: true } };

export function randomSpecOf(mode: string, seed: number, check = compile) {
  const text = randomSpec(seed, allModes[mode]);
  return { seed, text, file: parsed(text), compilation: check({ path: `${mode} ${seed}`, text }) };
}

/** The first from that seed on that passes the checker. */
export function passingSpecFrom(mode: string, from: number) {
  for (let seed = from; ; seed++) {
    const spec = randomSpecOf(mode, seed, analyse);
    if (spec.compilation.ok) return spec;
  }
}

/** `check` can be `analyse`, which is quicker where repairs and properties do not matter. */
export function* randomSpecs(mode: string, count: number, check = compile) {
  for (let seed = 0; seed < count * scale; seed++) yield randomSpecOf(mode, seed, check);
}
