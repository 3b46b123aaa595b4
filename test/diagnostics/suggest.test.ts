import { expect, test } from "vitest";
import { suggest } from "../../src/diagnostics/suggest.js";

test.each([
  ["Byuer", ["Seller", "Buyer"], "Buyer"],
  ["buyer", ["Buyers", "Buyer"], "Buyer"],
  ["Consultng", ["Consulted", "Consulting"], "Consulting"],
  ["a", ["B", "A"], "A"],
  ["C", ["A", "B"], undefined],
  ["Broker", ["Buyer", "Seller"], undefined],
])("%s among %j is %s", (word, candidates, expected) => {
  expect(suggest(word, candidates)).toBe(expected);
});
