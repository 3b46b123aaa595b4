// The rules about sight, in protocols with regions.
import { expect, test } from "vitest";
import { analyse } from "../../src/compiler/analyse.js";
import { faulty, sound, withMessages } from "./region-specs.js";

test.each(Object.entries(sound))("%s passes", (_, text) => {
  expect(errorsOf(text)).toEqual([]);
});

test.each(Object.entries(faulty))("%s", (_, [code, words, text]) => {
  const errors = errorsOf(text);
  expect([...new Set(errors.map((error) => error.code))]).toEqual([code]);
  expect(errors.map(({ message }) => message).join("\n")).toContain(words);
});

function errorsOf(text: string) {
  return analyse({ path: "test.psc", text: withMessages(text) }).diagnostics.filter(({ code }) => code !== "unused");
}
