// What the soak has found, each reduced to its least.
import { expect, test } from "vitest";
import { cast, ending, load, never } from "../runtime/agent/support.js";

test("an agent that restarts, and is then reached by a new peer in mid-conversation, does not blame that peer", async () => {
  const { P } = await load(`protocol P(A, B, C) {
    message go message next message done
    initial state Start { A go to {B, C} then B next to {A, C} then C done to {A, B} -> Done }
    final Done
  }`);
  const { network, open, agents } = await cast("a b c");
  const third = P.C({ done: never });
  agents.c.serve(third, { onAbandoned: () => {} });
  const second = ending(agents.b.join(P.B({ next: ({ send }) => network.sleep(200).then(() => send.next()) })));
  const first = ending(agents.a.start(P.A({ Start: ({ send }) => send.go() }), { roles: { B: "b", C: "c" } }));
  await network.sleep(100);
  network.crash("c");
  const restarted = await open("c");
  restarted.serve(third);
  expect(await second).toBe("restarted by c");
  expect(await first).toMatch(/^restarted/);
  await Promise.all([restarted, ...Object.values(agents)].map((agent) => agent.close()));
});

test("a recipient that dies after its link has taken an event, but before it has acknowledged the event, is noticed", async () => {
  const { P } = await load(`protocol P(A, B, C) {
    message tick message stop
    initial state Ticking { A tick to {B, C} -> Ticking; A stop to {B, C} -> Done }
    final Done
  }`);
  const { network, agents } = await cast("a b c");
  agents.b.serve(P.B({}), { onAbandoned: () => {} });
  // Behind an observer that never returns, it comes to withhold its acknowledgements.
  agents.c.serve(P.C({ on: { tick: never } }), { onAbandoned: () => {} });
  const first = ending(agents.a.start(P.A({ Ticking: ({ send }) => send.tick() }), { roles: { B: "b", C: "c" } }));
  await network.sleep(5000);
  network.crash("c");
  expect(await Promise.race([first, network.sleep(120_000)])).toBe("silent by c");
  await Promise.all([agents.a.close(), agents.b.close()]);
});
