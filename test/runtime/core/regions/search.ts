// Every state that the agents of a conversation with regions can reach, with one fault at any point.
//
// Packages wait for any time, in order. Handlers answer, and deadlines pass, at any moment, and an interrupt may never
// come. Of what a dead agent has sent, any first part can arrive. Its peers find out at any time, or only by probing.
import { candidates, namesOfSender, picksOf, type Names } from "../../../../src/machine/agents.js";
import type { Pick } from "../../../../src/machine/machine.js";
import { findPeer } from "../../../../src/runtime/core/delivery.js";
import { byName } from "../../../../src/runtime/core/names.js";
import type { Trace } from "../../../../src/runtime/core/trace.js";
import type { BareAgent } from "../bare-agent.js";

export interface Fault {
  /** The agent that dies or aborts, or the two that lose each other. */
  readonly agents: readonly string[];
  readonly kind: "crash" | "abort" | "cut";
  /** The entries of which that one agent was then a guarded member. */
  readonly guardedIn: readonly number[];
}

export interface Setting {
  readonly faults: readonly Omit<Fault, "guardedIn">[];
  /** How often the moves that go round can be made, by name. */
  readonly limits: Readonly<Record<string, number>>;
  /** By late role, those that `new` can name, in order. */
  readonly recruits: Readonly<Record<string, readonly string[]>>;
  /**
   * The steps with which every run begins, by their first words, as in `a chooses ask`, `a loses b` or `crash: a`.
   * `b hears a` has b take all that is on its way from a, and acknowledge it.
   */
  readonly script: readonly string[];
}

/** Equal lists are one object. */
class List<Item> {
  private static count = 0;
  readonly id = List.count++;
  private longer: Map<unknown, List<Item>> | undefined;
  private shorter: List<Item> | undefined;

  constructor(
    readonly items: readonly Item[] = [],
    private readonly empty?: List<Item>,
  ) {}

  with(item: Item, key: unknown = item): List<Item> {
    const longer = (this.longer ??= new Map());
    if (!longer.has(key)) longer.set(key, new List([...this.items, item], this.empty ?? this));
    return longer.get(key);
  }

  get rest(): List<Item> {
    return (this.shorter ??= this.items.slice(1).reduce((list, item) => list.with(item), this.empty!));
  }
}

/** One agent in one state, with all that it has traced. */
interface Local {
  readonly id: number;
  readonly agent: BareAgent;
  readonly history: List<string>;
  readonly results: Map<string, Result>;
}

interface Result {
  readonly local: Local;
  readonly sent: readonly (readonly [to: string, hex: string])[];
  readonly traces: readonly Trace[];
  /** Those that place it in the run. */
  readonly shared: readonly string[];
}

export interface World {
  readonly locals: readonly Local[];
  /** By sender, then receiver. */
  readonly ways: readonly List<string>[];
  readonly run: List<string>;
  readonly fault: Fault | undefined;
  readonly came?: {
    readonly from: World;
    readonly what: string;
    readonly traces: readonly Trace[];
    readonly abandons?: string;
  };
}

type Option = readonly [fair: boolean, world: World];

const plain = (_: string, value: unknown) =>
  value instanceof Map || value instanceof Set || value instanceof Uint8Array ? [...value] : value;

export function stepsTo(world: World) {
  const steps = [];
  for (let { came } = world; came; came = came.from.came) steps.push(came);
  return steps.reverse();
}

function textOf(trace: Trace): string {
  if (trace.type !== "sent" && trace.type !== "proposed") return JSON.stringify({ ...trace, conversation: undefined });
  return `${trace.type} ${trace.event.move.name} ${JSON.stringify([trace.agent, trace.event.sends, [...trace.event.picks]])}`;
}

function isShared(trace: Trace): boolean {
  return trace.type === "sent" ? !trace.proposed : ["interrupting", "dropped", "failed"].includes(trace.type);
}

export class Search {
  worlds = 0;
  private readonly locals = new Map<string, Local>();
  private readonly nothing = new List<string>();
  private readonly names: readonly string[];

  /** `tamper` may spoil an agent after each input, to show that the search notices. */
  constructor(
    private readonly agents: readonly BareAgent[],
    private readonly setting: Setting,
    private readonly tamper: (agent: BareAgent) => void = () => {},
  ) {
    this.names = agents.map(({ name }) => name);
  }

