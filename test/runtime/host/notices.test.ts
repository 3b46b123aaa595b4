// Notices are invisible to code, and tell little.
import { expect, test } from "vitest";
import { createAgent, type AgentEvent } from "../../../src/runtime/index.js";
import { driveRole, testRole } from "../../../src/runtime/testing/index.js";
import { covered, noticeCase, orderProgram, orderTwins, reception } from "../../codegen/notices.js";
import { scratch } from "../../codegen/support.js";
import { cast, codeOf, ending, load, never } from "./support.js";

const write = scratch();
const { Reception } = await load(reception);
const { Review } = await load(noticeCase("branch-that-a-third-party-acts-on"));

/** Every hook and observer, each of which writes a line. */
function spy(log: string[], prefix = "") {
  const note = (line) => void log.push(prefix + line);
  const observers = (kind) => new Proxy({}, { get: (_, name: string) => () => note(`${kind} ${name}`) });
  return {
    init: (_, { event }) => (note(event ? `init after ${event.message}` : "init"), "data"),
    end: ({ final }) => note(`end ${final}`),
    returned: ({ call }) => note(`returned ${call}`),
    dropped: ({ agent }) => note(`dropped ${agent}`),
    on: observers("on"),
    sent: observers("sent"),
    decided: observers("decided"),
  };
}

/** Handlers that each make one move. */
const moves = (names: Record<string, string>) =>
  Object.fromEntries(Object.entries(names).map(([handler, move]) => [handler, ({ send }) => send[move]()]));

test("one program runs alike with notices and with messages written in their place", async () => {
  const results: unknown[] = [];
  for (const [name, text] of Object.entries(orderTwins)) {
    write(`${name}/order.ts`, await codeOf(text));
    const { run } = await import(write(`${name}/program.ts`, orderProgram));
    results.push([await run(10), await run(1)]);
  }
  expect(results[0]).toEqual(results[1]);
  expect(results[0]).toMatchObject([
    { log: { customer: [["w", "kettle"]], warehouse: [["init"], ["kettle"], ["end", "Shipped"]] } },
    { log: { customer: [["none"]], warehouse: [["init"], ["kettle"], ["end", "Refused"]] } },
  ]);
});

async function review(verdict: string, options = {}) {
  const { network, agents } = await cast("author editor", options);
  const [log, events, lasts]: [string[], AgentEvent[], unknown[]] = [[], [], []];
  const printer: any = await createAgent({ name: "printer", transport: network, onEvent: (one) => events.push(one) });
  const act = (move) => (prompt) => (lasts.push(prompt.last, prompt.event, prompt.data), prompt.send[move]());
  const outcome = printer.join(Review.Printer({ ...spy(log), Accepted: act("proofs"), Rejected: act("manuscript") }));
  agents.editor.serve(Review.Editor(moves({ Reading: verdict })));
  const roles = { Editor: "editor", Printer: "printer" };
  await agents.author.start(Review.Author(moves({ Start: "submit" })), { roles });
  return { outcome: await outcome, log, events, lasts };
}

test("an agent that a notice reaches first starts with its choice, and has no last message", async () => {
  const { outcome, log, events, lasts } = await review("reject");
  expect(log).toEqual(["init", "sent manuscript", "end Done"]);
  expect(lasts).toEqual([undefined, undefined, "data"]);
  expect(outcome).toMatchObject({ final: "Done", data: "data" });
  expect(events.flatMap((event) => ("conversation" in event ? event.type : []))).toEqual(["started", "sent", "ended"]);
});

