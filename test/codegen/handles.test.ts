import { resolve } from "node:path";
import { expect, test } from "vitest";
import { generated, scratch, typeChecker } from "./support.js";

const write = scratch();
write(
  "errand.ts",
  await generated(`
  subprotocol Leaf(A, B) { message ask(n: int); message tell(text?: string)
    initial state S { A ask to B -> T } state T { B tell to A -> Done } final Done }
  protocol Errand(A, B) { message ask(text: string)
    initial state S { A ask to B -> C } state C { call Leaf(A, B) } final Done }`),
);

const from = (path: string): string => JSON.stringify(resolve(path));
const prelude = `
  import { outside, type Agent, type Handle, type Snapshot } from "psc-lang/runtime";
  import { driveRole, testRole } from "psc-lang/testing";
  import { Purchase, type PurchaseBuyerHandlers, type PurchaseBuyerShape } from ${from("generated/purchase.js")};
  import { ContractNet } from ${from("generated/contract-net.js")};
  import { Purchase as Released } from ${from("test/released/1526359/generated/purchase.js")};
  import { Errand, Leaf } from "./errand.js";
  declare const agent: Agent;
  type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
  declare function same<A, B>(proof: Same<A, B>): void;
  const roles = { Seller: "s", Advisor: "a" };
  const buyer = Purchase.Buyer({ Start: outside, Quoted: outside, Advised: outside });
  export const used = [agent, same, roles, buyer, driveRole, testRole, ContractNet, Released, Errand, Leaf];
  export type Used = [Handle, Snapshot, PurchaseBuyerHandlers, PurchaseBuyerShape];`;

const programs = {
  "moves and send": `
    const c: Handle<PurchaseBuyerShape> = await agent.begin(buyer, { roles, key: "k" });
    same<(typeof c.moves)[number], "request" | "accept" | "reject" | "ask">(true);
    const sent: Promise<void> = c.send.request({ item: "tea" });
    await Promise.all([sent, c.send.accept(), c.dialogue("s").send.reject()]);
    // @ts-expect-error
    await c.send.request({ item: 1 });
    // @ts-expect-error
    await c.send.request();
    // @ts-expect-error
    await c.send.accept({ item: "tea" });
    // @ts-expect-error
    await c.send.quote({ price: 1 });
    // @ts-expect-error
    await agent.begin(buyer, { roles, key: 17 });
    // @ts-expect-error
    await agent.begin(buyer, {});`,
  "events and snapshots": `
    const { events, snapshot, subscribe } = await agent.attach(buyer, { key: "k" });
    for await (const event of events) {
      if (event.message === "quote") same<typeof event.payload.price, number>(true);
      if (event.message === "request") same<typeof event.payload.item, string>(true);
      // @ts-expect-error
      if (event.message === "nonsense") break;
    }
    subscribe(() => {})();
    const now: Snapshot<PurchaseBuyerShape> = snapshot();
    if (now.status === "ended") same<typeof now.final, PurchaseBuyerShape["final"]>(true);
    if (now.status === "abandoned") void now.error.reason;
    // @ts-expect-error
    void now.error.reason;`,
  picks: `
    const hub = ContractNet.Initiator({ cfp: outside, Choosing: outside, accept: outside, reject: outside });
    const { send } = await agent.attach(hub, "id");
    await send.pickWinners(Object.values(send.pickWinners.candidates).flat());
    // @ts-expect-error
    await send.pickWinners("one");
    // @ts-expect-error
    void send.cfp.candidates;`,
  calls: `
    const a = await agent.attach(Errand.A({ S: outside, calls: { "Leaf.A": Leaf.A({ S: outside }) } }), "id");
    await Promise.all([a.send.ask({ n: 1 }), a.send.ask({ text: "" })]);
    // @ts-expect-error
    await a.send.ask({});
    for await (const event of a.events) if (event.message === "tell") void event.payload.text;
    const b = await agent.attach(Errand.B({ calls: { "Leaf.B": Leaf.B({ T: outside }) } }), "id");
    await b.send.tell();`,
  "input and data": `
    const role = Purchase.Buyer({
      Start: outside,
      init: (limit: number) => ({ limit }),
      Quoted: ({ data, last, send }) => (last.price < data.limit ? send.accept() : send.reject()),
      Advised: outside,
    });
    const { data } = await (await agent.begin(role, { roles, input: 5 })).outcome;
    same<typeof data, { limit: number }>(true);
    const attached = await (await agent.attach(role, "id")).outcome;
    void attached.data?.limit;
    // @ts-expect-error
    await agent.begin(role, { roles });`,
  "outside is only for handlers, which can still be called": `
    const handlers: PurchaseBuyerHandlers = { Start: outside, Quoted: outside, Advised: outside };
    Purchase.Buyer({ ...handlers, Quoted: (prompt) => handlers.Quoted(prompt) });
    // @ts-expect-error
    Purchase.Buyer({ ...handlers, on: { quote: outside } });
    // @ts-expect-error
    Purchase.Buyer({ ...handlers, end: outside });`,
  testing: `
    await testRole(Purchase, buyer, { payloads: { request: { item: "tea" } } });
    await (await driveRole(Purchase, buyer)).as("Buyer").request({ item: "tea" });`,
  "code from the last release": `
    const c = await agent.begin(Released.Buyer({ Start: outside, Quoted: outside, Advised: outside }), { roles });
    await c.send["request"]?.({ item: "tea" });
    for await (const event of c.events) same<typeof event.message, string>(true);
    same<(typeof c.moves)[number], string>(true);`,
};

const paths = Object.values(programs).map((text, index) => write(`program${index}.ts`, prelude + text));
const errors = typeChecker(paths);

test.each(Object.keys(programs).map((name, index) => [name, paths[index]!]))("handles: %s", (_, path) => {
  expect(errors(path)).toEqual([]);
});
