// Regions among real agents: the late event of one that was dropped, and observers that fall behind.
import { expect, test } from "vitest";
import { createAgent } from "../../../src/runtime/index.js";
import { cast, ending, load, never, SILENCE } from "./support.js";

const later =
  (network, move: string) =>
  async ({ send }) => (await network.sleep(60_000), send[move]());
const undoing = { Undoing: ({ send }) => send.undo() };

test.each([
  ["is needed later", "Y undo to X -> Undone }", (network) => [{ Undoing: later(network, "undo") }, {}]],
  [
    "has gone on",
    "Y undo to X -> Second } state Second { X ok to Y -> Undone }",
    (network) => [undoing, { Second: later(network, "ok") }],
  ],
  [
    "is in another keeper's region",
    "Y undo to X -> Second } state Second { interrupt after 1h: Y stop to X -> Undone  X ok to Y -> Undone }",
    (network) => [undoing, { Second: later(network, "ok") }],
  ],
])(
  "a dropped agent's event comes after its keeper has closed, and does no harm to one that %s",
  async (_, rest, code) => {
    const { P } = await load(`protocol P(K, W, Y, X) {
    message go message ask message answer message take message undo message stop message ok
    initial state Start { K go to W -> Open }
    state Open {
      interrupt when failed(W): K take to Y -> Undoing
      W ask to X then X answer to K then K go to Y -> Done
    }
    state Undoing { ${rest}
    final Done, Undone
  }`);
    const { agents, network } = await cast("k y x");
    const [y, x] = code(network);
    agents.x.serve(P.X({ answer: ({ send }) => send.answer(), ...x }));
    // It is slow to find out that it has lost its keeper.
    const w = await createAgent({ name: "w", transport: network, silence: 100 * SILENCE });
    void ending(w.join(P.W({ Open: async ({ send }) => (await network.sleep(40_000), send.ask()) })));
    const outcome = ending(agents.y.join(P.Y(y)));
    const keeper = P.K({ Start: ({ send }) => send.go(), go: ({ send }) => send.go() });
    const kept = ending(agents.k.start(keeper, { roles: { W: "w", Y: "y", X: "x" } }));
    await network.sleep(500);
    network.partition("k", "w");
    expect(await kept).toBe("Undone");
    await agents.k.close();
    expect(await outcome).toBe("Undone");
  },
);

test.each([
  ["K", "M"],
  ["M", "K"],
])("a slow observer holds %s back, though each message enters a region afresh", async (from, to) => {
  const { P } = await load(`protocol P(K, M) {
    message go message tick message done message late
    initial state Start { K go to M -> Open }
    state Open { interrupt after 1h: K late to M -> Done  ${from} tick to ${to} -> Open  ${from} done to ${to} -> Done }
    final Done
  }`);
  const { agents, network } = await cast("k m");
  let [sent, heard] = [0, 0];
  const sender = { Open: ({ send }) => (++sent < 1500 ? send.tick() : never()) };
  const slow = { on: { tick: () => (++heard === 1 ? network.sleep(60_000) : undefined) } };
  void ending(agents.m.join(P.M(from === "M" ? sender : slow)));
  void ending(
    agents.k.start(P.K({ Start: ({ send }) => send.go(), ...(from === "K" ? sender : slow) }), { roles: { M: "m" } }),
  );
  await network.sleep(50_000);
  expect(sent).toBeGreaterThan(1000);
  expect(sent).toBeLessThan(1100);
  await network.sleep(50_000);
  expect(heard).toBe(1499);
});