test("a notice carries neither a payload nor the name of a message or a state", async () => {
  const { Sale } = await load(`message offer; message accept(card: string); message reject(reason: string)
  message wrap; message shelve
  protocol Sale(Seller, Buyer, Packer) with notices {
    initial state Start { Seller offer to Buyer -> Thinking }
    state Thinking { Buyer accept to Seller -> Bought; Buyer reject to Seller -> Spurned }
    state Bought { Packer wrap to Seller -> Done }
    state Spurned { Packer shelve to Seller -> Done }
    final Done
  }`);
  const firstTo = async (Thinking) => {
    const got: Record<string, string[]> = { seller: [], buyer: [], packer: [] };
    const tap = ({ to, bytes }) => got[to]!.push(Buffer.from(bytes).toString("latin1")) > 0;
    const { agents } = await cast("seller buyer packer", { tap });
    agents.buyer.serve(Sale.Buyer({ Thinking }));
    agents.packer.serve(Sale.Packer(moves({ Bought: "wrap", Spurned: "shelve" })));
    await agents.seller.start(Sale.Seller(moves({ Start: "offer" })), { roles: { Buyer: "buyer", Packer: "packer" } });
    expect(got.seller!.join()).toContain("secret");
    expect(got.packer!.join()).not.toMatch(/secret|accept|reject|Thinking|Bought|Spurned/);
    return got.packer!.find((datagram) => datagram.includes("Sale"))!;
  };
  const accepted = await firstTo(({ send }) => send.accept({ card: "secret" }));
  const rejected = await firstTo(({ send }) => send.reject({ reason: "secret".repeat(20) }));
  expect(accepted.length).toBe(rejected.length);
});

test("last and event skip notices, for a message received and for one sent", async () => {
  const { Turns } = await load(`message task(n: int); message work(n: int); message step; message more
  protocol Turns(Boss, Clerk, Porter) with notices {
    initial state Start { Boss task to Clerk then Boss step to Porter then Porter more to Boss -> First }
    state First { Clerk work to Boss then Boss step to Porter then Porter more to Boss -> Second }
    state Second { Clerk work to Boss -> Done }
    final Done
  }`);
  const { agents } = await cast("boss clerk porter");
  const seen: unknown[] = [];
  const work = ({ event, last, send }) => (seen.push(event), send.work({ n: last.n + 1 }));
  agents.clerk.serve(Turns.Clerk({ First: work, Second: work }));
  agents.porter.serve(Turns.Porter(moves({ more: "more" })));
  const boss = Turns.Boss({ Start: ({ send }) => send.task({ n: 1 }), ...moves({ step: "step" }) });
  await agents.boss.start(boss, { roles: { Clerk: "clerk", Porter: "porter" } });
  expect(seen).toEqual([
    { message: "task", from: "boss", payload: { n: 1 } },
    { message: "work", from: "clerk", payload: { n: 2 } },
  ]);
});

test("a member of an into group comes with its last message, and not with a later notice", async () => {
  const { Poll } = await load(`message bid(n: int)
  protocol Poll(Hub, Peers[1..]) with notices {
    initial state Asking {
      each peer in Peers with Hub {
        peer bid to Hub then { peer decides stay into Staying; peer decides leave }
      } -> Counting
    }
    state Counting { Hub decides count -> Done }
    final Done
  }`);
  const { agents } = await cast("hub a b");
  const peer = (move) => Poll.Peers({ bid: ({ send }) => send.bid({ n: 7 }), ...moves({ Asking: move }) });
  agents.a.serve(peer("stay"));
  agents.b.serve(peer("leave"));
  let staying;
  const Counting = ({ groups, send }) => ((staying = groups.Staying), send.count());
  await agents.hub.start(Poll.Hub({ Counting }), { roles: { Peers: ["a", "b"] } });
  expect(staying).toEqual([{ agent: "a", message: "bid", payload: { n: 7 } }]);
});

const { Job } = await load(`message start; message step; message cancel; message finish
protocol Job(Client, Worker, Log) with notices {
  initial state Start { Client start to Worker -> Running }
  state Running {
    Client cancel to Worker -> Cancelled
    initial state One { Worker step to Log -> Two }
    state Two { Log step to Worker -> Three }
    state Three { Worker finish to Client -> Done }
  }
  final Done, Cancelled
}`);

