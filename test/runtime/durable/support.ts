// Agents that can be crashed at an exact commit or package, on a clock that moves only when the test says so.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, onTestFinished, vi } from "vitest";
import { Reader, Writer } from "../../../src/runtime/bytes.js";
import { Kind as PackageKind, tagOf } from "../../../src/runtime/core/packages.js";
import { Kind, readEnvelope } from "../../../src/runtime/durable/packages.js";
import { createAgent, outside, type Clock, type MemoryOptions, type Store } from "../../../src/runtime/index.js";
import { seeded } from "../../../src/runtime/random.js";
import { MemoryStore } from "../../../src/runtime/store/memory.js";
import type { Batch, RowSummary } from "../../../src/runtime/store/store.js";
import { networkOn } from "../../../src/runtime/transports/memory.js";
import { VirtualClock } from "../../../src/runtime/transports/virtual-clock.js";
import { load, never, SILENCE } from "../host/support.js";

export { load, never, SILENCE };
export const MINUTE = 60_000;
export const DAY = 24 * 60 * MINUTE;

export const SPEC = `
protocol Order(Buyer, Shop, Bank) {
  message order(item: string); message charge; message paid; message ship
  initial state Start { Buyer order to Shop -> Ordered }
  state Ordered { Shop charge to Bank -> Charging }
  state Charging { Bank paid to Shop -> Paid }
  state Paid { Shop ship to Buyer -> Shipped }
  final Shipped
}
protocol Review(Author, Editor) {
  message submit; message approve(note: string); message withdraw
  initial state Drafting { Author submit to Editor -> Reviewing }
  state Reviewing { Editor approve to Author -> Approved; Author withdraw to Editor -> Withdrawn }
  final Approved, Withdrawn
}
protocol Ask(A, B) {
  message ask; message answer; message expire
  initial state Start { A ask to B -> Asked }
  state Asked { B answer to A -> Answered; after 1m: A expire to B -> Expired }
  final Answered, Expired
}
protocol Poll(Hub, Members[1..]) {
  message invite; message vote
  initial state Asking {
    each member in Members with Hub within 1m { Hub invite to member then { member vote to Hub into Voters } } -> Counting
  }
  state Counting { Hub decides count -> Counted }
  final Counted
}
protocol News(Source, Readers[1..]) {
  message news; message bye
  initial state Start { Source news to Readers then Source bye to Readers -> Done }
  final Done
}`;
export const { Order, Review, Ask, Poll, News } = await load(SPEC);

/** A conversation's package, or a receipt, in a datagram. */
export interface Seen {
  readonly from: string;
  readonly to: string;
  readonly kind: keyof typeof PackageKind | "receipt" | "refusal";
  readonly number: number;
  readonly receipt: number;
}

export interface Call {
  readonly agent: string;
  readonly what: string;
  readonly key: string;
  readonly time: number;
}

/** A place at which something was to happen. */
export interface Point {
  hits: number;
}

type Program = (agent: any, node: Node) => unknown;

export class World {
  readonly clock = new VirtualClock("stepped");
  /** The date at which the clock began. */
  origin = Date.UTC(2030, 0, 1);
  readonly network;
  readonly socket;
  readonly events: any[] = [];
  /** Every call of code that `handlers` has made. */
  readonly calls: Call[] = [];
  readonly packages: Seen[] = [];
  readonly logged: string[] = [];
  readonly nodes: Record<string, Node> = {};
  /** Each sees a datagram's packages, and loses it by returning `false`. */
  taps: ((seen: Seen[], from: string, to: string) => unknown)[] = [];
  private readonly tags = new Map<number, Buffer>();
  private readonly random = seeded(5);

  constructor(options: MemoryOptions = {}) {
    const tap = (datagram) => {
      const seen = this.packagesIn(datagram);
      this.packages.push(...seen);
      return (
        options.tap?.(datagram) !== false && this.taps.every((one) => one(seen, datagram.from, datagram.to) !== false)
      );
    };
    ({ network: this.network, socket: this.socket } = networkOn(this.clock, options.latency ?? 1, { ...options, tap }));
    const spy = vi.spyOn(console, "error").mockImplementation((first) => void this.logged.push(String(first)));
    onTestFinished(() => spy.mockRestore());
  }

