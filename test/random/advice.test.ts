// Every fix that is offered for a random faulty specification, judged by the reference.
import { expect, test } from "vitest";
import { compile } from "../../src/compiler/compile.js";
import { levels } from "../../src/diagnostics/diagnostic.js";
import { fixed } from "../joint/support.js";
import { chartsOf } from "../reference/chart.js";
import { setsOf, setText } from "../reference/notation.js";
import { parsed } from "../reference/parsed.js";
import { completionOf } from "./completion.js";
import { search } from "./search.js";
import { randomSpecs } from "./specs.js";

const errorsOf = ({ diagnostics }) => diagnostics.filter(({ code }) => levels[code] === "error");

/** Each send of a message with fields. Taking agents away from its recipients leaves it the same. */
function payloadsOf(text: string): string[] {
  const file = parsed(text);
  const laden = new Set(file.messages.filter(({ fields }) => fields.length > 0).map(({ name }) => name.text));
  const whole = (set) => (set.kind === "difference" ? whole(set.left) : setText(set));
  const steps = [...chartsOf(file).values()].flatMap(({ places }) =>
    places.flatMap((p) => ("steps" in p ? p.steps : [])),
  );
  return steps
    .flatMap(({ event }) => event.acts)
    .flatMap((act) =>
      act.kind === "send" && laden.has(act.message.text) ? `${act.message.text} ${setsOf(act).map(whole).join()}` : [],
    );
}

test.each([
  ["plain", 100],
  ["calls and groups", 40],
  ["free form", 70],
])("with %s, a fix mends its finding, keeps the properties and gives nobody a new payload", (mode, count) => {
  const mended = new Set<string>();
  for (const { text, compilation } of randomSpecs(mode, count)) {
    const errors = errorsOf(compilation);
    for (const { runs = [] } of errors)
      if (runs.length === 2) expect(runs[0].steps, `one run is shown twice\n${text}`).not.toEqual(runs[1].steps);
    for (const error of errors.filter(({ fix }) => fix)) {
      const after = fixed(error);
      const context = `${error.fix.title}\n${text}`;
      const mendedFile = compile({ path: "fixed", text: after });
      const left = errorsOf(mendedFile).map(({ code }) => code);
      const others = errors.filter((other) => other !== error).map(({ code }) => code);
      expect(left.length, context).toBeLessThanOrEqual(others.length);
      expect(others, context).toEqual(expect.arrayContaining(left));
      // Those who answered in time are some of the group that they stand in for.
      if (error.code === "dropped-recipient") expect(error.fix.text, context).toMatch(/^\{?(Yes|No)(, (Yes|No))?\}?$/);
      else expect(payloadsOf(after), context).toEqual(payloadsOf(text));
      if (left.length > 0) continue;
      const completion = after.includes("with notices") ? completionOf(mendedFile.analysis.joint) : undefined;
      expect(search(parsed(after), 100, completion).faults, context).toEqual([]);
      mended.add(error.code);
    }
  }
  expect(mended.size).toBeGreaterThan(2);
});
