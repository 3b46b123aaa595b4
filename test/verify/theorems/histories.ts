// Every run of some real agents on a network that may lose any datagram and deliver the rest in any order.
// An agent is a function of its inputs, so its local state is their list, and it is run again for each new list.
// As in the theorems, it sees its own acts and the packages that its links hand up, and not the datagrams under them.
import type { State } from "../../../src/runtime/core/state.js";
import { openAgent } from "../../../src/runtime/agent/live-agent.js";
import { Kind } from "../../../src/runtime/link/datagram.js";
import { seeded } from "../../../src/runtime/random.js";

export interface Scenario {
  readonly agents: readonly string[];
  /** How often each agent's next timer may fire, which makes it repeat what it fears lost. */
  readonly timeouts: readonly number[];
  /** Spoils a conversation after each step, to show that a fault is noticed. */
  readonly afterStep?: (state: State) => State;
  /** Sets an agent up, and gives the steps that its program can take by itself, in order. */
  program(agent: any, notes: Notes): ((bit: number) => unknown)[];
}

/** By message, the `knowledge` that the runtime has given this agent. */
export type Notes = Map<number, { readonly depth: number }>;

type Input = { datagram: Uint8Array; from: string } | { act: number; bit: number } | "timeout";

export interface Local {
  readonly id: number;
  readonly inputs: readonly Input[];
  readonly sent: readonly { readonly key: string; readonly to: string; readonly datagram: Uint8Array }[];
  readonly depths: ReadonlyMap<number, number>;
  /** What it saw of its last input. */
  readonly saw: string;
  readonly acts: number;
  readonly hasTimer: boolean;
}

export interface World {
  readonly locals: readonly Local[];
  /** The content of the first message, once it is chosen. */
  readonly bit: number | undefined;
  readonly steps: { to: World; seer: number | undefined; sight: string; task: string }[];
}

const settled = () => new Promise((resolve) => setImmediate(resolve));

async function replay(scenario: Scenario, name: string, inputs: readonly Input[], id: number): Promise<Local> {
  const sent: Local["sent"][number][] = [];
  const timers = new Set<{ at: number; task: () => void }>();
  const soon: (() => void)[] = [];
  const random = seeded(scenario.agents.indexOf(name) + 1);
  let [now, receive] = [0, (_datagram: Uint8Array, _from: string) => {}];
  const after = (delay: number, task: () => void, routine = false) => {
    const timer = { at: now + delay, task };
    if (!routine) timers.add(timer);
    return { cancel: () => void timers.delete(timer) };
  };
  const socket = {
    address: name,
    clock: { now: () => now, soon: (task) => void soon.push(task), after },
    random: (bytes: Uint8Array) => bytes.forEach((_, at) => (bytes[at] = random() * 256)),
    resolve: (peer: string) => peer,
    send: (bytes: Uint8Array, to: string) =>
      void sent.push({ key: `${name} ${Buffer.from(bytes).toString("hex")}`, to, datagram: bytes.slice() }),
    listen: (listener) => void (receive = listener),
    close: async () => {},
  };
  const notes: Notes = new Map();
  const agent: any = openAgent(socket, { name }, { afterStep: scenario.afterStep });
  const acts = scenario.program(agent, notes);
  const { listener } = agent.endpoint.board;
  const handUp = listener.receive;
  let saw = "";
  listener.receive = (link, reader) => {
    saw += `${link.peer} ${reader.source.subarray(reader.at, reader.end).join()};`;
    handUp(link, reader);
  };
  for (const input of inputs) {
    saw = input !== "timeout" && "act" in input ? `act ${input.bit}` : "";
    if (input === "timeout") {
      const timer = [...timers].reduce((a, b) => (b.at < a.at ? b : a));
      timers.delete(timer);
      now = timer.at;
      timer.task();
    } else if ("act" in input) acts[input.act]!(input.bit);
    else receive(input.datagram.slice(), input.from);
    for (await settled(); soon.length > 0; await settled()) for (const task of soon.splice(0)) task();
  }
  const depths = new Map([...notes].map(([message, { depth }]) => [message, depth]));
  return { id, inputs, sent, depths, saw, acts: acts.length, hasTimer: timers.size > 0 };
}

export async function allRuns(scenario: Scenario): Promise<World[]> {
  const { agents } = scenario;
  const locals = new Map<string, Local>();
  const localAfter = async (agent: number, before: Local | undefined, sight: string, input?: Input) => {
    const key = `${agent} ${before?.id} ${sight}`;
    const inputs = before && input ? [...before.inputs, input] : [];
    if (!locals.has(key)) locals.set(key, await replay(scenario, agents[agent]!, inputs, locals.size));
    return locals.get(key)!;
  };
  const start: World = { locals: [], bit: undefined, steps: [] };
  for (const agent of agents.keys()) (start.locals as Local[]).push(await localAfter(agent, undefined, ""));

  const worlds = new Map([["", start]]);
  for (const world of worlds.values()) {
    const options = agents.flatMap((_, agent) =>
      [...inputsOf(scenario, world, agent)].map(([name, input]) => ({ agent, name, input })),
    );
    // Greetings carry no package, and their orders would only multiply the runs.
    const greeting = options.find(({ input }: any) => [Kind.hello, Kind.welcome].includes(input.datagram?.[1]));
    for (const { agent, name, input } of greeting ? [greeting] : options) {
      const local = await localAfter(agent, world.locals[agent], name, input);
      const next = world.locals.with(agent, local);
      const key = next.map(({ id }) => id).join();
      const bit = world.bit ?? (input !== "timeout" && "bit" in input ? input.bit : undefined);
      if (!worlds.has(key)) worlds.set(key, { locals: next, bit, steps: [] });
      world.steps.push({ to: worlds.get(key)!, seer: local.saw ? agent : undefined, sight: local.saw, task: "" });
    }
  }
  return [...worlds.values()];
}

function inputsOf({ agents, timeouts }: Scenario, { locals, bit }: World, agent: number): Map<string, Input> {
  const { inputs, acts, hasTimer } = locals[agent]!;
  const options = new Map<string, Input>();
  const taken = inputs.flatMap((input) => (input !== "timeout" && "datagram" in input ? [input] : []));
  for (const [sender, { sent }] of locals.entries()) {
    const from = agents[sender]!;
    const had = taken.filter((input) => input.from === from).map(({ datagram }) => datagram.join());
    for (const { key, to, datagram } of sent) {
      const at = to === agents[agent] ? had.indexOf(datagram.join()) : undefined;
      if (at === -1) options.set(key, { datagram, from });
      else if (at !== undefined) had.splice(at, 1);
    }
  }
  const fired = inputs.filter((input) => input === "timeout").length;
  const act = inputs.length - taken.length - fired;
  if (act < acts) for (const one of bit === undefined ? [0, 1] : [bit]) options.set(`act ${one}`, { act, bit: one });
  if (hasTimer && fired < timeouts[agent]!) options.set("timeout", "timeout");
  return options;
}
