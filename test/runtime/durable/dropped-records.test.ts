// An agent with a store that has given up a peer without one, which was only cut off.
import { expect, test } from "vitest";
import { load, NO_STORE, serving, SILENCE, World } from "./support.js";

const { Ping } = await load(`
protocol Ping(A, B) {
  message ping; message pong
  initial state Start { A ping to B -> Pinged }
  state Pinged { B pong to A -> Done }
  final Done
}`);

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

test("of peers without a store whose links have ended as idle, only the latest 1,000 are kept", async () => {
  const world = new World();
  const b = await world.add("b", serving(Ping.B(world.handlers({ Pinged: "pong" }))));
  const ping = ({ agent }) =>
    world.settle(agent.start(Ping.A(world.handlers({ Start: "ping" })), { roles: { B: "b" } }));
  const first = await world.add("first", undefined, NO_STORE);
  await ping(first);
  await world.run(6 * SILENCE);
  for (let count = 0; count < 1005; count++) await ping(await world.add(`a${count}`, undefined, NO_STORE));
  await world.run(6 * SILENCE);
  const { all } = (b.agent as any).storage.peers;
  expect([all.size, all.has("first")]).toEqual([1000, false]);
  expect(await ping(first)).toMatchObject({ final: "Done" });
});
