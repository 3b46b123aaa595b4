// The roles of specs/order-fulfilment.psc. None has code for a crash, but for the key that goes with a charge.
import { outside } from "psc-lang/runtime";
import { Fulfilment } from "../../generated/order-fulfilment.js";
import type { ChargeRequest } from "./messages.js";

const PRICE = 2100;

export const customer = Fulfilment.Customer({
  Basket: ({ send }) =>
    send.order({ lines: [{ sku: "teapot", quantity: 2 }], address: "1 Mill Lane", card: "4000-0002" }),
  Picking: ({ pass }) => pass(),
});

export const shop = Fulfilment.Shop({
  init: () => ({ order: { lines: [{ sku: "", quantity: 1 }], address: "" }, code: "" }),
  on: {
    order: ({ data, payload: { lines, address } }) => (data.order = { lines: [...lines], address }),
    authorised: ({ data, payload }) => (data.code = payload.code),
  },
  authorise: ({ last, send }) =>
    send.authorise({ card: last.card, cents: last.lines.reduce((sum, line) => sum + line.quantity * PRICE, 0) }),
  confirmedAndPick: ({ data, conversation, send }) =>
    send.confirmedAndPick({ orderNumber: conversation.id }, data.order),
  dispatchedAndCapture: ({ data: { code }, last, send }) => send.dispatchedAndCapture(last, { code }),
  rejected: ({ last, send }) => send.rejected(last),
  rejectedAndRelease: ({ data: { code }, send }) => send.rejectedAndRelease({ reason: "out of stock" }, { code }),
  cancelAndRelease: ({ data: { code }, send }) => send.cancelAndRelease({ code }),
  Refunding: ({ data: { code }, send }) => send.refund({ code }),
});

type Charge = (request: ChargeRequest) => Promise<unknown>;

export const payments = (charge: Charge) =>
  Fulfilment.Payments({
    init: () => ({ card: "", cents: 0 }),
    on: {
      authorise: ({ data, payload }) => Object.assign(data, payload),
      // If the process dies before this has returned and been committed, it runs again with the same key.
      capture: ({ data, idempotencyKey }) => charge({ idempotencyKey, ...data }),
    },
    Authorising: ({ send }) => send.authorised({ code: "A-1" }),
    refunded: ({ data, send }) => send.refunded({ cents: data.cents }),
  });

export const warehouse = Fulfilment.Warehouse({
  Picking: ({ last, send }) => send.collect({ address: last.address, grams: 1800 }),
  returned$: ({ send }) => send.returned({ tracking: "T-1" }),
});

/** The driver reports the delivery, through a handle. */
export const carrier = (onCollected: (conversation: string) => void) =>
  Fulfilment.Carrier({
    Packed: ({ send }) => send.collected({ tracking: "T-1" }),
    sent: { collected: ({ conversation }) => onCollected(conversation.id) },
    InTransit: outside,
  });
