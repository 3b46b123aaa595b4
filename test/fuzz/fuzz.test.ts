import { expect, test } from "vitest";
import { targets } from "./targets.js";

test.each([
  ["psc", 500],
  ["ispl", 500],
  ["fmt", 500],
  ["payload", 5000],
])("%s survives a short fuzz, in which some inputs are accepted and some refused", (name, count) => {
  const results = Array.from({ length: count }, (_, seed) => targets[name]!(seed));
  for (const value of [true, false])
    expect(results.filter((result) => result === value).length).toBeGreaterThan(count / 50);
});
