// The roles of the stored conversations, on any code that was generated from spec.psc.
import { outside } from "psc-lang/runtime";

export const MADE_AT = Date.UTC(2026, 11, 31);
export const AGENTS = ["office", "ann", "bob"] as const;

export function richValue() {
  const shared = { at: new Date(MADE_AT), big: -(2n ** 70n), pattern: /a+/gi };
  const value = {
    list: [shared, null, undefined, -0, NaN, 0.1, "naïve 🙂"],
    map: new Map([[shared, new Set([true])]]),
    bytes: [Uint8Array.of(1, 2), Float64Array.of(0.5), Buffer.from("abc")],
    error: new RangeError("too far"),
  };
  return Object.assign(value, { self: value });
}

/** While the stores are being made, one observer throws and one handler never answers. */
export function rolesOf({ Review, Offer, Chat, Reply, Poll }: any, making: boolean) {
  const init = (input) => ({ log: [], input });
  const listing = (...messages: string[]) => {
    const observers = Object.fromEntries(messages.map((name) => [name, ({ data }) => data.log.push(name)]));
    return { init, on: observers, sent: observers };
  };
  const review = listing("submit", "approve");
  const inCall = { ...listing("ask", "answer"), init: ({ log }) => ({ log }) };
  const calls = {
    "Reply.Creditor": Reply.Creditor(inCall),
    "Reply.Debtor": Reply.Debtor({ ...inCall, Owing: outside }),
  };
  const submit = ({ data, payload, idempotencyKey }) => {
    if (payload.title === "parked" && making) throw new Error("no ink");
    data.log.push("submit");
    data.key = idempotencyKey;
  };
  const Drafting = ({ data, send }) =>
    data.input.title === "thinking" && making ? new Promise(() => {}) : send.submit({ title: data.input.title });
  const Counting = ({ data, groups, send }) => {
    data.seats = groups.Voters.map(({ agent, payload }) => `${agent} ${payload.seats}`).sort();
    return send.count();
  };
  return {
    opening: {
      author: Review.Author({ ...review, Drafting, Reviewing: ({ pass }) => pass() }),
      seller: Offer.Seller({ ...listing("offer", "expire"), Start: ({ send }) => send.offer() }),
      asker: Chat.Asker({ ...listing("ask"), Start: ({ send }) => send.ask(), calls }),
      hub: Poll.Hub({ ...listing("invite", "vote"), invite: ({ send }) => send.invite(), Counting }),
    },
    served: {
      editor: Review.Editor({ ...review, on: { submit }, Reviewing: outside }),
      buyer: Offer.Buyer({ ...listing("offer", "expire"), Offered: outside }),
      answerer: Chat.Answerer({ ...listing("ask"), calls }),
      member: Poll.Members({ ...listing("invite", "vote"), vote: outside }),
    },
  };
}
