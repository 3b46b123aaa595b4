// Protocols as a business states them: none has a message that is only there to keep an agent informed.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { compile, format, inspect, simulate } from "../../../src/index.js";

test.each([
  ["specs/order-fulfilment.psc", 2],
  ["specs/travel-booking.psc", 5],
  ["specs/card-payment.psc", 3],
  ["test/notices/business/loan-broker.psc", 4],
  ["test/notices/business/ride.psc", 7],
])("%s passes only with its %i notices, and runs to its end", async (path, count) => {
  const text = readFileSync(path, "utf8");
  expect(format({ path, text }).text).toBe(text);
  expect(compile({ path, text: text.replace(") with notices {", ") {") }).ok).toBe(false);

  const compilation = compile({ path, text });
  expect(compilation.findings).toEqual([]);
  expect(inspect(compilation).protocols[0]!.notices).toHaveLength(count);
  let sent = 0;
  for (let seed = 1; seed <= 6; seed++) {
    const { final, abandoned, stuck, notices } = await simulate(compilation, { seed, loss: 0.1 });
    expect({ final, fault: abandoned ?? stuck }).toEqual({ final: expect.any(String), fault: undefined });
    sent += notices;
  }
  expect(sent).toBeGreaterThan(0);
});
