// The roles of specs/order-fulfilment.psc. None has code for a crash, but for the key that goes with a payment.
import { setTimeout as sleep } from "node:timers/promises";
import { outside } from "psc-lang/runtime";
import { Fulfilment, Pack } from "../../generated/order-fulfilment.js";
import type { Payment } from "./messages.js";

const PRICE = 4200;
const HOUR = 3_600_000;
const isBulky = (item: string): boolean => item === "piano";

/** The customer cancels through a handle. */
export const customer = Fulfilment.Customer({
  init: (item: string) => ({ item }),
  Basket: ({ data: { item }, send }) => send.order({ item, address: "1 Mill Lane", card: "4000-0002" }),
  InWarehouse: outside,
  on: {
    late: () => console.log("The shop tells the customer that the order is late."),
    sorry: () => console.log("The shop tells the customer that it has lost its warehouse."),
  },
});

interface Order {
  item: string;
  address: string;
  tracking: string;
}

export const shop = Fulfilment.Shop({
  init: (): Order => ({ item: "", address: "", tracking: "" }),
  on: { order: ({ data, payload: { item, address } }) => Object.assign(data, { item, address }) },
  charge: ({ last, send }) => send.charge({ card: last.card, cents: PRICE }),
  confirmed: ({ send }) => send.confirmed(),
  rejected: ({ last, send }) => send.rejected(last),
  calls: {
    "Pack.Shop": Pack.Shop({
      init: (order: Order) => order,
      Start: ({ data: { item, address }, send }) => send.pick({ item, address }),
      on: { shipped: ({ data, payload }) => (data.tracking = payload.tracking) },
    }),
  },
  Dispatching: ({ data: { tracking }, send }) => send.dispatched({ tracking }),
  Arrived: ({ last, send }) => send.delivered(last),
  SoldOut: ({ send }) => send.soldOut(),
  Refunding: ({ send }) => send.refund(),
});

export const payments = (pay: (payment: Payment) => Promise<unknown>) =>
  Fulfilment.Payments({
    init: () => ({ card: "", cents: 0 }),
    on: {
      // If the process dies before one of these has returned and been committed, it runs again with the same key.
      charge: ({ data, payload, idempotencyKey }) =>
        pay({ kind: "charge", idempotencyKey, ...Object.assign(data, payload) }),
      refund: ({ data, idempotencyKey }) => pay({ kind: "refund", idempotencyKey, ...data }),
    },
    Charging: ({ send }) => send.charged(),
    refunded: ({ data, send }) => send.refunded({ cents: data.cents }),
  });

/** It packs a teapot at once, and a piano in an hour. */
export const warehouse = (onBusy: (conversation: string) => void, onPutBack: (item: string) => void) =>
  Fulfilment.Warehouse({
    calls: {
      "Pack.Warehouse": Pack.Warehouse({
        init: () => ({ item: "" }),
        on: {
          pick: ({ data, payload: { item }, conversation }) => {
            data.item = item;
            if (isBulky(item)) onBusy(conversation.id);
          },
        },
        Picking: async ({ last: { item, address }, signal, send }) => {
          await sleep(isBulky(item) ? HOUR : 0, undefined, { signal });
          return send.book({ address, grams: 1800 });
        },
        Loading: ({ last, send }) => send.shipped(last),
        end: ({ data, interrupted }) => interrupted && onPutBack(data.item),
      }),
    },
  });

/** The driver reports the delivery, through a handle. */
export const carrier = (onBooked: (conversation: string) => void) =>
  Fulfilment.Carrier({
    calls: {
      "Pack.Carrier": Pack.Carrier({
        booked: ({ send }) => send.booked({ tracking: "T-1" }),
        sent: { booked: ({ conversation }) => onBooked(conversation.id) },
      }),
    },
    InTransit: outside,
  });
