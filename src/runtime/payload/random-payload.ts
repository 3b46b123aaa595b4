import type { PayloadType } from "../../machine/payload-type.js";
import type { Random } from "../random.js";
import { define } from "./coder.js";
import { PayloadError } from "./payload-error.js";

const WORDS = ["amber", "birch", "cedar", "delta", "ember", "fern", "grove", "heron"];
/** From this depth on, lists are empty and optional fields are left out. */
const SHALLOW = 4;
const BOTTOMLESS = 1000;

/** A small value of the type, fit to be printed in a trace. */
export function randomPayload(type: PayloadType, random: Random): unknown {
  const below = (count: number): number => Math.floor(random() * count);
  const word = (): unknown => WORDS[below(WORDS.length)];

  function draw(part: PayloadType, depth: number): unknown {
    if (depth > BOTTOMLESS) throw new PayloadError("a type that always contains itself has no values");
    if (typeof part === "function") return draw(part(), depth);
    if (part === "string") return word();
    if (part === "bool") return random() < 0.5;
    if (part === "float") return below(10_000) / 100;
    if (part === "int") return below(100);
    if (part === "bytes") return Uint8Array.from({ length: below(5) }, () => below(256));
    if (part === "json") return [null, true, below(100), word(), [below(100)], { note: word() }][below(6)];
    if ("int" in part) {
      const { min = Number.MIN_SAFE_INTEGER, max = Number.MAX_SAFE_INTEGER } = part.int;
      const low = Math.max(min, Math.min(0, max - 99));
      return low + below(Math.min(100, max - low + 1));
    }
    if ("oneOf" in part) return part.oneOf[below(part.oneOf.length)];
    if ("list" in part) return Array.from({ length: depth < SHALLOW ? below(3) : 0 }, () => draw(part.list, depth + 1));
    const value: Record<string, unknown> = {};
    for (const field of part.fields)
      if (!field.optional || (depth < SHALLOW && random() < 0.5))
        define(value, field.name, draw(field.type, depth + 1));
    return value;
  }

  return draw(type, 0);
}
