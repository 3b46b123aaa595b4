// A role that plays at random, writes each of its events into `data`, and has every call of its code written down.
import type { Machine, Pick } from "../../../src/machine/machine.js";
import { assemble, moveHandlers } from "../../../src/runtime/host/assemble.js";
import { outside } from "../../../src/runtime/host/handles/outside.js";
import { PromptContext } from "../../../src/runtime/host/prompt.js";
import { codeOf, type Role, type Shape } from "../../../src/runtime/host/role.js";
import { randomRole } from "../../../src/runtime/testing/random-player.js";
import { madeFor } from "../payloads.js";
import { atRandomMoment } from "../regions/timing.js";
import type { Call, Entry } from "./history.js";
import type { Life } from "./life.js";
import type { World } from "./world.js";

/** Past this an observer aborts, as random choices and timers can stay in a loop for long. */
const MAX_EVENTS = 60;

/** All calls of a conversation share `entries`, so a store must keep their scopes as one graph. */
export interface Data {
  readonly id: string;
  readonly entries: Entry[];
  readonly outer: Data | undefined;
}

export type Player = Role<Shape & { joins: true }, unknown, Data | undefined>;

export interface PlayerOptions {
  readonly isOutside: (handler: string) => boolean;
  /** The role's first code in a conversation has been called. */
  readonly onInit: (id: string) => void;
}

const never = () => new Promise<never>(() => {});

export function playerOf(world: World, life: Life, machines: readonly Machine[], options: PlayerOptions): Player {
  const { random, plan } = world;
  const { agent } = life;
  const hasStore = plan.stored.includes(agent);
  const thrown = new Set<string>();
  let asked = "";
  const hesitate = (contested: boolean) => world.hesitate(asked, contested);
  const recruit = (pick: Pick, prompt: PromptContext) => {
    const history = world.historyOf(prompt.conversation.id);
    // An opener's first handler is called before its start is reported.
    if (!history.planned) return life.sleep(1).then(() => recruit(pick, prompt));
    const agents = history.recruits.draw(
      history.planned,
      pick,
      prompt,
      random,
      plan.retention > 0 && plan.longWaits === 0 && !history.planned.spec.protocol.regions,
    );
    if (agents) return agents;
    history.cut = true;
    prompt.conversation.abort("long enough");
    return never();
  };
  const code = codeOf(randomRole(machines, { random, clock: life.ownClock, payload: madeFor, recruit, hesitate }));

  function note({ conversation, idempotencyKey: key }, what: string, place: string | undefined): Call {
    const history = world.historyOf(conversation.id);
    const call = { agent, life: life.number, key, what, place, threw: false };
    history.ran.add(agent);
    history.calls.push(call);
    world.note(agent, "call", { key, what });
    return call;
  }

  function mayThrow(call: Call): void {
    if (thrown.has(call.key) || random() >= plan.throws) return;
    thrown.add(call.key);
    call.threw = true;
    world.count("throws");
    throw new Error("once");
  }

  function write(context, entry: Omit<Entry, "key">): Promise<void> | void {
    if (!life.alive) return never();
    const { entries } = context.data as Data;
    const { idempotencyKey: key, conversation } = context;
    const place = `entry ${entries.filter(({ kind }) => kind !== "begun").length}`;
    const call = note(context, `${entry.kind} ${entry.name} as ${place}`, place);
    const history = world.historyOf(conversation.id);
    if (history.events >= MAX_EVENTS) {
      history.cut = true;
      conversation.abort("long enough");
    }
    // Only a store undoes what a call has written before it throws.
    if (!hasStore) mayThrow(call);
    const finish = (): void => {
      if (!life.pass("observer")) return;
      entries.push({ ...entry, key });
      if (hasStore) mayThrow(call);
    };
    if (random() >= plan.slow) return finish();
    entries.push({ kind: "begun", key });
    life.pass("observer");
    // After an abort, the agent waits only a second for each call.
    const longest = history.cut ? 300 : 2000;
    return (random() < 0.3 ? Promise.resolve() : life.sleep(longest * random() ** 4)).then(finish);
  }

  const observers = (kind: Entry["kind"]) => {
    const observer = (name: string) => (context) =>
      write(context, { kind, name, from: context.from, payload: context.payload });
    return new Proxy({}, { get: (_, name: string) => observer(name) });
  };

  const handler = (machine: Machine, key: string) => (prompt) => {
    if (!life.alive) return never();
    const { id } = prompt.conversation;
    const { shown, traces, planned } = world.historyOf(id);
    // A choice can outlive an event. It is then repeated with the same moves, but by the new view's handler.
    const choice = `the choice of ${Object.keys(prompt.send).toSorted().join()}`;
    // A hub asks one handler for many dialogues at once.
    const moment = `${prompt.data.entries.length}, ${traces.filter(({ trace }) => trace.agent === agent).length}`;
    // The handlers of regions are asked beside those of the states and calls inside, which can have the same keys.
    const { view } = PromptContext.promptOf(prompt);
    const place = `${view.machine.name} ${view.region?.number} ${key} at ${moment}`;
    const call = note(prompt, choice, planned?.spec.concurrent === false ? place : undefined);
    if (prompt.event) shown.add(prompt.event.message);
    if (!life.pass("handler")) return never();
    mayThrow(call);
    const answer = () => ((asked = id), code.of(machine).callback(key)!(prompt));
    return atRandomMoment(prompt, answer, plan, life.ownClock, random);
  };

  function init(outer: Data | undefined, context): Data | Promise<Data> {
    if (!life.alive) return never();
    const { id } = context.conversation;
    mayThrow(note(context, "init", undefined));
    if (!outer) options.onInit(id);
    const data = { id, entries: outer?.entries ?? [], outer };
    return random() < plan.slow ? life.sleep(100 * random()).then(() => data) : data;
  }

  function end(context): Promise<void> | void {
    const { id, entries } = context.data as Data;
    if (life.alive) world.historyOf(id).atEnd.set(agent, [...entries]);
    return write(context, { kind: "end", name: "of a call" });
  }

  return assemble(machines, (machine) => ({
    ...moveHandlers(machine, (key) => (options.isOutside(key) ? outside : handler(machine, key))),
    init,
    end,
    on: observers("on"),
    sent: observers("sent"),
    decided: observers("decided"),
  })) as Player;
}
