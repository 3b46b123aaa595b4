// The rest of the language and the runtime, through a crash.
import { describe, expect, test } from "vitest";
import { generateKey } from "../../../src/runtime/index.js";
import { noticeCase } from "../../codegen/notices.js";
import {
  expectAllFinished,
  gate,
  load,
  News,
  NO_STORE,
  order,
  serving,
  SHIPPED,
  SILENCE,
  starting,
  World,
} from "./support.js";

const { Feed, Chat, Reply, Echo } = await load(`
protocol Feed(Source, Sink) {
  stream message token(n: int); message done
  initial state Writing { Source token to Sink -> Writing; Source done to Sink -> Done }
  final Done
}
message ask; message answer
protocol Chat(Asker, Answerer) {
  initial state Start { Asker ask to Answerer -> Asked }
  state Asked { call Reply(Asker, Answerer) { Answered -> Done } }
  final Done
}
subprotocol Reply(Creditor, Debtor) {
  initial state Owing { Debtor answer to Creditor -> Answered; Debtor ask to Creditor -> Clarifying }
  state Clarifying { call Reply(Debtor, Creditor) { Answered -> Owing } }
  final Answered
}
protocol Echo(Caller, Mirror) {
  message show(raw: bytes); message shown(raw: bytes)
  initial state Start { Caller show to Mirror then Mirror shown to Caller -> Done }
  final Done
}`);

/** Plays once for every `step`th commit of the victim, and crashes it there. */
async function atCommits(victim: string, step: number, play: (world: World, arm: () => void) => Promise<void>) {
  for (let count = 1; ; count += step) {
    const world = new World();
    let [left, point] = [count, { hits: 0 }];
    const node = () => world.nodes[victim]!;
    await play(
      world,
      () =>
        (point = node().atCommit(
          count % 2 ? "after" : "before",
          () => --left === 0,
          () => node().bounce(),
        )),
    );
    if (point.hits === 0) return expect(count).toBeGreaterThan(3 * step);
  }
}

test.each(["source", "sink"])("streamed messages arrive once and in order, at a crash of the %s", (victim) =>
  atCommits(victim, 7, async (world, arm) => {
    const count = ({ data, payload }) => data.push(payload.n);
    const Writing = ({ data, send }) => (data.length < 16 ? send.token({ n: data.length }) : send.done());
    const sink = await world.add("sink", serving(Feed.Sink({ init: () => [], on: { token: count } }), { window: 8 }));
    const source = await world.add(
      "source",
      starting(Feed.Source({ init: () => [], Writing, sent: { token: count } }), { Sink: "sink" }),
    );
    arm();
    await world.outcomes();
    expect([source.data.at(-1), sink.data.at(-1)]).toEqual(Array(2).fill([...Array(16).keys()]));
  }),
);

test.each(["asker", "answerer"])(
  "calls keep their own data, and what they share with their callers, at a crash of the %s",
  (victim) =>
    atCommits(victim, 3, async (world, arm) => {
      const note =
        (what) =>
        ({ data }) =>
          data.root.log.push(`${what}${data.depth}`);
      const init = (caller) => ({ root: caller.root ?? caller, depth: (caller.depth ?? 0) + 1, clear: false });
      const common = { init, returned: ({ data }) => (data.clear = true), end: note("end") };
      const calls = {
        "Reply.Creditor": Reply.Creditor({ ...common, on: { answer: note("answered"), ask: note("asked") } }),
        "Reply.Debtor": Reply.Debtor({
          ...common,
          Owing: ({ data, send }) => (data.clear || data.depth === 3 ? send.answer() : send.ask()),
        }),
      };
      await world.add("answerer", serving(Chat.Answerer({ init: () => ({ log: [] }), calls })));
      await world.add(
        "asker",
        starting(Chat.Asker({ init: () => ({ log: [] }), Start: ({ send }) => send.ask(), calls }), {
          Answerer: "answerer",
        }),
      );
      arm();
      expect(await world.outcomes()).toEqual({
        asker: "Done: asked1 answered3 end3 end2 answered1 end1",
        answerer: "Done: asked2 end3 answered2 end2 end1",
      });
    }),
);

test.each(["editor", "printer"])("a notice reaches its agent, at a crash of the %s", async (victim) => {
  const { Review } = await load(noticeCase("branch-that-a-third-party-acts-on"));
  await atCommits(victim, 1, async (world, arm) => {
    await world.add("printer", serving(Review.Printer(world.handlers({ Accepted: "proofs", Rejected: "manuscript" }))));
    await world.add("editor", serving(Review.Editor(world.handlers({ Reading: "reject" }))));
    await world.add(
      "author",
      starting(Review.Author(world.handlers({ Start: "submit" })), { Editor: "editor", Printer: "printer" }),
    );
    arm();
    expect(await world.outcomes()).toEqual({
      printer: "Done: manuscript",
      editor: "Done: submit reject",
      author: "Done: submit reject manuscript",
    });
  });
});

