// Every state that some agents can reach together, with the network and their handlers as the adversary.
//
// A link hands packages up in order, so a datagram that is lost and sent again is a package that comes late, and one
// that never gets through ends the link. Here any package may wait for any time, any link may end with whatever is on
// it, and any package that has arrived may arrive again. Handlers answer, and deadlines pass, at any moment.
import { findPeer } from "../../../src/runtime/core/delivery.js";
import type { Trace } from "../../../src/runtime/core/trace.js";
import { recorder } from "../../../src/runtime/testing/recorder.js";
import { Transcript } from "../../../src/runtime/testing/transcript.js";
import type { BareAgent } from "./bare-agent.js";

interface Way {
  readonly packages: readonly Uint8Array[];
  readonly arrived: number;
}

export interface World {
  readonly agents: readonly BareAgent[];
  /** By `from to`. */
  readonly ways: Readonly<Record<string, Way>>;
  /** The two agents whose link has ended. */
  readonly cut: readonly string[];
  readonly traces: readonly Trace[];
  /** How it came about. */
  readonly path: readonly string[];
}

/** A `fair` one happens sooner or later. The others may never. */
type Option = { readonly fair: boolean; readonly world: World };

const plain = (_: string, value: unknown) => (value instanceof Map || value instanceof Uint8Array ? [...value] : value);

export function transcriptOf({ agents, traces }: World): Transcript {
  const transcript = new Transcript(agents.map(({ name }) => name));
  const record = recorder((happening) => {
    if (happening.type === "dropped") transcript.drop(happening.member);
    if (happening.type === "sent") transcript.add(happening.agent, happening.event);
  });
  for (const trace of traces) {
    record(trace);
    if (trace.type === "received") transcript.received(trace.agent, trace.from, trace.message);
  }
  return transcript;
}

export class Search {
  worlds = 0;
  repeats = 0;
  private readonly numbers = new Map<string, number>();
  private readonly keys = new WeakMap<object, number>();
  /** An agent is a function of its state and its input, so each pair is stepped once. */
  private readonly results = new Map<string, BareAgent>();

  /** `tamper` may spoil an agent after each input, to show that the search notices. */
  constructor(private readonly tamper: (agent: BareAgent) => void = () => {}) {}

  /** Gives the worlds in which nothing more need happen. */
  *ends(agents: readonly BareAgent[], cast: Record<string, string[]>): Generator<World> {
    const empty: World = { agents, ways: {}, cut: [], traces: [], path: [] };
    const worlds = new Map([["", this.after(empty, agents[0]!, "opens", (opener) => opener.open(cast))]]);
    for (const world of worlds.values()) {
      const options = [...this.options(world)];
      if (!options.some(({ fair }) => fair)) yield this.probed(world);
      for (const option of options) {
        const key = this.keyOf(option.world);
        if (!worlds.has(key)) worlds.set(key, option.world);
      }
    }
    this.worlds = worlds.size;
  }

  /** Those that still wait go on probing, for longer than any limit of the runtime. */
  private probed(start: World): World {
    let world = start;
    const waits = ({ kept }: BareAgent) => kept.state !== undefined && kept.state.part !== "ended";
    for (let round = 0; round < 300 && world.agents.some(waits); round++) {
      for (const agent of world.agents)
        if (agent.kept.state) world = this.after(world, agent, "probes", (one) => one.probe());
      for (let option; (option = [...this.options(world, false)].find(({ fair }) => fair));) world = option.world;
    }
    return world;
  }

