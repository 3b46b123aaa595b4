// An agent with a store that has given up a peer without one, which was only cut off.
import { expect, test } from "vitest";
import { gate, load, NO_STORE, resuming, serving, SILENCE, World } from "./support.js";

const { Ping, Tell } = await load(`
protocol Ping(A, B) {
  message ping; message pong
  initial state Start { A ping to B -> Pinged }
  state Pinged { B pong to A -> Done }
  final Done
}
protocol Tell(A, B) { message tell; initial state Start { A tell to B -> Told } final Told }`);

test.each([0, 1])("a conversation that waits for it goes on; it has timed out %d more times", async (timeouts) => {
  const world = new World();
  let cut = false;
  world.taps.push(() => !cut);
  await world.add("b", serving(Ping.B(world.handlers({ Pinged: "pong" }))), NO_STORE);
  const a = await world.add("a", undefined, { patience: 10 * SILENCE });
  const ping = () => a.agent.start(Ping.A(world.handlers({ Start: "ping" })), { roles: { B: "b" } });
  await world.settle(ping());
  await world.run(SILENCE);
  cut = true;
  await expect(world.settle(ping())).rejects.toMatchObject({ reason: "silent" });
  await world.run(2 * SILENCE);
  if (timeouts > 0) await expect(world.settle(ping())).rejects.toMatchObject({ reason: "silent" });

  const waiting = ping().catch(String);
  await world.run(3 * SILENCE);
  cut = false;
  expect(await world.settle(waiting)).toMatchObject({ final: "Done" });
});

test.each([0, 2])("a backup that replaces an empty store is found after giving its peer up %d times", async (times) => {
  const world = new World();
  const options = { patience: 4 * SILENCE, retention: 0 };
  const b = await world.add("b", serving(Tell.B(world.handlers())), options);
  const Start = gate("tell");
  let handler = Start;
  const teller = Tell.A(world.handlers({ Start: (prompt) => handler(prompt) }));
  const a = await world.add("a", resuming(teller), options);
  const { Other } = await load("protocol Other(A, B) { message m; initial state S { A m to B -> E } final E }");
  const other = () =>
    world.settle(a.agent.start(Other.A({ S: ({ send }) => send.m() }), { roles: { B: "b" } })).catch(() => {});
  await other();
  a.tell(a.agent.start(teller, { roles: { B: "b" } }));
  await world.run(100);
  const { store } = a;
  const backup = store.snapshot();
  Start.open();
  await world.run(3 * SILENCE);

  a.crash();
  a.options.store = world.newStore();
  await a.start();
  await other();
  await world.run(SILENCE);
  a.crash();
  b.crash();
  (a.options.store = store).restore(backup);
  handler = gate("tell");
  await a.start();
  for (let count = 0; count < times; count++) await other();
  await b.start();
  await world.run(2 * SILENCE);
  await other();
  handler.open();
  await world.run(3 * SILENCE);
  expect(world.keys("b", "on tell")).toHaveLength(1);
});
