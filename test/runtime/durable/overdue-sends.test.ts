// A handle's move, where a timed move with a handler competes with it.
import { expect, test } from "vitest";
import { outside } from "../../../src/runtime/index.js";
import { load, MINUTE, serving, starting, World } from "./support.js";

const { Meter, Offer } = await load(`
protocol Meter(Viewer, Sensor, Logger) {
  message watch; message sample(value: int); message stop
  initial state Start { Viewer watch to Sensor -> Running }
  state Running {
    after 10ms: Sensor sample to {Viewer, Logger} -> Running
    Sensor stop to {Viewer, Logger} -> Stopped
  }
  final Stopped
}
protocol Offer(Asker, Desk) {
  message ask; message grant; message lapse(why: string)
  initial state Start { Asker ask to Desk -> Asked }
  state Asked { Desk grant to Asker -> Granted; after 1m: Desk lapse to Asker -> Expired }
  final Granted, Expired
}`);

test.each([2, 20])("a handle can stop a timed loop of 10 ms where a commit takes %d ms", async (takes) => {
  const world = new World();
  const store = world.newStore(() => new Promise((done) => void world.clock.after(takes / 2, done)));
  const role = Meter.Sensor({ Running: outside, sample: ({ send }) => send.sample({ value: 1 }) });
  const sensor = await world.settle(world.add("sensor", serving(role), { store }));
  await world.add("logger", serving(Meter.Logger({})));
  const viewer = Meter.Viewer({ Start: ({ send }) => send.watch() });
  await world.add("viewer", starting(viewer, { Sensor: "sensor", Logger: "logger" }));
  await world.run(500);
  const { conversation: id } = world.events.find(({ type }) => type === "started");
  const handle = await world.settle(sensor.agent.attach(role, id));
  await expect(world.settle(handle.send.stop(), 10_000)).resolves.toBeUndefined();
});

test.each([
  [0, "Expired: ask lapse"],
  [1, "Granted: ask grant"],
])(
  "a handle's move waits for the call of an overdue timer's handler, but not for its %d ms of thought",
  async (takes, told) => {
    const world = new World();
    const lapse = async ({ send }) => {
      if (takes > 0) await new Promise<void>((done) => world.clock.after(takes, done));
      return send.lapse({ why: "" });
    };
    const role = Offer.Desk(world.handlers({ Asked: outside, lapse }));
    const desk = await world.add("desk", serving(role));
    await world.add("asker", starting(Offer.Asker(world.handlers({ Start: "ask" })), { Desk: "desk" }));
    await world.run(5000);
    const [{ id }] = await desk.rows();
    await desk.restart(2 * MINUTE);
    await world.settle(desk.agent.attach(role, id).then(({ send }) => send.grant())).catch(() => {});
    expect(await world.outcomes([desk])).toEqual({ desk: told });
  },
);