  get now() {
    return this.clock.now();
  }

  /** Starts an agent, with a store unless `store` is undefined. The program runs again in each of its lives. */
  async add(name: string, program: Program = () => {}, options: Record<string, unknown> = {}) {
    const node = (this.nodes[name] = new Node(this, name, program, { store: this.newStore(), ...options }));
    await node.start();
    return node;
  }

  newStore(delay?: () => Promise<void>) {
    return new MemoryStore({ random: this.random, ...(delay && { delay }) });
  }

  run(milliseconds: number) {
    return this.clock.run(this.now + milliseconds);
  }

  async until(done: () => unknown, limit = 20 * SILENCE) {
    await this.clock.run(this.now + limit, () => Boolean(done()));
    if (!done()) throw new Error(`not within ${limit} ms: ${String(done)}`);
  }

  /** Runs until the promise has settled. */
  async settle<T = any>(promise: Promise<T>, limit?: number): Promise<T> {
    let settled = false;
    promise.then(
      () => (settled = true),
      () => (settled = true),
    );
    await this.until(() => settled, limit);
    return promise;
  }

  /** Runs until each of the nodes has had an outcome, and gives the last of each. */
  async outcomes(nodes = Object.values(this.nodes), limit?: number) {
    await this.clock.run(this.now + (limit ?? 20 * SILENCE), () => nodes.every(({ told }) => told.length > 0));
    return Object.fromEntries(nodes.map(({ name, told }) => [name, told.at(-1)]));
  }

  /** Calls `task` as the first such package is sent, and loses its datagram if that returns `false`. */
  atPackage(like: Partial<Seen>, task: () => unknown): Point {
    const point = { hits: 0 };
    this.taps.push((seen) => point.hits > 0 || !seen.some(matching(like)) || (point.hits++, task()));
    return point;
  }

  seen(like: Partial<Seen>) {
    return this.packages.filter(matching(like));
  }

  /** The idempotency key of each call of that code. */
  keys(agent: string, what: string) {
    return this.calls.filter((call) => call.agent === agent && call.what === what).map(({ key }) => key);
  }

  /** A role's handlers, with observers that list each event in `data.log`. A handler can be the name of its move. */
  handlers({ on = {}, sent = {}, decided = {}, init = () => ({ log: [] }), end, calls, ...choosers }: any = {}) {
    const note = (what: string, { conversation, idempotencyKey: key }) =>
      this.calls.push({ agent: conversation.self, what, key, time: this.now });
    const observers = (kind: string, given) =>
      new Proxy(
        {},
        {
          get: (_, name: string) => (context) => {
            note(`${kind} ${name}`, context);
            context.data.log.push(name);
            return given[name]?.(context);
          },
        },
      );
    const chooser = (name: string, given) => (prompt) => {
      note(name, prompt);
      return typeof given === "string" ? prompt.send[given]() : given(prompt);
    };
    const isOwn = (name: string, given) =>
      typeof given === "string" || (typeof given === "function" && !isOutside(given) && name !== "dropped");
    return {
      ...Object.fromEntries(
        Object.entries(choosers).map(([name, given]) => [name, isOwn(name, given) ? chooser(name, given) : given]),
      ),
      ...(calls && { calls }),
      init: (input, context) => (note("init", context), init(input, context)),
      end: (context) => (note("end", context), end?.(context)),
      on: observers("on", on),
      sent: observers("sent", sent),
      decided: observers("decided", decided),
    };
  }

  hear(event) {
    this.events.push(event);
    if (event.type === "started") this.watch(event.conversation);
  }

  watch(id: string) {
    const writer = new Writer();
    writer.u48(tagOf(id));
    this.tags.set(tagOf(id), Buffer.from(writer.view()));
  }

  /** An envelope begins with its kind and a conversation's tag. */
  private packagesIn({ from, to, bytes }): Seen[] {
    const datagram = Buffer.from(bytes);
    const seen: Seen[] = [];
    for (const tag of this.tags.size > 4 ? [] : this.tags.values())
      for (let at = datagram.indexOf(tag); at > 0; at = datagram.indexOf(tag, at + 1)) {
        const outer = ["numbered", "receipt", "refusal"].find((name) => Kind[name] === datagram[at - 1]);
        if (!outer || datagram.length < at + 12 - Number(outer === "receipt")) continue;
        const { number, receipt, content } = readEnvelope(Kind[outer], new Reader(datagram, at));
        const inner = Object.keys(PackageKind).find((name) => PackageKind[name] === (content[0]! & 0x0f));
        seen.push({ from, to, number, receipt, kind: (outer === "numbered" ? inner : outer) as Seen["kind"] });
      }
    return seen;
  }
}