  /** The first agent opens. */
  private start(cast: Record<string, string[]>): World {
    const { agents, nothing } = this;
    const locals = agents.map((agent) => this.local(agent, nothing));
    const empty = { locals, ways: agents.flatMap(() => agents.map(() => nothing)), run: nothing, fault: undefined };
    const opened = this.after(empty, 0, "opens", (opener) => opener.open(cast));
    return this.setting.script.reduce((world, line) => this.follow(world, line), opened);
  }

  /** The end of one interleaving, drawn at random, unless that has gone on too long or has run out of recruits. */
  walk(cast: Record<string, string[]>, random: () => number): World | undefined {
    let world = this.start(cast);
    const rarity = [0.02, 0.1, 0.5][Math.floor(3 * random())]!;
    const anyone = () => this.names[Math.floor(random() * this.names.length)];
    // An agent or a way that is slow for long lets races happen that even chances would seldom bring about.
    const changes = [0, 0.02, 0.1][Math.floor(3 * random())]!;
    let slow = /^$/;
    for (let steps = 0; steps < 600; steps++, this.worlds++) {
      if (steps === 0 || random() < changes)
        slow = new RegExp(random() < 0.5 ? `^${anyone()} ` : `^${anyone()} takes \\w+ of ${anyone()}$`);
      const options = [...this.options(world)];
      const fair = options.filter(([isFair]) => isFair);
      const interrupts = options.filter(([, { came }]) => / (chooses|passes a deadline)/.test(came!.what));
      if (fair.length === 0 && interrupts.length === 0) {
        const end = this.probed(world);
        const couldGoOn = ({ agent: { name, kept } }: Local) =>
          !isDead(end, name) && (kept.asked.length > 0 || kept.state?.threads.some((thread) => thread?.timers.length));
        return end.locals.some(couldGoOn) || end.run.items.length > 200 ? undefined : end;
      }
      const isQuick = ([, { came }]: Option) => !slow.test(came!.what);
      // While only what is slow is left to happen, an interrupt is likely.
      const unforced = random() < (fair.some(isQuick) ? rarity : 0.5);
      const pool = fair.length === 0 ? interrupts : unforced ? options : fair;
      const drawn = pool.some(isQuick) ? pool.filter(isQuick) : pool;
      world = drawn[Math.floor(random() * drawn.length)]![1];
    }
    return undefined;
  }

  /** Gives the worlds in which nothing more need happen. */
  *ends(cast: Record<string, string[]>): Generator<World> {
    const pending = [this.start(cast)];
    const seen = new Set<string>();
    for (let world; (world = pending.pop()); this.worlds++) {
      let moves = false;
      for (const [fair, next] of this.options(world)) {
        moves ||= fair;
        if (seen.size < seen.add(keyOf(next)).size) pending.push(next);
      }
      if (!moves) yield this.probed(world);
    }
  }

  private follow(start: World, line: string): World {
    const next = (world: World, pattern: string) =>
      [...this.options(world)].find(([, { came }]) => new RegExp(`^${pattern}\\b`).test(came!.what))?.[1];
    const [, to, from] = /^(\w+) hears (\w+)$/.exec(line) ?? [];
    const takes = `${to} takes \\w+ of ${from}`;
    let world = next(start, to ? takes : line);
    if (!world) throw new Error(`the script cannot go on with "${line}"`);
    if (!to) return world;
    for (let further; (further = next(world, takes));) world = further;
    return next(world, `${to} acknowledges to ${from}`) ?? world;
  }

  /** Those that still wait go on probing, for longer than any limit of the runtime. */
  private probed(start: World): World {
    let world = start;
    const waits = ({ agent: { name, kept } }: Local) =>
      kept.state !== undefined && kept.state.part !== "ended" && !isDead(world, name);
    for (let round = 0; round < 300 && world.locals.some(waits); round++) {
      for (const [at, { agent }] of world.locals.entries())
        if (agent.kept.state && !isDead(world, agent.name))
          world = this.after(world, at, "probes", (one) => one.probe());
      for (const [at, { agent }] of world.locals.entries())
        if (round === 10 && agent.kept.state?.resting)
          world = this.after(world, at, "idles", (one) => one.passDeadline());
      for (let option; world.run.items.length <= 200 && (option = this.firstFair(world));) world = option;
    }
    return world;
  }

  private firstFair(world: World): World | undefined {
    for (const [fair, next] of this.options(world, true)) if (fair) return next;
    return undefined;
  }