test("knowledge deepens with a store, and after a restart claims no more than is so", async () => {
  const world = new World();
  const known: any[] = [];
  const depths: number[] = [];
  const bye = gate("bye");
  const observe = ({ knowledge }) => void known.push(knowledge);
  const reader = await world.add(
    "reader",
    serving(
      News.Readers(
        world.handlers({
          on: {
            news: ({ knowledge }) => depths.push(knowledge.depth),
            bye: ({ knowledge }) => depths.push(knowledge.depth),
          },
        }),
      ),
    ),
  );
  await world.add(
    "source",
    starting(News.Source(world.handlers({ Start: "news", bye, sent: { news: observe, bye: observe } })), {
      Readers: ["reader"],
    }),
  );
  await world.run(SILENCE);
  expect(known.map(({ depth }) => depth)).toEqual([1]);
  await reader.restart();
  bye.open();
  await world.outcomes();
  expect([known.map(({ depth }) => depth), depths]).toEqual([
    [2, 1],
    [0, 0],
  ]);
});

test.each(["caller", "mirror"])(
  "a payload of a megabyte survives a crash of the %s halfway through",
  async (victim) => {
    let bytes = 0;
    const world: World = new World({
      tap: (datagram) => {
        if (bytes < 500_000 && (bytes += datagram.bytes.length) >= 500_000) world.nodes[victim]!.bounce();
      },
    });
    const raw = Buffer.alloc(1_000_000, "a kettle boils");
    await world.add("mirror", serving(Echo.Mirror({ shown: ({ last, send }) => send.shown(last) })));
    const caller = await world.add(
      "caller",
      starting(
        Echo.Caller({
          init: () => ({}),
          Start: ({ send }) => send.show({ raw }),
          on: { shown: ({ data, payload }) => (data.raw = payload.raw) },
        }),
        { Mirror: "mirror" },
      ),
    );
    await world.outcomes();
    expect([world.nodes[victim]!.lives, raw.equals(caller.data[0].raw)]).toEqual([2, true]);
  },
);

test.each([
  ["stores", {}],
  ["no stores", NO_STORE],
])("with keys, an agent comes back among peers with %s", async (_, options) => {
  const keys = { buyer: generateKey(), shop: generateKey(), bank: generateKey() };
  const roster = Object.fromEntries(Object.entries(keys).map(([name, { publicKey }]) => [name, { publicKey }]));
  const sent: Buffer[] = [];
  const world = new World({ tap: ({ bytes }) => void sent.push(Buffer.from(bytes)) });
  const Charging = gate("paid");
  const { shop } = await order(
    world,
    { bank: { Charging } },
    {
      buyer: { key: keys.buyer, roster, ...options },
      shop: { key: keys.shop, roster },
      bank: { key: keys.bank, roster, ...options },
    },
  );
  await world.run(SILENCE);
  expect(world.keys("bank", "Charging")).toHaveLength(1);
  shop.crash();
  Charging.open();
  await shop.restart(5 * SILENCE);
  expect(await world.outcomes()).toEqual(SHIPPED);
  expect(Buffer.concat(sent).includes("kettle")).toBe(false);
  await expectAllFinished(world);
});

test("an order ends on a network that loses, repeats and reorders, with a crash of everyone", async () => {
  for (let seed = 1; seed <= 5; seed++) {
    const world = new World({ seed, loss: 0.2, duplicate: 0.2, reorder: 0.2 });
    const nodes = await order(world);
    const points = [
      nodes.buyer.atCommit("after", { status: "ended" }, () => nodes.buyer.bounce()),
      nodes.shop.atCommit("after", { view: "Charging" }, () => nodes.shop.bounce()),
      nodes.bank.atCommit("before", { status: "open" }, () => nodes.bank.bounce()),
    ];
    expect([await world.outcomes(), points]).toEqual([SHIPPED, Array(3).fill({ hits: 1 })]);
  }
});

describe("a stream of chunks", () => {
  async function film(world: World) {
    const chunks: number[] = [];
    const read = async (stream) => {
      for await (const { bytes } of stream) chunks.push(bytes[0]);
    };
    const screen = await world.add("screen", (agent) => agent.serveStream("frames", read));
    const camera = await world.add("camera");
    const stream = camera.agent.openStream("frames", { to: ["screen"] });
    await world.settle(stream.write(Uint8Array.of(1)));
    return { screen, camera, stream, chunks };
  }

  test("runs between agents with stores, and leaves no row", async () => {
    const world = new World();
    const { screen, stream, chunks } = await film(world);
    await world.settle(stream.write(Uint8Array.of(2)).then(() => stream.end()));
    expect([chunks, await screen.rows()]).toEqual([[1, 2], []]);
  });

  test("is not durable, and ends when its reader restarts", async () => {
    const world = new World();
    const { screen, stream } = await film(world);
    await world.run(100);
    await screen.restart();
    await expect(world.settle(stream.write(Uint8Array.of(2)).then(() => stream.end()))).rejects.toMatchObject({
      reason: "restarted",
    });
  });
});

test.each([
  ["no store", NO_STORE],
  ["a store", {}],
])("a busy sender cannot starve a peer with %s that reconsiders at each event", async (_, options) => {
  const { Job } = await load(`protocol Job(Worker, Client) {
    message progress; message cancel
    initial state Start { Worker progress to Client -> Working }
    state Working { Worker progress to Client -> Working; Client cancel to Worker -> Cancelled }
    final Cancelled
  }`);
  const world = new World();
  await world.add(
    "client",
    serving(Job.Client(world.handlers({ Working: ({ send }) => send.cancel().orReconsider() }))),
    options,
  );
  const progress = ({ send }) => send.progress();
  await world.add(
    "worker",
    starting(Job.Worker({ Start: progress, Working: progress }), { Client: "client" }),
    NO_STORE,
  );
  expect(await world.outcomes(undefined, 200)).toEqual({ client: "Cancelled: progress cancel", worker: "Cancelled:" });
});
