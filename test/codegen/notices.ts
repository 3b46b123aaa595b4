// Specifications with notices, for the tests of both their types and their runs.
import { readFileSync } from "node:fs";

export const noticeCase = (name: string) => readFileSync(`test/conformance/notices/ok--${name}.psc`, "utf8");

export const reception = noticeCase("told-only-that-it-is-not-needed");

/** `Report` in two variants: only under `Hire` does the archive need to know the verdict, and so get notices. */
export const covered = `message brief(topic: string); message invoice; message refund
protocol Hire(Client, Agency, Expert, Accounts) with notices {
  initial state Start { Client brief to Agency -> Consulting }
  state Consulting { call Report(Expert, Client, Accounts) { Good -> Billing; Bad -> Refunding } }
  state Billing { Accounts invoice to Client -> Done }
  state Refunding { Accounts refund to Client -> Done }
  final Done
}
protocol Trust(Client, Expert, Library) {
  initial state Start { Client brief to Expert -> Consulting }
  state Consulting { call Report(Expert, Client, Library) { _ -> Done } }
  final Done
}
protocol Report(Author, Reader, Archive) {
  message report(text: string); message praise; message blame
  initial state Start { Author report to {Reader, Archive} -> Reading }
  state Reading { Reader praise to Author -> Good; Reader blame to Author -> Bad }
  final Good, Bad
}`;

const order = `message order(item: string); message reserve(item: string); message charge(sum: int)
message charged; message refused; message ship(item: string); message restocked
protocol Order(Customer, Shop, Warehouse, Bank) with notices {
  initial state Start { Customer order to Shop then Shop reserve to Warehouse then Shop charge to Bank -> Charging }
  state Charging { Bank charged to Shop -> Paid; Bank refused to Shop -> Unpaid }
  state Paid { Warehouse ship to Customer -> Shipped }
  state Unpaid { Warehouse restocked to Customer -> Refused }
  final Shipped, Refused
}`;

/** One protocol twice: the warehouse learns its turn from a notice, or from a message that was widened to reach it. */
export const orderTwins = {
  noticed: order,
  written: order.replace(" with notices", "").replace(/(charged|refused) to Shop/g, "$1 to {Shop, Warehouse}"),
};

/** It lies beside either twin's code. */
export const orderProgram = `
import { createAgent, memoryNetwork } from "psc-lang/runtime";
import { Order } from "./order.js";

export async function run(limit: number) {
  const log: Record<string, unknown[]> = {};
  const note = (agent: string, ...what: unknown[]) => (log[agent] ??= []).push(what);
  const network = memoryNetwork({ rush: true });
  const open = (name: string) => createAgent({ name, transport: network });
  const customer = Order.Customer({
    Start: ({ send }) => send.order({ item: "kettle" }),
    on: { ship: ({ from, payload }) => note("customer", from, payload.item), restocked: () => note("customer", "none") },
  });
  const shop = Order.Shop({
    reserve: ({ last, send }) => send.reserve({ item: last.item }),
    charge: ({ last, send }) => send.charge({ sum: last.item.length }),
    on: { charged: ({ from }) => note("shop", from, true), refused: ({ from }) => note("shop", from, false) },
  });
  const warehouse = Order.Warehouse({
    init: () => (note("warehouse", "init"), { item: "" }),
    on: { reserve: ({ data, payload }) => note("warehouse", (data.item = payload.item)) },
    Paid: ({ data, send }) => send.ship(data),
    Unpaid: ({ send }) => send.restocked(),
    end: ({ final }) => note("warehouse", "end", final),
  });
  const bank = Order.Bank({ Charging: ({ last, send }) => (last.sum <= limit ? send.charged() : send.refused()) });
  const joined = [(await open("s")).join(shop), (await open("w")).join(warehouse), (await open("b")).join(bank)];
  const started = (await open("c")).start(customer, { roles: { Shop: "s", Warehouse: "w", Bank: "b" } });
  return { outcomes: await Promise.all([started, ...joined]), log };
}`;