  private *options(world: World, onlyFair = false): Generator<Option> {
    for (const [at, { agent }] of world.locals.entries()) {
      if (isDead(world, agent.name)) continue;
      for (const [fair, what, input] of this.ownInputs(world, agent))
        if (fair || !onlyFair) yield [fair, this.after(world, at, what, input)];
      for (const from of this.names.keys()) if (from !== at) yield* this.arrivals(world, from, at);
    }
    if (world.fault || onlyFair) return;
    for (const fault of this.setting.faults) {
      const at = this.names.indexOf(fault.agents[0]!);
      const came = { from: world, what: `${fault.kind}: ${fault.agents.join(" and ")}`, traces: [] };
      const next = { ...world, fault: { ...fault, guardedIn: guardedIn(world, fault.agents[0]!) }, came };
      if (fault.kind !== "abort") yield [false, next];
      else if (world.locals[at]!.agent.kept.state?.phase === "open")
        yield [false, this.after(next, at, "aborts", (one) => one.abort())];
    }
  }

  private *ownInputs(
    world: World,
    { name: self, kept: { state, owed, asked }, program }: BareAgent,
  ): Generator<readonly [fair: boolean, what: string, input: (agent: BareAgent) => BareAgent]> {
    if (!state) return;
    const { limits } = this.setting;
    const isSpent = (name: string) =>
      world.run.items.filter((text) => text.startsWith(`sent ${name} `)).length >= (limits[name] ?? Infinity);
    const isChooser = (thread: number) => program.views[state.threads[thread]!.top.view]!.region !== undefined;
    for (const { thread, moves } of asked) {
      for (const { source, to } of moves.map((id) => program.moves[id]!)) {
        if (isSpent(source.name)) continue;
        const names = namesOfSender(source, byName(to.machine, state.threads[thread]!.top.names), self);
        for (const picked of waysToPick(picksOf(source), names, self, (role) => this.recruits(world, role))) {
          const picks = source.acts.filter((act) => "pick" in act);
          const given = source.takes?.map((at) => picked[picks.indexOf(source.acts[at] as Pick)] ?? {}) ?? [];
          const what = `chooses ${source.name} ${JSON.stringify(picked)} in thread ${thread}`;
          yield [!isChooser(thread) || source.forced === true, what, (one) => one.answer(source.name, given, thread)];
        }
      }
    }
    for (const peer of owed) yield [true, `acknowledges to ${state.peers[peer]!.name}`, (one) => one.acknowledge(peer)];
    // A service that goes idle while it is still needed is no fault of the runtime.
    if (state.wakeAt === undefined || state.resting) return;
    const due = state.threads.flatMap((thread) =>
      thread && isChooser(thread.id) ? thread.timers.filter(({ at }) => at === state.wakeAt) : [],
    );
    if (!due.some(({ move }) => isSpent(program.moves[move]!.source.name)))
      yield [due.length === 0, "passes a deadline", (one) => one.passDeadline()];
  }

  /** Those whom nobody has named, or has chosen to. */
  private recruits({ locals }: World, role: string): string[] {
    const isNamed = (name: string) =>
      locals.some(({ agent: { kept } }) => {
        const prompts = kept.state?.threads.flatMap((thread) => thread?.prompts ?? []) ?? [];
        const chosen = prompts.some(({ given }) => given?.some((one) => Array.isArray(one) && one.includes(name)));
        return chosen || kept.state?.roles?.has(name);
      });
    return this.setting.recruits[role]!.filter((name) => !isNamed(name));
  }

  private *arrivals(world: World, from: number, at: number): Generator<Option> {
    const { length } = this.names;
    const [sender, { agent }] = [this.names[from]!, world.locals[at]!];
    const { state } = agent.kept;
    const [inward, outward] = [world.ways[from * length + at]!, world.ways[at * length + from]!];
    const isCut = isDead(world, sender) || areCut(world, sender, agent.name);
    const peer = state && findPeer(state, sender);
    const hasLost = world.locals[at]!.history.items.includes(`loses ${sender}`);
    const [hex] = inward.items;
    if (hex !== undefined && !hasLost && !areCut(world, sender, agent.name)) {
      const ways = world.ways.with(from * length + at, inward.rest);
      const input = (one: BareAgent) => one.receive(sender, Buffer.from(hex, "hex"));
      yield [!isCut, this.after({ ...world, ways }, at, `takes ${hex} of ${sender}`, input, world)];
    }
    // Only an agent that has something to deliver is sure to notice.
    if (isCut && peer?.met && !hasLost && state!.phase !== "over")
      yield [outward.items.length > 0, this.after(world, at, `loses ${sender}`, (one) => one.lose(sender))];
  }

