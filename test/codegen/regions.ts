// A specification with every kind of interrupt, a program for it, and edits that must not compile.

export const delivery = `
  message order(item: string); message cancel(why: string); message late(hours: int); message sorry(reason: string)
  message release(boxes: int); message delivered
  protocol Delivery(Customer, Shop, Warehouse) {
    initial state Start { Customer order to Shop -> Fulfilling }
    state Fulfilling with Shop {
      interrupt Customer cancel to Shop -> Undoing
      interrupt Shop decides giveUp then Shop sorry to Customer -> Undoing
      interrupt after 72h: Shop late to Customer -> Undoing
      interrupt when failed(Warehouse): Shop sorry to Customer -> Lost
      initial state Packing { call Pack(Shop, Warehouse) { Packed -> Shipping } }
    }
    state Shipping { Shop delivered to Customer -> Done }
    state Undoing { Shop release to Warehouse -> Undone }
    final Done, Undone, Lost
  }
  subprotocol Pack(Seller, Store) {
    message reserve; message picked(box: int); message packed
    initial state Start { Seller reserve to Store -> Picking }
    state Picking {
      Store picked to Seller -> Picking
      Store packed to Seller -> Packed
    }
    final Packed
  }`;

/** Regions in a region, in dialogues, and at the start of a call. A move of each has the name of another. */
export const survey = `
  message begin; message stop; message ask; message reply(n: int); message report
  protocol Survey(Client, Hub, Panel[1..]) {
    initial state Start { Client begin to Hub -> Running }
    state Running with Hub {
      interrupt Client stop to Hub -> Stopped
      interrupt Hub stop to Client -> Stopped
      initial state Asking { each p in Panel with Hub { call Interview(Hub, p) } -> Reporting }
    }
    state Reporting { Hub report to Client -> Done }
    final Done, Stopped
  }
  subprotocol Interview(Asker, Guest) {
    initial state Start { Asker ask to Guest -> Thinking }
    state Thinking {
      interrupt Asker stop to Guest -> Over
      Guest reply to Asker -> Over
    }
    final Over
  }`;

export const deliveryProgram = `
  import { outside } from "psc-lang/runtime";
  import { Delivery, Pack } from "./delivery.js";
  const customer = Delivery.Customer({
    Start: ({ send }) => send.order({ item: "tea" }),
    Fulfilling: ({ last, names, pass, send }) => (last.item ? send.cancel({ why: names.Shop }) : pass()),
    on: { late: ({ payload }) => payload.hours.toFixed() },
  });
  const seller = Pack.Seller({
    init: (_: { boxes: number }) => ({ count: 0 }),
    Start: ({ send }) => send.reserve(),
    end: ({ input, data, interrupted, final, error }) => {
      if (interrupted) input.boxes = data.count;
      else if (!error) final.toLowerCase();
    },
  });
  const shop = Delivery.Shop({
    init: () => ({ boxes: 0 }),
    Fulfilling: outside,
    late: ({ last, send }) => send.late({ hours: last.item.length }),
    sorry: ({ event, send }) => send.sorry({ reason: event.message === "picked" ? event.payload.box.toFixed() : "" }),
    Shipping: ({ send }) => send.delivered(),
    Undoing: ({ data, send }) => send.release({ boxes: data.boxes }),
    on: { cancel: ({ payload }) => payload.why.length },
    dropped: ({ agent }) => agent.length,
    end: ({ final, error }) => error ?? final.toLowerCase(),
    calls: { "Pack.Seller": seller },
  });
  const store = Pack.Store({ Picking: ({ send }) => send.packed() });
  const outcome = await agent.join(Delivery.Warehouse({ calls: { "Pack.Store": store } }));
  export const known: "Done" | "Undone" | "(dropped)" = outcome.final;
  await agent.join(shop, { timers: { "Delivery.Fulfilling": 1 } });
  await agent.start(customer, { roles: { Shop: "s", Warehouse: "w" } });
  await (await agent.attach(shop, "id")).choice("Fulfilling").send.giveUp();
  await testRole(Delivery, shop, { interrupts: { role: "Customer", after: 2 }, failures: false });
`;

export const wrongDeliveries: [fault: string, from: string | RegExp, to: string, error: RegExp][] = [
  ["a region with no handler", "Fulfilling: outside,", "", /'Fulfilling' is missing/],
  ["a timed interrupt with no payload's handler", /late: \(\{ last.*/, "", /'late' is missing/],
  ["a region's handler that makes a timed interrupt", "outside,\n", "({ send }) => send.late(),", /'late' does not/],
  ["a timed interrupt that passes", "late: ({ last,", "late: ({ pass, last,", /'pass' does not exist/],
  ["an `end` that forgets interrupts", "else if (!error)", "if (!error)", /'final' is possibly 'undefined'/],
  [
    "a last message that an interrupt may overtake",
    'event.message === "picked" ?',
    "event.from ?",
    /'box' does not exist/,
  ],
  ["an outcome that forgets a failure", ' | "(dropped)"', "", /"\(dropped\)"/],
  ["an interrupt by an unknown role", 'role: "Customer"', 'role: "Client"', /"Client"/],
];
