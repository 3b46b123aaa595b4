import {
  AbandonedError,
  createAgent,
  generateKey,
  loadKey,
  loadRoster,
  memoryNetwork,
  PayloadError,
  sequenceDiagram,
  systemClock,
  udp,
  withFaults,
  type AbandonReason,
  type Agent,
  type AgentEvent,
  type AgentKey,
  type AgentStats,
  type Choice,
  type Clock,
  type Conversation,
  type Invitation,
  type Knowledge,
  type MemoryOptions,
  type OpenOptions,
  type Outcome,
  type Receive,
  type Roster,
  type Service,
  type Socket,
  type Transport,
} from "psc-lang/runtime";
import type { Role } from "psc-lang/runtime/v1";
import { Clarification, Reply } from "../generated/clarification.js";
import { Purchase, type PurchaseBuyerHandlers, type PurchaseSellerShape } from "../generated/purchase.js";
import { Compensate, Reserve, Trip } from "../generated/travel-saga.js";

interface Till {
  readonly price: number;
  knowledge?: Knowledge;
}

const seller: Role<PurchaseSellerShape, number, Till> = Purchase.Seller<number, Till>({
  init: async (price) => ({ price }),
  quote: ({ data, send }): Choice<"quote"> => send.quote({ price: data.price }),
  sent: { quote: ({ data, knowledge }) => (data.knowledge = knowledge) },
});

class Buyer implements PurchaseBuyerHandlers {
  constructor(private readonly most: number) {}
  Start: PurchaseBuyerHandlers["Start"] = ({ send }) => send.request({ item: "kettle" });
  Quoted: PurchaseBuyerHandlers["Quoted"] = ({ last, send }) =>
    last.price <= this.most ? send.accept() : send.reject();
  Advised: PurchaseBuyerHandlers["Advised"] = ({ send }) => send.reject();
}
const buyer = Purchase.Buyer(new Buyer(50));
const roles = { Seller: "mirror", Advisor: "nobody" };

async function buy(shop: Agent, me: Agent, price: number): Promise<string> {
  const sold: Promise<Outcome<"Sold" | "Declined", Till>> = shop.join(seller, { input: price });
  const [{ data, finals }, { final }] = await Promise.all([sold, me.start(buyer, { roles })]);
  await Promise.all([me.close(), shop.close()]);
  return `${final} ${finals.join()} ${data.price} ${typeof data.knowledge?.depth}`;
}

/** A transport of the user's own, with only the members that the release asks for. */
function ownTransport(opened: string[]): Transport {
  const receivers = new Map<string, Receive>();
  const system = systemClock();
  const clock: Clock = {
    now: () => system.now(),
    after: (delay, task) => {
      const timer = system.after(delay, task);
      return { cancel: () => timer.cancel() };
    },
    soon: (task) => system.soon(task),
  };
  return {
    async open(name: string, options?: OpenOptions): Promise<Socket> {
      opened.push(`${name} ${options?.encrypted} ${options?.addressOf("mirror")}`);
      return {
        address: name,
        clock,
        random: (bytes) => bytes.set(crypto.getRandomValues(new Uint8Array(bytes.length))),
        resolve: (peer) => peer,
        send(datagram, to) {
          const copy = new Uint8Array(datagram);
          setImmediate(() => receivers.get(to)?.(copy, name));
        },
        listen: (receive) => void receivers.set(name, receive),
        close: async () => void receivers.delete(name),
      };
    },
  };
}

export default async function (print: (...values: unknown[]) => void, folder: string): Promise<void> {
  print(
    "default network:",
    await buy(await createAgent({ name: "mirror" }), await createAgent({ name: "caller" }), 40),
  );

  const faults: MemoryOptions = { seed: 3, latency: 5, duplicate: 0.2, reorder: 0.2, corrupt: 0.1, rush: true };
  const transport = withFaults(memoryNetwork(faults), { loss: 0.2, seed: 7 });
  print(
    "faults:",
    await buy(await createAgent({ name: "mirror", transport }), await createAgent({ name: "caller", transport }), 60),
  );

  const shop = await createAgent({ name: "mirror", transport: udp({ host: "127.0.0.1", port: 0 }) });
  print(
    "udp:",
    await buy(shop, await createAgent({ name: "caller", transport: udp({ peers: { mirror: shop.address } }) }), 40),
  );

  const roster: Roster = await loadRoster(`${folder}/keys/roster.yaml`);
  const keys: AgentKey[] = [await loadKey(`${folder}/keys/mirror.key`), await loadKey(`${folder}/keys/caller.key`)];
  print("roster:", roster);
  print(
    "keys:",
    keys.map(({ publicKey }) => publicKey),
    generateKey().publicKey.slice(0, 12),
  );
  const opened: string[] = [];
  const own = ownTransport(opened);
  const keyed = (name: string, key: AgentKey) => createAgent({ name, key, roster, transport: own });
  print("own transport:", await buy(await keyed("mirror", keys[0]!), await keyed("caller", keys[1]!), 40), opened);

  await monitoring(print);
  await failures(print);
  await calls(print);
}

