// Agents act a second or so apart, so that no outcome depends on how fast the runtime is.
import { createHash } from "node:crypto";
import type { Agent, IncomingStream } from "psc-lang/runtime";
import { Clarification, Reply } from "../generated/clarification.js";
import { Echo, Job, Question, Raffle, Survey, type Sample } from "../generated/constructs.js";
import { ContractNet, type ContractNetParticipantsHandlers } from "../generated/contract-net.js";
import { Purchase, PurchaseSeller, type PurchaseQuotePayload } from "../generated/purchase.js";
import { Perform, Subcontracting } from "../generated/subcontracting.js";
import { Compensate, Reserve, Trip } from "../generated/travel-saga.js";
import { Motion, Voting } from "../generated/voting.js";
import type { Scenario, Tools } from "./scenario.js";

type Part = Scenario["agents"][string];

const digest = (bytes: Uint8Array) =>
  `${bytes.length} bytes ${createHash("sha256").update(bytes).digest("hex").slice(0, 12)}`;
const pattern = (length: number) => Uint8Array.from({ length }, (_, index) => (index * index) % 251);

// Purchase

const quote: PurchaseQuotePayload = { price: 400 };
const roles = { Seller: "seller", Advisor: "advisor" };
const buying = (print: Tools["print"], signal?: AbortSignal) => (agent: Agent) =>
  agent.start(
    Purchase.Buyer({
      Start: ({ send }) => send.request({ item: "théière" }),
      Quoted: ({ last, send }) => send.ask({ price: -last.price }),
      Advised: ({ last, send }) => (last.buy ? send.accept() : send.reject()),
      on: { quote: ({ from, payload }) => print(from, payload), advice: ({ from, payload }) => print(from, payload) },
    }),
    signal ? { roles, signal } : { roles },
  );
const buyer: Part = (agent, { print }) => buying(print)(agent);
const seller: Part = (agent, { print }) =>
  agent.join(
    PurchaseSeller({
      quote: ({ send, names }) => (print(names.Buyer, names.Seller), send.quote(quote)),
      on: { request: ({ payload }) => print(payload), accept: ({ from }) => print("accept", from) },
    }),
  );
const advisor =
  (delay: number): Part =>
  (agent, { print, sleep }) =>
    agent.join(
      Purchase.Advisor({
        Consulting: async ({ event, send }) => {
          print(event.message, event.from, event.payload);
          await sleep(delay);
          return send.advice({ buy: true });
        },
      }),
    );

const purchase: Scenario = { closes: 10, agents: { buyer, seller, advisor: advisor(1000) } };

/** The others wait for longer than `silence`, and probe. */
const probes: Scenario = { closes: 100, agents: { buyer, seller, advisor: advisor(75_000) } };

const silence: Scenario = { closes: 100, crashes: { advisor: 5 }, agents: { buyer, seller, advisor: advisor(8000) } };

const restart: Scenario = { closes: 100, restarts: { advisor: 5 }, agents: { buyer, seller, advisor: advisor(8000) } };

const abort: Scenario = {
  closes: 10,
  agents: {
    buyer,
    seller,
    advisor: (agent, { sleep }) =>
      agent.join(
        Purchase.Advisor({
          Consulting: async ({ conversation, send }) => {
            await sleep(1000);
            conversation.abort("no opinion");
            return send.advice({ buy: false });
          },
        }),
      ),
  },
};

const signal: Scenario = {
  closes: 10,
  agents: {
    buyer: (agent, { print, sleep }) => {
      const controller = new AbortController();
      void sleep(1000).then(() => controller.abort("too slow"));
      return buying(print, controller.signal)(agent);
    },
    seller,
    advisor: advisor(5000),
  },
};

const refusal: Scenario = {
  closes: 10,
  options: {
    advisor: { admit: ({ from, protocol, role }) => `${from} ${protocol}.${role}` !== "buyer Purchase.Advisor" },
  },
  agents: {
    buyer,
    seller,
    advisor: (agent) => void agent.serve(Purchase.Advisor({ Consulting: ({ send }) => send.advice({ buy: true }) })),
  },
};

// Payloads

const sample = (size: number): Sample => ({
  text: "naïve 🙂",
  flag: true,
  real: -0.1,
  whole: -(2 ** 53 - 1),
  natural: 2 ** 53 - 1,
  small: -5,
  raw: pattern(size),
  any: { list: [null, false, true, -70, 1.5, "x"], empty: {} },
  task: { title: "all", parts: [{ title: "one", priority: "high", parts: [] }] },
  grid: [[1, 64], [], [-8192]],
  nothing: [{}, {}],
  b: 2,
  i: 9,
});
const echo = (size: number): Scenario["agents"] => ({
  caller: (agent, { print }) =>
    agent.start(
      Echo.Caller({
        Start: ({ send }) => send.show({ sample: sample(size) }),
        on: { shown: ({ payload: { sample } }) => print({ ...sample, raw: digest(sample.raw) }) },
      }),
      { roles: { Mirror: "mirror" } },
    ),
  mirror: (agent, { print }) =>
    agent.join(
      Echo.Mirror({
        shown: ({ last, send }) => send.shown({ sample: { ...last.sample, flag: false, real: Infinity } }),
        on: { show: ({ payload: { sample } }) => print({ ...sample, raw: digest(sample.raw) }) },
      }),
    ),
});