  private *options(world: World, faults = true): Generator<Option> {
    for (const agent of world.agents) {
      const option = (fair: boolean, what: string, input: (agent: BareAgent) => BareAgent, from = world): Option => ({
        fair,
        world: this.after(from, agent, what, input),
      });
      const { state, owed } = agent.kept;
      for (const [thread, move] of agent.moves)
        yield option(true, `chooses ${move} in thread ${thread}`, (one) => one.answer(move, undefined, thread));
      for (const peer of owed) yield option(true, `acknowledges to peer ${peer}`, (one) => one.acknowledge(peer));
      if (state?.wakeAt !== undefined) yield option(true, "passes a deadline", (one) => one.passDeadline());

      for (const { name: from } of world.agents) {
        const [inward, outward] = [world.ways[`${from} ${agent.name}`], world.ways[`${agent.name} ${from}`]];
        if (from !== agent.name && world.cut.includes(from) && world.cut.includes(agent.name)) {
          const peer = state?.phase === "over" ? undefined : state && findPeer(state, from);
          // Only an agent that has something to deliver is sure to notice.
          const findsOut = outward !== undefined && outward.arrived < outward.packages.length;
          if (peer?.met && !peer.broken) yield option(findsOut, `loses ${from}`, (one) => one.lose(from));
          continue;
        }
        if (!inward) continue;
        const { packages, arrived } = inward;
        const takes = (bytes: Uint8Array) =>
          [`takes package ${this.numberOf(bytes)} of ${from}`, (one: BareAgent) => one.receive(from, bytes)] as const;
        if (arrived < packages.length) {
          const ways = { ...world.ways, [`${from} ${agent.name}`]: { packages, arrived: arrived + 1 } };
          yield option(true, ...takes(packages[arrived]!), { ...world, ways });
        }
        if (!faults) continue;
        if (world.cut.length === 0) {
          const path = [...world.path, `the link of ${from} and ${agent.name} ends`];
          yield { fair: false, world: { ...world, cut: [from, agent.name].toSorted(), path } };
        }
        // The host keeps what comes for a conversation that is over from `step`.
        for (const bytes of state?.phase === "over" ? [] : packages.slice(0, arrived)) {
          const [what, input] = takes(bytes);
          const again = this.result(agent, what, input);
          this.repeats++;
          if (again.sent.length + again.traces.length > 0 || this.numberOf(again.kept) !== this.numberOf(agent.kept))
            yield option(false, what, input);
        }
      }
    }
  }

  private result(agent: BareAgent, what: string, input: (agent: BareAgent) => BareAgent): BareAgent {
    const key = `${agent.name} ${this.numberOf(agent.kept)} ${what}`;
    if (!this.results.has(key)) this.tamper(this.results.set(key, input(agent)).get(key)!);
    return this.results.get(key)!;
  }

  private after(world: World, agent: BareAgent, what: string, input: (agent: BareAgent) => BareAgent): World {
    const next = this.result(agent, what, input);
    const ways = { ...world.ways };
    for (const { to, bytes } of next.sent) {
      const { packages = [], arrived = 0 } = ways[`${agent.name} ${to}`] ?? {};
      ways[`${agent.name} ${to}`] = { packages: [...packages, bytes], arrived };
    }
    return {
      agents: world.agents.map((one) => (one.name === agent.name ? next : one)),
      ways,
      cut: world.cut,
      traces: next.traces.length > 0 ? [...world.traces, ...next.traces] : world.traces,
      path: [...world.path, `${agent.name} ${what}`],
    };
  }

  private keyOf(world: World): string {
    const { agents, ways, cut, traces } = world;
    const isCut = (pair: string) => pair.split(" ").every((name) => cut.includes(name));
    const onTheWay = Object.entries(ways).map(([pair, way]) =>
      isCut(pair) ? `${pair} ${way.arrived < way.packages.length}` : `${pair} ${this.numberOf(way)}`,
    );
    const run = this.numberOf(traces, () => transcriptOf(world).events);
    return [agents.map(({ kept }) => this.numberOf(kept)), onTheWay.toSorted(), cut, run].join(";");
  }

  /** The same number for equal values. */
  private numberOf(value: object, content: () => unknown = () => value): number {
    let number = this.keys.get(value);
    if (number !== undefined) return number;
    const text = JSON.stringify(content(), plain);
    number = this.numbers.get(text) ?? this.numbers.size;
    this.numbers.set(text, number);
    this.keys.set(value, number);
    return number;
  }
}