  private local(agent: BareAgent, history: List<string>): Local {
    const key = `${agent.name} ${history.id} ${JSON.stringify(agent.kept, plain)}`;
    if (!this.locals.has(key)) this.locals.set(key, { id: this.locals.size, agent, history, results: new Map() });
    return this.locals.get(key)!;
  }

  /** An agent is a function of its state and its input, so each pair is stepped once. */
  private result({ agent, history, results }: Local, what: string, input: (agent: BareAgent) => BareAgent): Result {
    const known = results.get(what);
    if (known) return known;
    const next = input(agent);
    this.tamper(next);
    const { traces } = next;
    const texts = [...(what.startsWith("loses") ? [what] : []), ...traces.map(textOf)];
    const result = {
      local: this.local(
        next,
        texts.reduce((list, text) => list.with(text), history),
      ),
      sent: next.sent.map(({ to, bytes }) => [to, Buffer.from(bytes).toString("hex")] as const),
      traces,
      shared: traces.filter(isShared).map(textOf),
    };
    results.set(what, result);
    return result;
  }

  private after(world: World, at: number, what: string, input: (agent: BareAgent) => BareAgent, from = world): World {
    const { names } = this;
    const { local, sent, traces, shared } = this.result(world.locals[at]!, what, input);
    const ways = [...world.ways];
    for (const [to, hex] of sent) {
      const way = at * names.length + names.indexOf(to);
      // What can never arrive matters only in that it is there.
      const isLost = isDead(world, to) || areCut(world, to, names[at]!);
      ways[way] = isLost ? this.nothing.with("") : ways[way]!.with(hex);
    }
    const run = shared.reduce((list, text) => list.with(text), world.run);
    const abandons = local.agent.kept.error && !world.locals[at]!.agent.kept.error ? names[at] : undefined;
    const came = { from, what: `${names[at]} ${what}`, traces, abandons };
    return { locals: world.locals.with(at, local), ways, run, fault: world.fault, came };
  }
}

/** `some` takes as few as it may, or all. */
function* waysToPick(
  [pick, ...later]: readonly Pick[],
  names: Names,
  self: string,
  recruits: (role: string) => string[],
): Generator<(string | readonly string[])[]> {
  if (!pick) return yield [];
  const { least } = pick;
  const pool = pick.from ? candidates(pick, names, self) : recruits(pick.pick).slice(0, least ?? 1);
  if (pool.length < (least ?? 1)) return;
  const ways = least === undefined ? pool : [...(pool.length > least ? [pool.slice(0, least)] : []), pool];
  for (const way of ways)
    for (const rest of waysToPick(later, new Map(names).set(pick.pick, [way].flat()), self, recruits))
      yield [way, ...rest];
}

export function isDead({ fault }: World, name: string): boolean {
  return fault?.kind === "crash" && fault.agents[0] === name;
}

function areCut({ fault }: World, one: string, other: string): boolean {
  return fault?.kind === "cut" && fault.agents.includes(one) && fault.agents.includes(other);
}

function guardedIn({ locals }: World, name: string): number[] {
  return locals.flatMap(({ agent: { kept } }) => {
    const peer = kept.state && findPeer(kept.state, name);
    const open = kept.state?.threads.flatMap((thread) => thread?.regions?.open ?? []) ?? [];
    return open.flatMap(({ entry }) =>
      peer && entry?.guarded.has(name) && entry.members.has(peer.index) ? entry.number : [],
    );
  });
}

/** A dead agent's state, and what is on its way to one, make no difference to anyone. */
function keyOf(world: World): string {
  const { locals, ways, run, fault } = world;
  const { length } = locals;
  const nameAt = (at: number) => locals[at]!.agent.name;
  const ids = [run.id];
  for (const { id, agent, history } of locals) ids.push(isDead(world, agent.name) ? history.id : id);
  for (let way = 0; way < ways.length; way++) {
    const [from, to] = [nameAt(Math.floor(way / length)), nameAt(way % length)];
    const isLost = fault && (isDead(world, to) || areCut(world, from, to));
    if (from !== to) ids.push(isLost ? Number(ways[way]!.items.length > 0) : ways[way]!.id);
  }
  return `${fault ? [fault.kind, fault.agents, fault.guardedIn].join() : ""} ${Buffer.from(Uint32Array.from(ids).buffer).toString("latin1")}`;
}