const large: Scenario = { closes: 10, lossy: true, agents: echo(14_000) };
const keyed: Scenario = { closes: 10, keyed: true, agents: echo(1500) };

// Races and timers

/** The first job is cancelled with a proposal, the second with a request, and the third expires. */
const jobs: Scenario = {
  closes: 30,
  agents: {
    client: async (agent, { print, sleep }) => {
      const role = Job.Client<string | undefined, { why: string | undefined; seen: number[] }>({
        init: (why) => ({ why, seen: [] }),
        Idle: ({ send }) => send.start(),
        Working: async ({ data, send, pass, won }) => {
          if (data.why === undefined) return pass();
          await sleep(2500);
          void won.then((happened) => print("won", happened));
          return send.cancel({ why: data.why });
        },
        on: { progress: ({ data, payload }) => data.seen.push(payload.percent) },
      });
      for (const input of ["enough", "long ".repeat(220), undefined]) {
        const { final, data } = await agent.start(role, {
          roles: { Worker: "worker" },
          input,
          timers: { "Job.Running": 3500 },
        });
        print(final, data.seen);
      }
    },
    worker: (agent, { print, sleep }) =>
      void agent.serve(
        Job.Worker({
          init: () => ({ percent: 0 }),
          Working: async ({ data, send }) => {
            await sleep(1000);
            return data.percent < 100 ? send.progress({ percent: data.percent + 10 }).orReconsider() : send.done();
          },
          sent: { progress: ({ data, payload }) => (data.percent = payload.percent) },
          on: { cancel: ({ payload }) => print(payload.why.length) },
        }),
        { onOutcome: ({ final, data }) => print(final, data) },
      ),
  },
};

const player =
  (ticket: number): Part =>
  (agent, { print }) =>
    agent.join(
      Raffle.Players({
        Open: ({ send }) => send.enter({ ticket }),
        on: {
          enter: ({ from, payload }) => print(from, payload),
          win: () => print("win"),
          lose: () => print("lose"),
        },
        sent: { enter: ({ to }) => print("entered", [...to].sort()) },
      }),
    );

/** Both ask for the floor, and the host grants the second. */
const race: Scenario = {
  closes: 10,
  agents: {
    host: (agent, { print }) =>
      agent.start(
        Raffle.Host({
          Start: ({ send }) => send.open(),
          grant: ({ requests }) => (print(requests.map(({ from, waited }) => `${from} ${waited}`).sort()), "bob"),
          Drawing: ({ send }) => send.winAndLose(send.winAndLose.candidates.Winners.filter((name) => name === "ann")),
          on: { enter: ({ from, payload }) => print(from, payload) },
          picked: { Winners: ({ agents }) => print(agents) },
        }),
        { roles: { Players: ["ann", "bob"] } },
      ),
    ann: player(1),
    bob: player(2),
  },
};

// Groups

const bidding = (price: number | undefined, delay: number, sleep: Tools["sleep"]): ContractNetParticipantsHandlers => ({
  Bidding: async ({ send }) => (
    await sleep(delay),
    price === undefined ? send.refuse({ reason: "busy" }) : send.propose({ price })
  ),
  Working: ({ conversation, send }) => send.inform({ result: `done by ${conversation.self}` }),
});
const bidder =
  (price: number | undefined, delay: number): Part =>
  (agent, { sleep }) =>
    agent.join(ContractNet.Participants(bidding(price, delay, sleep)));

const deadline: Scenario = {
  closes: 30,
  agents: {
    initiator: (agent, { print }) =>
      agent.start(
        ContractNet.Initiator({
          cfp: ({ send }) => send.cfp({ task: "plough" }),
          Choosing: ({ groups, send }) => {
            print(groups.Proposers.map(({ agent, message, payload }) => `${agent} ${message} ${payload.price}`).sort());
            return send.pickWinners(
              groups.Proposers.filter(({ payload }) => payload.price < 70).map(({ agent }) => agent),
            );
          },
          reject: ({ send }) => send.reject(),
          accept: ({ send }) => send.accept(),
          dropped: ({ agent, reason }) => print("dropped", agent, reason),
          on: { inform: ({ payload }) => print(payload) },
          decided: { done: () => print("done") },
        }),
        { roles: { Participants: ["cheap", "dear", "busy", "late"] }, timers: { "ContractNet.Bidding.within": 5000 } },
      ),
    cheap: bidder(60, 1000),
    dear: bidder(90, 2000),
    busy: bidder(undefined, 3000),
    late: bidder(10, 9000),
  },
};