test.each(["thinks", "reconsiders"])("a choice that is still open survives notices, if it %s", async (kind) => {
  const { network, agents } = await cast("client worker log");
  const asked: Promise<boolean>[] = [];
  const cancel = async ({ send, won }) => {
    asked.push(won);
    await network.sleep(1000);
    return kind === "reconsiders" ? send.cancel().orReconsider() : send.cancel();
  };
  agents.worker.serve(Job.Worker({ ...moves({ One: "step" }), Three: never }));
  agents.log.serve(Job.Log(moves({ Two: "step" })));
  const client = Job.Client({ ...moves({ Start: "start" }), One: cancel, Two: cancel, Three: cancel });
  expect(await ending(agents.client.start(client, { roles: { Worker: "worker", Log: "log" } }))).toBe("Cancelled");
  expect(await Promise.all(asked)).toEqual([true]);
});

test("a choice that reconsiders, and loses the floor to a notice, is not asked again", async () => {
  const { agents } = await cast("client worker log");
  let asked = 0;
  const cancel = ({ send }) => (asked++, send.cancel().orReconsider());
  agents.worker.serve(Job.Worker({ ...moves({ One: "step" }), Three: never }));
  agents.log.serve(Job.Log({ Two: never }));
  const client = Job.Client({ ...moves({ Start: "start" }), One: cancel, Two: cancel, Three: cancel });
  const outcome = agents.client.start(client, { roles: { Worker: "worker", Log: "log" } });
  expect([await ending(outcome), asked]).toEqual(["Cancelled", 1]);
});

async function ring(prepare: (visitor, network) => unknown) {
  const { network, agents } = await cast("caller desk");
  const invitations: unknown[] = [];
  const visitor = await createAgent({ name: "visitor", transport: network, admit: (one) => invitations.push(one) > 0 });
  const prepared = prepare(visitor, network);
  agents.desk.serve(Reception.Desk(moves({ answer: "answer" })));
  const roles = { Visitor: "visitor", Desk: "desk" };
  const final = await ending(agents.caller.start(Reception.Caller(moves({ Start: "ring" })), { roles }));
  await network.sleep(10_000);
  return { final, invitations, prepared: await prepared, stats: visitor.stats().conversations };
}

test("an agent that is told only that it is not needed runs none of its code", async () => {
  const log: string[] = [];
  const role = Reception.Visitor({ ...spy(log), Start: () => log.push("asked") });
  const served = await ring((visitor) => visitor.serve(role, { onOutcome: () => log.push("outcome") }));
  expect(served).toMatchObject({ final: "Done", invitations: [{ from: "caller" }], stats: { open: 0, ended: 1 } });
  const joined = await ring((visitor) => visitor.join(role));
  expect(joined.prepared).toEqual({ final: "Done", finals: ["Done"], data: undefined });
  expect(log).toEqual([]);
});

test("but it must be serving", async () => {
  expect((await ring(() => {})).final).toBe("refused by visitor");
});

const { Watched } = await load(noticeCase("timer-of-a-bystander"));

test.each([
  ["is stopped", ({ send }) => send.ship(), "Done", []],
  ["is abandoned", ({ conversation }) => (conversation.abort(), never()), "aborted by seller", []],
  ["fires", never, "Late", ["init", "sent alarm", "end Late", "outcome"]],
])("a timer that a notice starts runs code only if it fires: it %s", async (_, act, final, expected) => {
  const { network, agents } = await cast("buyer seller dog");
  const log: string[] = [];
  agents.dog.serve(Watched.Watchdog(spy(log)), {
    onOutcome: () => log.push("outcome"),
    onAbandoned: () => log.push("!"),
  });
  const Waiting = (prompt) => network.sleep(1000).then(() => act(prompt));
  agents.seller.serve(Watched.Seller({ Waiting }), { onAbandoned() {} });
  const roles = { Seller: "seller", Watchdog: "dog" };
  expect(await ending(agents.buyer.start(Watched.Buyer(moves({ Start: "order" })), { roles }))).toBe(final);
  await network.sleep(10_000);
  expect(log).toEqual(expected);
});