const isOutside = (given: unknown) => given === outside;
const matching = (like: object) => (one: object) => Object.entries(like).every(([name, value]) => one[name] === value);

/** One name through all its lives. */
export class Node {
  agent: any;
  lives = 0;
  /** Added to the date in the next life. If undefined, that reads the date from the system. */
  skew: number | undefined = 0;
  /** Each outcome that the program has had, as "final: events" or "reason by agent". */
  readonly told: string[] = [];
  readonly data: any[] = [];
  /** Every batch that the store has taken. */
  readonly batches: Batch[] = [];
  private hooks: ((batch: Batch, moment: "before" | "after") => void)[] = [];
  private life: { dead: boolean; close?: () => Promise<void> } = { dead: true };

  constructor(
    private readonly world: World,
    readonly name: string,
    public program: Program,
    readonly options: Record<string, any>,
  ) {
    onTestFinished(() => this.life.close?.());
  }

  get store(): MemoryStore {
    return this.options.store;
  }

  get isUp() {
    return !this.life.dead;
  }

  /** Options for `serve` and `resume`. */
  get report() {
    const { life } = this;
    return {
      onOutcome: ({ final, data }) => {
        if (life.dead) return;
        this.told.push(`${final}: ${data?.log?.join(" ") ?? ""}`.trim());
        this.data.push(data);
      },
      onAbandoned: ({ reason, agent }) => {
        if (!life.dead) this.told.push(`${reason} by ${agent ?? "someone"}`);
      },
    };
  }

  /** Has the outcome of a `start` or a `join` go to `told`. */
  tell(outcome: Promise<any>) {
    const { onOutcome, onAbandoned } = this.report;
    outcome.then(onOutcome, (error) => (error.reason ? onAbandoned(error) : this.world.logged.push(String(error))));
  }

  rows() {
    return this.store.inspect().list();
  }

  async start() {
    const { world, name, options } = this;
    const life = (this.life = { dead: false });
    const ifAlive = (task: () => void) => () => life.dead || task();
    const clock: Clock = {
      ...(this.skew !== undefined && { origin: world.origin + this.skew }),
      now: () => world.now,
      after: (delay, task, routine) => world.clock.after(delay, ifAlive(task), routine),
      soon: (task) => world.clock.soon(ifAlive(task)),
    };
    this.agent = await createAgent({
      name,
      silence: SILENCE,
      onEvent: (event) => world.hear(event),
      ...options,
      transport: { open: async () => ({ ...world.socket(name), clock }) },
      store: options.store && this.watched(options.store),
    });
    this.lives++;
    await this.program(this.agent, this);
  }

  /** Nothing more leaves it, reaches its store or wakes it. */
  crash() {
    this.life.dead = true;
    this.world.network.crash(this.name);
    if (this.options.store instanceof MemoryStore) this.store.crash();
    else void this.life.close?.();
    this.life.close = undefined;
  }

  /** Crashes now, and starts again after so many milliseconds. */
  bounce(downFor = 100) {
    this.crash();
    this.world.clock.after(downFor, () => this.world.clock.standStill(() => this.start()));
  }

  /** Crashes unless it is down, and is up again when this resolves. */
  async restart(downFor = 100) {
    if (this.isUp) this.crash();
    await this.world.run(downFor);
    await this.start();
  }

  async close() {
    await this.world.settle(this.agent.close());
    this.life.dead = true;
    this.life.close = undefined;
  }

  /** Calls `task` just before or after the first commit that has such a row, or passes that test. */
  atCommit(
    moment: "before" | "after",
    like: Partial<RowSummary> | ((batch: Batch) => boolean),
    task: () => unknown,
  ): Point {
    const point = { hits: 0 };
    const fits =
      typeof like === "function" ? like : ({ rows }: Batch) => rows.some(({ summary }) => matching(like)(summary));
    this.hooks.push((batch, now) => {
      if (now !== moment || point.hits > 0 || !fits(batch)) return;
      point.hits++;
      task();
    });
    return point;
  }