const panellist =
  (keen: boolean, delay: number): Part =>
  (agent, { sleep }) =>
    agent.join(
      Survey.Panel({
        calls: {
          "Question.Member": Question.Member({
            Asked: async ({ send }) => (await sleep(delay), keen ? send.yes() : send.no()),
          }),
        },
      }),
    );

const survey: Scenario = {
  closes: 10,
  agents: {
    asker: (agent, { print }) =>
      agent.start(
        Survey.Asker({
          calls: {
            "Question.Asker": Question.Asker({
              Start: ({ send }) => send.question(),
              end: ({ final }) => print(final),
            }),
          },
        }),
        { roles: { Panel: ["ann", "bob"] } },
      ),
    ann: panellist(true, 1000),
    bob: panellist(false, 2000),
  },
};

// Calls

const debtor = (print: Tools["print"], questions: number) => {
  let left = questions;
  return Reply.Debtor({
    init: (_caller: unknown, { last }) => ({ asked: last.question }),
    Owing: ({ data, send }) =>
      left-- > 0 ? send.ask({ question: `why ${data.asked}` }) : send.answer({ text: `because ${data.asked}` }),
    returned: ({ call, final }) => print(call, final),
    sent: { answer: ({ to, payload }) => print(to, payload.text) },
  });
};

const recursion: Scenario = {
  closes: 10,
  agents: {
    asker: (agent, { print }) =>
      agent.start(
        Clarification.Asker({
          Start: ({ send }) => send.ask({ question: "so?" }),
          calls: {
            "Reply.Debtor": debtor(print, 1),
            "Reply.Creditor": Reply.Creditor({ on: { answer: ({ payload }) => print(payload.text) } }),
          },
        }),
        { roles: { Answerer: "answerer" } },
      ),
    answerer: (agent, { print }) => agent.join(Clarification.Answerer({ calls: { "Reply.Debtor": debtor(print, 2) } })),
  },
};

const firm: Part = (agent, { print }) =>
  agent.join(
    Subcontracting.Firms({
      calls: {
        "Perform.Contractor": Perform.Contractor({
          Deciding: ({ send, conversation }) => {
            const [hired] = [...(send.order?.candidates.hired ?? [])].sort();
            print("hires", hired);
            return hired && send.order
              ? send.order({ task: "dig" }, hired)
              : send.deliver({ result: conversation.self });
          },
          Finishing: ({ event, conversation, send }) =>
            event.message === "deliver"
              ? send.deliver({ result: `${event.payload.result} ${conversation.self}` })
              : send.fail({ reason: "no" }),
        }),
      },
    }),
  );

/** Each firm first hears of the conversation one call deeper. */
const chain: Scenario = {
  closes: 10,
  agents: {
    customer: (agent, { print }) =>
      agent.start(
        Subcontracting.Customer({
          Start: ({ send }) => send.order({ task: "build" }, "north"),
          calls: { "Perform.Client": Perform.Client({ on: { deliver: ({ payload }) => print(payload) } }) },
        }),
        { roles: { Firms: ["north", "south", "west"] } },
      ),
    north: firm,
    south: firm,
    west: firm,
  },
};

const supplying = ({ print, sleep }: Tools, delay: number) => {
  let busy = true;
  return {
    "Reserve.Supplier": Reserve.Supplier({
      Asked: async ({ conversation, send }) => (
        await sleep(delay),
        send.held({ reference: conversation.self, price: 100 })
      ),
    }),
    "Compensate.Supplier": Compensate.Supplier({
      Asked: async ({ last, send }) => {
        print("undo", last);
        await sleep(delay);
        return busy ? ((busy = false), send.busy()) : send.undone();
      },
    }),
  };
};