const { Shift, Guarded } = await load(`message hello; message order; message ship; message alarm; message bye
protocol Shift(Buyer, Seller, Dog) with notices {
  initial state Start { Buyer hello to Dog -> Working; Buyer decides skip -> Working }
  state Working { call Guarded(Buyer, Seller, Dog) { _ -> Leaving } }
  state Leaving { Buyer bye to Dog -> Done }
  final Done
}
subprotocol Guarded(Buyer, Seller, Dog) {
  initial state Start { Buyer order to Seller -> Waiting }
  state Waiting { Seller ship to Buyer -> Shipped; after 30s: Dog alarm to Buyer -> Late }
  final Shipped, Late
}`);

test.each([
  ["hello", "ship", "init, on hello, on bye, end Done"],
  ["skip", "ship", "init, on bye, end Done"],
  ["skip", "", "init, >init, >sent alarm, >end Late, returned Guarded.Dog, on bye, end Done"],
  ["hello", "", "init, on hello, >init after hello, >sent alarm, >end Late, returned Guarded.Dog, on bye, end Done"],
])(
  "a call that a notice begins has hooks only if something written happens in it: %s, %s",
  async (first, move, all) => {
    const { agents } = await cast("buyer seller dog");
    const log: string[] = [];
    const outcome = agents.dog.join(Shift.Dog({ ...spy(log), calls: { "Guarded.Dog": Guarded.Dog(spy(log, ">")) } }));
    const seller = Guarded.Seller(move ? moves({ Waiting: move }) : { Waiting: never });
    agents.seller.serve(Shift.Seller({ calls: { "Guarded.Seller": seller } }));
    const calls = { "Guarded.Buyer": Guarded.Buyer(moves({ Start: "order" })) };
    const buyer = Shift.Buyer({ ...moves({ Start: first, Leaving: "bye" }), calls });
    await Promise.all([outcome, agents.buyer.start(buyer, { roles: { Seller: "seller", Dog: "dog" } })]);
    expect(log.join(", ")).toBe(all);
  },
);

test.each([
  [[], []],
  [["home"], ["init", "dropped home", "end Done"]],
])("a hub that has had only notices starts if it drops a member of %j", async (Homes, expected) => {
  const { Census } = await load(`message form
  protocol Census(Office, Clerk, Homes[0..]) with notices {
    initial state Start { Office decides begin -> Collecting }
    state Collecting { each home in Homes with Clerk within 1m { home form to Clerk } -> Counted }
    state Counted { Office decides close -> Done }
    final Done
  }`);
  const { agents } = await cast("office clerk home");
  const log: string[] = [];
  agents.clerk.serve(Census.Clerk(spy(log)));
  agents.home.serve(Census.Homes({ form: never }));
  const office = Census.Office(moves({ Start: "begin", Counted: "close" }));
  expect(await ending(agents.office.start(office, { roles: { Clerk: "clerk", Homes } }))).toBe("Done");
  await agents.clerk.close();
  expect(log).toEqual(expected);
});

test("grant is not asked of an agent that has had only notices", async () => {
  const { Census } = await load(`message form
  protocol Census(Office, Mayor, Clerk, Homes[0..]) with notices {
    initial state Start { Office decides begin -> Collecting }
    state Collecting { each home in Homes with Clerk { home form to Clerk } -> Counted }
    state Counted { Office decides close -> Done; Mayor decides close -> Done }
    final Done
  }`);
  const { agents } = await cast("office mayor clerk home");
  let asked = 0;
  agents.clerk.serve(Census.Clerk({ grant: ({ requests }) => (asked++, requests[0].from) }));
  agents.home.serve(Census.Homes(moves({ form: "form" })));
  agents.mayor.serve(Census.Mayor(moves({ Counted: "close" })));
  const office = Census.Office(moves({ Start: "begin", Counted: "close" }));
  const askedAfter = (Homes) =>
    agents.office.start(office, { roles: { Mayor: "mayor", Clerk: "clerk", Homes } }).then(() => asked);
  expect([await askedAfter([]), await askedAfter(["home"])]).toEqual([0, 1]);
});

