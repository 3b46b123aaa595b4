// The passing conformance cases, each with a small cast and a limit on its loops.
import { readFileSync } from "node:fs";
import type { Case } from "./judge.js";

const order = { Customer: ["c"], Shop: ["s"], Warehouse: ["w"], Courier: ["d"], Bank: ["b"] };

const settings: Record<string, Omit<Case, "text">> = {
  "chain-behind-the-keeper": { cast: { K: ["k"], A: ["a"], B: ["b"], C: ["c"] } },
  "retry-with-another-worker": { cast: { Client: ["c"], Orchestrator: ["o"], Workers: ["v", "w"] } },
  "release-only-if-reserved": { cast: { Guest: ["g"], Desk: ["d"], Hotel: ["h"], Bank: ["b"] } },
  "target-inside-the-region": { cast: { Client: ["c"], Cache: ["k"], Origin: ["o"] }, limits: { retrying: 1 } },
  "browser-tab-closes": { cast: { Tab: ["t"], Server: ["s"], Model: ["m"], Store: ["d"] }, limits: { token: 1 } },
  "fan-out-is-cancelled": { cast: { Client: ["c"], Orchestrator: ["o"], Workers: ["w"] }, limits: { progress: 1 } },
  "order-cancelled-or-late": { cast: order, limits: { picked: 1 } },
  "warehouse-dies": { cast: order },
};

/** In each, any one agent can die. */
export const cases = Object.entries(settings).map(([name, setting]): [string, Case] => {
  const text = readFileSync(`test/conformance/interrupts/ok--${name}.psc`, "utf8");
  const faults = Object.values(setting.cast).flatMap((names) =>
    names.map((one) => ({ kind: "crash" as const, agents: [one] })),
  );
  return [name, { ...setting, text, faults }];
});
