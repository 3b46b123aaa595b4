// A link over a connection, in virtual time.
import { expect, test } from "vitest";
import { memoryNetwork } from "../../../src/runtime/transports/memory.js";
import { altered, join } from "./harness.js";

test("it acknowledges with no timer, since those of a tab in the background may take a minute", async () => {
  const network = memoryNetwork({ latency: 40 });
  const connections = { nameAt: (address) => address, isOpen: () => true, watch() {} };
  const connected = altered(network, () => ({ connections }));
  const timerless = altered(connected, ({ clock }) => ({
    clock: { now: () => clock.now(), soon: (task) => clock.soon(task), after: () => ({ cancel() {} }) },
  }));
  const [a, b] = [await join(connected, "a"), await join(timerless, "b")];
  for (const label of ["first", "second"]) {
    a.send("b", label);
    // Two round trips, with the handshake. A probe would come only after a second.
    await network.sleep(161);
    expect([b.got.at(-1), a.endpoint.link("b").backlog]).toEqual([label, 0]);
  }
});