test("a streamed message with a notice along waits for the acknowledgements of those before it", async () => {
  const { Feed } = await load(`stream message item; message open; message keep; message discard
  protocol Feed(Source, Sink) with notices {
    initial state Start { Sink open to Source then Source item to Sink then Source item to Sink -> Last }
    state Last { Source decides good and item to Sink -> Good; Source decides bad and item to Sink -> Bad }
    state Good { Sink keep to Source -> Done }
    state Bad { Sink discard to Source -> Done }
    final Done
  }`);
  // Only one of the two needs a notice.
  const waits: boolean[] = [];
  for (const Last of ["goodAndItem", "badAndItem"]) {
    const { network, agents } = await cast("source sink", { latency: 50 });
    const times: number[] = [];
    agents.source.serve(
      Feed.Source({ ...moves({ item: "item", Last }), sent: { item: () => times.push(network.clock.now()) } }),
    );
    const sink = Feed.Sink(moves({ Start: "open", Good: "keep", Bad: "discard" }));
    await agents.sink.start(sink, { roles: { Source: "source" } });
    waits.push(times[2]! > times[1]!);
  }
  expect(new Set(waits)).toEqual(new Set([false, true]));
});

test("one callee's handlers serve its variants with and without notices", async () => {
  const { Hire, Trust, Report } = await load(covered);
  const { agents } = await cast("client agency expert archive");
  const log: string[] = [];
  const Start = ({ last, send }) => send.report({ text: last?.topic ?? "untold" });
  const author = { calls: { "Report.Author": Report.Author({ Start }) } };
  const filing = Report.Archive({
    on: { report: ({ payload }) => log.push(payload.text) },
    end: ({ final }) => log.push(final),
  });
  const archive = { calls: { "Report.Archive": filing } };
  const reader = Report.Reader(moves({ Reading: "praise" }));
  const client = { Start: ({ send }) => send.brief({ topic: "tides" }), calls: { "Report.Reader": reader } };
  for (const { Expert } of [Hire, Trust]) agents.expert.serve(Expert(author));
  agents.agency.serve(Hire.Agency({}));
  agents.archive.serve(Hire.Accounts({ ...archive, ...moves({ Billing: "invoice", Refunding: "refund" }) }));
  agents.archive.serve(Trust.Library(archive));
  await agents.client.start(Hire.Client(client), {
    roles: { Agency: "agency", Expert: "expert", Accounts: "archive" },
  });
  await agents.client.start(Trust.Client(client), { roles: { Expert: "expert", Library: "archive" } });
  expect(log).toEqual(["untold", "Good", "tides", "Bad|Good"]);
});

test("a role under test meets no notice", async () => {
  const printer = Review.Printer(moves({ Accepted: "proofs", Rejected: "manuscript" }));
  const runs = await testRole(Review, printer, { runs: 8, loss: 0.1 });
  const told = runs.map(({ events }) => events.map(({ sends }) => sends.map(({ message }) => message).join()).join());
  expect(new Set(told)).toEqual(new Set(["submit,accept,proofs", "submit,reject,manuscript"]));

  const { Census } = await load(noticeCase("before-and-after-an-each"));
  const driver: any = await driveRole(Census, Census.Clerk({}), { sizes: { Homes: 1 } });
  await driver.as("Office").begin();
  await driver.as("Homes").form();
  await driver.as("Office").close();
  expect([driver.sent(), driver.events.length, (await driver.outcome()).final]).toEqual([[], 3, "Done"]);
});

test("a role under test that is not needed has an outcome with no data", async () => {
  const log: string[] = [];
  const visitor = Reception.Visitor({ ...spy(log), Start: never });
  const [run] = await testRole(Reception, visitor, { opener: "Caller", runs: 1 });
  expect([run!.outcome, log]).toEqual([{ final: "Done", finals: ["Done"], data: undefined }, []]);
});