/** Parallel calls, services, and a timer whose move has a payload. */
const saga: Scenario = {
  closes: 30,
  agents: {
    traveller: (agent, { print }) =>
      agent.start(
        Trip.Traveller({
          Start: ({ send }) => send.book({ destination: "Leeds", nights: 2 }),
          on: { sorry: ({ payload }) => print(payload) },
        }),
        { roles: { Agency: "agency", Airline: "airline", Hotel: "hotel", Bank: "bank" } },
      ),
    agency: (agent, { print }) =>
      agent.join(
        Trip.Agency({
          Paying: ({ send }) => send.charge({ amount: 200 }),
          booked: ({ send }) => send.booked({ flight: "f", room: "r" }),
          Apologising: ({ send }) => send.sorry({ reason: "not paid" }),
          calls: {
            "Reserve.Customer": Reserve.Customer({
              Start: ({ names, send }) => send.reserve({ details: names.Supplier }),
              on: { held: ({ payload }) => print(payload) },
            }),
            "Compensate.Customer": Compensate.Customer({
              Start: ({ send }) => send.undo({ reference: "first" }),
              undo: ({ send }) => send.undo({ reference: "again" }),
              on: { undone: ({ from }) => print("undone", from) },
            }),
          },
        }),
      ),
    airline: (agent, tools) => agent.join(Trip.Airline({ calls: supplying(tools, 1000) })),
    hotel: (agent, tools) => agent.join(Trip.Hotel({ calls: supplying(tools, 2000) })),
    bank: (agent) => agent.join(Trip.Bank({ Charging: ({ send }) => send.declined({ reason: "no funds" }) })),
  },
};

interface Member {
  amends: boolean;
  readonly aye: boolean;
}

const debating = ({ print, sleep }: Tools, delay: number) => ({
  "Motion.Mover": Motion.Mover<Member>({
    Pending: ({ pass }) => pass(),
    Debate: ({ pass }) => pass(),
    Balloting: async ({ data, send }) => (await sleep(delay), data.aye ? send.aye() : send.nay()),
    end: ({ final }) => print("moved", final),
  }),
  "Motion.Others": Motion.Others<Member>({
    Pending: async ({ send }) => (await sleep(delay), send.second()),
    Debate: async ({ data, send, pass }) =>
      data.amends ? (await sleep(delay), send.amend({ text: "coffee" })) : pass(),
    Balloting: async ({ data, send }) => (await sleep(delay), data.aye ? send.aye() : send.nay()),
    sent: { amend: ({ data }) => (data.amends = false) },
    end: ({ final }) => print("heard", final),
  }),
});

/** An amendment: a recursive call in which the members swap roles. */
const meeting: Scenario = {
  closes: 40,
  agents: {
    mover: (agent, tools) =>
      agent.start(
        Voting.Mover<Member, Member, Member, Member>({
          Start: ({ send }) => send.move({ text: "tea" }),
          calls: debating(tools, 1000),
        }),
        {
          roles: { Chair: "chair", Others: ["ann", "bob"] },
          input: { amends: false, aye: true },
        },
      ),
    chair: (agent, { print }) =>
      agent.join(
        Voting.Chair({
          calls: {
            "Motion.Chair": Motion.Chair({
              Closed: ({ send }) => send.ballot(),
              carried: ({ groups, send }) => send.carried({ ayes: groups.Ayes.length, noes: groups.Noes.length }),
              defeated: ({ groups, send }) => send.defeated({ ayes: groups.Ayes.length, noes: groups.Noes.length }),
              sent: { carried: ({ payload }) => print(payload) },
            }),
          },
        }),
        { timers: { "Motion.Debate": 6000 } },
      ),
    ann: (agent, tools) =>
      agent.join(Voting.Others<Member, Member, Member, Member>({ calls: debating(tools, 2000) }), {
        input: { amends: true, aye: true },
      }),
    bob: (agent, tools) =>
      agent.join(Voting.Others<Member, Member, Member, Member>({ calls: debating(tools, 3000) }), {
        input: { amends: false, aye: false },
      }),
  },
};

// Streams

const reader =
  (window: number, delay: number, limit = Infinity): Part =>
  (agent, { print, sleep }) =>
    void agent.serveStream(
      "frames",
      async (stream: IncomingStream) => {
        print(stream.from, stream.to);
        let count = 0;
        try {
          for await (const { bytes } of stream) {
            print(digest(bytes));
            await sleep(delay);
            if (++count === limit) return stream.abort("seen enough");
          }
          print("end");
        } catch (error) {
          print(error);
        }
      },
      { window },
    );
const camera: Part = async (agent, { print }) => {
  const stream = agent.openStream("frames", { to: ["screen", "archive"] });
  for (const size of [1, 0, 1500, 7, 8]) await stream.write(pattern(size));
  await stream.end();
  print("window", stream.window);
};

const stream: Scenario = { closes: 20, agents: { camera, screen: reader(2, 1000), archive: reader(100, 100) } };
const streamAbort: Scenario = { closes: 20, agents: { camera, screen: reader(1, 1000, 2), archive: reader(1, 100) } };

export const scenarios: Record<string, Scenario> = {
  purchase,
  probes,
  silence,
  restart,
  abort,
  signal,
  refusal,
  large,
  keyed,
  jobs,
  race,
  deadline,
  survey,
  recursion,
  chain,
  saga,
  meeting,
  stream,
  "stream-abort": streamAbort,
};