async function monitoring(print: (...values: unknown[]) => void): Promise<void> {
  const transport = memoryNetwork();
  const log: AgentEvent[] = [];
  const admit = ({ from }: Invitation) => from !== "mallory";
  const shop = await createAgent({
    name: "mirror",
    transport,
    admit,
    maxConversations: 9,
    onEvent: (event) => log.push(event),
  });
  const service: Service = shop.serve(seller, { input: 40 });
  for (const name of ["me", "mallory", "latecomer"]) {
    if (name === "latecomer") service.stop();
    const agent = await createAgent({ name, transport });
    print(
      name,
      await agent.start(buyer, { roles }).then(
        ({ final }) => final,
        (error: AbandonedError) => error,
      ),
    );
    await agent.close();
  }
  const {
    conversations: { open, started, ended, abandoned, refused },
    datagrams,
  }: AgentStats = shop.stats();
  print({ open, started, ended, abandoned, refused }, datagrams.received > 0);
  for (const event of log) {
    if (event.type === "sent") print(event.agent, event.type, event.message, event.to, event.payload);
    if (event.type === "received") print(event.agent, event.type, event.message, event.from);
    if (event.type === "ended") print(event.agent, event.type, event.final);
    if (event.type === "refused") print(event.agent, event.type, event.from, event.reason);
  }
  print(
    sequenceDiagram(log)
      .split("\n")
      .filter((line) => line.includes("->>")),
  );
  await shop.close();
}

async function failures(print: (...values: unknown[]) => void): Promise<void> {
  const transport = memoryNetwork({ rush: true });
  const shop = await createAgent({ name: "mirror", transport });
  const me = await createAgent({ name: "me", transport, silence: 3000 });
  const reasonOf = (error: unknown): AbandonReason | undefined =>
    error instanceof AbandonedError ? error.reason : undefined;
  const attempt = async (quote: Parameters<typeof Purchase.Seller>[0]["quote"]) => {
    const role = Purchase.Seller({ quote, end: ({ final, error }) => print("end", final, reasonOf(error)) });
    const results = await Promise.allSettled([shop.join(role), me.start(buyer, { roles })]);
    print(results.map((result) => (result.status === "rejected" ? reasonOf(result.reason) : result.value.final)));
  };
  await attempt(({ send }) => {
    try {
      return send.quote({ price: -1 });
    } catch (error) {
      print("invalid payload", error instanceof PayloadError);
      return send.quote({ price: 1 });
    }
  });
  await attempt(() => {
    throw new Error("out of stock");
  });
  await attempt(({ conversation, send }) => {
    const { id, self }: Conversation = conversation;
    print(self, id.length);
    conversation.abort("closed today");
    return send.quote({ price: 1 });
  });
  transport.partition("me");
  print(await me.start(buyer, { roles }).catch(reasonOf));
  transport.heal();
  await Promise.all([me.close(), shop.close()]);
}

async function calls(print: (...values: unknown[]) => void): Promise<void> {
  const transport = memoryNetwork({ rush: true });
  const names = ["traveller", "agency", "airline", "hotel", "bank"];
  const agents = await Promise.all(names.map((name) => createAgent({ name, transport, idle: 5000 })));
  const [traveller, agency, airline, hotel, bank] = agents as [Agent, Agent, Agent, Agent, Agent];

  interface Ledger {
    answers: string[];
  }
  const debtor = Reply.Debtor({
    init: (caller: Ledger) => caller,
    Owing: ({ send }) => send.answer({ text: "At six." }),
    sent: { answer: ({ data, payload }) => data.answers.push(payload.text) },
  });
  const input: Ledger = { answers: [] };
  const answerer = Clarification.Answerer({ init: (ledger: Ledger) => ledger, calls: { "Reply.Debtor": debtor } });
  const asker = Clarification.Asker({
    init: (): Ledger => ({ answers: [] }),
    Start: ({ send }) => send.ask({ question: "When?" }),
    calls: { "Reply.Debtor": debtor },
  });
  const [answered] = await Promise.all([
    agency.join(answerer, { input }),
    traveller.start(asker, { roles: { Answerer: "agency" } }),
  ]);
  print(answered.final, answered.data.answers);

  // The services are never told that the trip is booked, and end their parts when they have been idle.
  const supplier = {
    "Reserve.Supplier": Reserve.Supplier({ Asked: ({ send }) => send.held({ reference: "r", price: 1 }) }),
    "Compensate.Supplier": Compensate.Supplier({ Asked: ({ send }) => send.undone() }),
  };
  const outcomes = await Promise.all([
    airline.join(Trip.Airline({ calls: supplier })),
    hotel.join(Trip.Hotel({ calls: supplier })),
    bank.join(Trip.Bank({ Charging: ({ send }) => send.paid({ receipt: "1" }) })),
    agency.join(
      Trip.Agency({
        Paying: ({ send }) => send.charge({ amount: 2 }),
        booked: ({ send }) => send.booked({ flight: "f", room: "r" }),
        Apologising: ({ send }) => send.sorry({ reason: "no" }),
        calls: {
          "Reserve.Customer": Reserve.Customer({ Start: ({ send }) => send.reserve({ details: "d" }) }),
          "Compensate.Customer": Compensate.Customer({
            Start: ({ send }) => send.undo({ reference: "r" }),
            undo: ({ send }) => send.undo({ reference: "r" }),
          }),
        },
      }),
    ),
    traveller.start(Trip.Traveller({ Start: ({ send }) => send.book({ destination: "York", nights: 1 }) }), {
      roles: { Agency: "agency", Airline: "airline", Hotel: "hotel", Bank: "bank" },
    }),
  ]);
  print(
    "may be booked:",
    outcomes.map(({ finals }) => (finals as readonly string[]).includes("Booked")),
  );
  await Promise.all(agents.map((agent) => agent.close()));
}