const tender = (states: string) => `message a; message b; message ask; message bid; message offer; message best
protocol P(Buyer, Broker, Sellers[1..]) with notices {
  ${states}
  state Over { Broker best to Buyer -> Done }
  final Done
}
subprotocol Bid(Seller, Broker) { initial state Start { Seller bid to Broker -> Made } final Made }
subprotocol Chat(X, Y) { initial state Start { X b to Y then Y a to X -> Said } final Said }`;
const asking = (dialogue: string) => `{ each s in Sellers with Broker within 30s { ${dialogue} } -> Over }`;
const bidding = `state Bidding ${asking("s bid to Broker into Bidders")}`;

test.each([
  ["speak first", `initial state Start { Buyer b to Broker -> Bidding } ${bidding}`],
  [
    "speak first after the hub",
    `initial state Start { Buyer b to Broker then Broker a to Buyer -> Bidding } ${bidding}`,
  ],
  ["speak first after a call", `initial state Start { call Chat(Buyer, Broker) { Said -> Bidding } } ${bidding}`],
  [
    "begin a call",
    `initial state Start { Buyer b to Broker -> Bidding } state Bidding ${asking("call Bid(s, Broker) { Made into Bidders }")}`,
  ],
  [
    "must know the branch",
    `initial state Start { Buyer a to Broker -> Offering; Buyer b to Broker -> Bidding }
     state Offering ${asking("Broker ask to s then { s offer to Broker }")}
     state Bidding ${asking("Broker ask to s then { s bid to Broker into Bidders }")}`,
  ],
])("members that %s are told under the deadline, so one that is dead is only dropped", async (_, states) => {
  const { P, Bid, Chat } = await load(tender(states));
  const { agents } = await cast("buyer broker alive");
  const any = (move: string) => (prompt) => (prompt.send[move] ?? Object.values(prompt.send)[0])();
  const role = (factory, move: string, more = {}) =>
    factory(
      new Proxy(more, {
        get: (given, key: string) => given[key] ?? (/^([A-Z]|a$|ask|bid|offer)/.test(key) ? any(move) : undefined),
      }),
    );
  const calls = Object.fromEntries(
    Object.entries({ Bid, Chat }).flatMap(([name, roles]) =>
      Object.entries(roles ?? {}).map(([key, factory]) => [`${name}.${key}`, role(factory, "b")]),
    ),
  );
  const dropped: string[] = [];
  agents.broker.serve(role(P.Broker, "best", { calls, dropped: ({ agent }) => dropped.push(agent) }));
  const seller = ending(agents.alive.join(role(P.Sellers, "bid", { calls })));
  const roles = { Broker: "broker", Sellers: ["alive", "dead"] };
  const buyer = ending(agents.buyer.start(role(P.Buyer, "b", { calls }), { roles }));
  expect([await buyer, await seller, dropped]).toEqual(["Done", "Done", ["dead"]]);
});

test("a notice of its own does not wait for its sender's observers", async () => {
  const { P, Q } = await load(`message a; message b
protocol P(A, B, C) with notices { initial state S { call Q(A, B) { Ok -> T } } state T { C b to B -> Done } final Done }
subprotocol Q(X, Y) { initial state S { X a to Y -> Ok } final Ok }`);
  const { agents } = await cast("a b c");
  const slow = { a: never };
  agents.b.serve(P.B({ calls: { "Q.Y": Q.Y({ on: slow }) } }));
  const outcome = ending(agents.c.join(P.C(moves({ T: "b" }))));
  const calls = { "Q.X": Q.X({ ...moves({ S: "a" }), sent: slow }) };
  void agents.a.start(P.A({ calls }), { roles: { B: "b", C: "c" } });
  expect(await outcome).toBe("Done");
});

test("a runtime that lacks what generated code needs refuses to load it", async () => {
  const later = load(reception, (code) => code.replace('psc.requires("notices")', 'psc.requires("wishes")'));
  await expect(later).rejects.toThrow("uses wishes; upgrade psc-lang");
});
