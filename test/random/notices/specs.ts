import { analyse } from "../../../src/compiler/analyse.js";
import { randomSpec } from "../../reference/random-spec.js";

const plain = {};
const [calls, groups] = [{ calls: true }, { groups: true }];
const both = { ...calls, ...groups };

const kinds = [
  ...[plain, calls, groups, plain, both].map((features) => ({ ...features, businesslike: true })),
  { freeForm: true },
  undefined,
];

/** Most are written as people do. The rest come from the other generators, which nest more and slip in more ways. */
export function noticesSpec(seed: number): string {
  const features = kinds[seed % kinds.length] ?? [plain, calls, groups, both][seed % 4];
  return randomSpec(seed, { ...features, notices: true, endless: seed % 3 === 0 });
}

/** A few slips with regions leave a text that has no chart to complete. */
export function regionsWithNoticesSpec(seed: number): string {
  const text = randomSpec(seed, { regions: true, notices: true });
  return analyse({ path: "spec.psc", text: asWritten(text) }).analysis ? text : regionsWithNoticesSpec(seed + 100_000);
}

/** The same text at the same offsets, but for `with notices`. */
export const asWritten = (text: string) => text.replaceAll("with notices", (words) => " ".repeat(words.length));