  private watched(store: Store): Store {
    const { life } = this;
    return {
      open: async (name) => {
        const open = await store.open(name);
        if (!(store instanceof MemoryStore)) life.close = () => open.close();
        const commit = async (batch: Batch) => {
          for (const hook of this.hooks) hook(batch, "before");
          if (life.dead) return never();
          const stale = await open.commit(batch);
          this.batches.push(batch);
          for (const hook of this.hooks) hook(batch, "after");
          return life.dead ? never() : stale;
        };
        const member = (name: string) => (typeof open[name] === "function" ? open[name].bind(open) : open[name]);
        return new Proxy(open, { get: (_, name: string) => (name === "commit" ? commit : member(name)) });
      },
    };
  }
}

export const NO_STORE = { store: undefined };

/** The programs of most tests. One that starts does so in every life, with one key. */
export const serving =
  (role, options = {}): Program =>
  (agent, node) =>
    agent.serve(role, { ...node.report, ...options });
export const resuming =
  (role, options = {}): Program =>
  (agent, node) =>
    agent.resume(role, { ...node.report, ...options });
export const starting =
  (role, roles, options = {}): Program =>
  (agent, node) =>
    node.tell(agent.start(role, { roles, key: "k", ...options }));

export function orderRoles(world: World, { buyer, shop, bank }: any = {}) {
  return {
    buyer: Order.Buyer(world.handlers({ Start: ({ send }) => send.order({ item: "kettle" }), ...buyer })),
    shop: Order.Shop(world.handlers({ Ordered: "charge", Paid: "ship", ...shop })),
    bank: Order.Bank(world.handlers({ Charging: "paid", ...bank })),
  };
}

export const ORDER_CAST = { Shop: "shop", Bank: "bank" };
export const SHIPPED = {
  buyer: "Shipped: order ship",
  shop: "Shipped: order charge paid ship",
  bank: "Shipped: charge paid",
};

/** An order that is about to begin. Each of `handlers`, `options` and `playing` is by agent. */
export async function order(world: World, handlers: any = {}, options: any = {}, playing: any = {}) {
  const roles = orderRoles(world, handlers);
  const bank = await world.add("bank", serving(roles.bank, playing.bank), options.bank);
  const shop = await world.add("shop", serving(roles.shop, playing.shop), options.shop);
  const buyer = await world.add("buyer", starting(roles.buyer, ORDER_CAST, playing.buyer), options.buyer);
  return { buyer, shop, bank, roles };
}

/** A handler that chooses only once the test opens it, in whichever life is asked then. */
export function gate(move: string, ...given: unknown[]) {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return Object.assign(({ send }) => opened.then(() => send[move](...given)), { open: () => open() });
}

/** Two calls share a key exactly if they are one call repeated. Each conversation of the test runs each piece of code once. */
export function expectKeysToNameCalls({ calls }: World) {
  const distinct = (of: (call: Call) => string) => new Set(calls.map(of)).size;
  const pairs = distinct(({ agent, what, key }) => `${agent} ${what} ${key}`);
  expect(calls.filter(({ key }) => typeof key !== "string" || key === "")).toEqual([]);
  expect({ keys: distinct(({ key }) => key), calls: distinct(({ agent, what }) => `${agent} ${what}`) }).toEqual({
    keys: pairs,
    calls: pairs,
  });
}

/** Every conversation is over in every store, and waits only to be deleted. */
export async function expectAllFinished(world: World) {
  await world.run(4 * SILENCE);
  for (const node of Object.values(world.nodes)) {
    const rows = node.store ? await node.rows() : [];
    expect(
      rows.filter(({ expiresAt }) => expiresAt === undefined),
      node.name,
    ).toEqual([]);
    expect(node.agent.stats().conversations.open, node.name).toBe(0);
  }
}

setFlagsFromString("--expose-gc");
const gc = runInNewContext("gc");

/** A `WeakRef` keeps its target to the end of the turn in which it was read. */
export async function collectGarbage() {
  await new Promise((resolve) => setImmediate(resolve));
  gc();
}
