// What the judge of stores excuses must be the plan's doing.
import { expect, test } from "vitest";
import { analyse } from "../../src/compiler/analyse.js";
import { runDurableEpisode } from "./durable/episode.js";
import { judgeDurable } from "./durable/judge.js";
import { durablePlanOf, PATIENCE } from "./durable/plan.js";
import { specOf } from "./library.js";

const text = `protocol Ring(A, B) {
  message set; message ring
  initial state Start { A set to B -> Set }
  state Set { after 1s: A ring to B -> Rung }
  final Rung
}`;

test.each([false, true])(
  "the judge notices a lost timed event; its receiver is absent long after: %s",
  async (absent) => {
    const plan = durablePlanOf(47, specOf(analyse({ path: "ring.psc", text })));
    const calm = { stops: [], outages: [], storeOutages: [], conversations: plan.conversations.slice(0, 1) };
    const world = await runDurableEpisode({ ...plan, ...calm });
    const history = [...world.histories.values()][0]!;
    expect(judgeDurable(world, history)).toMatchObject({ ending: "finished", problems: [] });

    const last = history.traces.findLastIndex(({ trace }) => trace.type === "received");
    const { agent } = history.traces.splice(last, 1)[0]!.trace;
    for (const { result } of history.told.filter((one) => one.agent === agent))
      if (!(result instanceof Error))
        Object.assign(result, { entries: result.entries.filter(({ name }) => name !== "ring") });
    const from = world.clock.now() + 10 * PATIENCE;
    if (absent) world.damage = { kind: "absence", agent, from, until: from + 2 * PATIENCE };
    expect(judgeDurable(world, history).problems.join()).toContain("lost, repeated");
  },
);
