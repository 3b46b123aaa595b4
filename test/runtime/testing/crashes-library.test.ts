// Every role of the library, with random choices, has each of its messages in its data once, wherever it crashes.
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { assemble, moveHandlers } from "../../../src/runtime/host/assemble.js";
import { machinesOf } from "../../../src/runtime/host/role.js";
import { DROPPED } from "../../../src/machine/ending.js";
import { outside } from "../../../src/runtime/index.js";
import { testRole } from "../../../src/runtime/testing/index.js";
import { scale } from "../../scale.js";

const modules = await Promise.all(
  readdirSync("generated").map((file) => import(`../../../generated/${file.slice(0, -3)}.ts`)),
);
const cases = modules
  .flatMap((module) => Object.values<any>(module))
  .flatMap((protocol) => Object.values<any>(protocol).map((factory) => ({ protocol, machines: machinesOf(factory)! })))
  .filter(({ machines }) => machines?.[0].protocol.fingerprint !== undefined)
  .map((one) => ({ ...one, name: `${one.machines[0].protocol.name}.${one.machines[0].role}` }));

const logging = (kind: string) =>
  new Proxy(
    {},
    {
      get:
        (_, message: string) =>
        ({ data }) =>
          void data[kind].push(message),
    },
  );
function crash({ protocol, machines }, options) {
  const role = assemble(machines, (machine) => ({
    ...moveHandlers(machine, () => outside),
    ...(machine === machines[0] && { init: () => ({ on: [], sent: [] }) }),
    on: logging("on"),
    sent: logging("sent"),
  }));
  const check = ({ self, outcome, events, cut, failed }) => {
    // An event that leaves a region can go to a stand-in whose failure has not been found, and there is then no outcome.
    if (cut || outcome?.final === DROPPED || (failed && !outcome)) return;
    const messages = (has) =>
      events
        .flatMap(({ from, sends }) => sends.filter(({ to }) => has(from, to)))
        .map(({ message }) => message)
        .sort();
    const { on = [], sent = [] } = outcome?.data ?? {};
    expect(on.sort()).toEqual(messages((_, to) => to.includes(self)));
    expect(sent.sort()).toEqual(messages((from) => from === self));
  };
  return testRole(protocol, role as any, { maxEvents: 20, check, ...options });
}

test.each(cases)("$name", (one) => crash(one, { crashes: true, runs: scale }));

test.each([
  ["Fulfilment.Customer", 4, 27],
  ["TwoBuyer.Bob", 4, 4],
  ["Voting.Chair", 21, 6],
])("%s is waited for by a peer that first sends to it while it is down", async (role, seed, step) => {
  const [run] = await crash(
    cases.find(({ name }) => name === role)!,
    { seed, crashes: step },
  );
  expect(run?.crashes[0]?.downtime).toBeGreaterThan(30_000);
});
