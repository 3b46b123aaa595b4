// The same service through generated handlers.
import type { Agent } from "psc-lang/runtime";
import { times, type Contender, type Setting } from "../network/contender.js";
import { openAsker, openMembers } from "../network/ours.js";
import { OneQuote, Quotes } from "./generated/quotes.js";
import { ASK, quoteFor, take } from "./shop.js";

/** How the two ends are made. The client comes with the shop's name. */
export interface Ends {
  readonly openShops: (setting: Setting) => Promise<readonly { agent: Agent; address: string }[]>;
  readonly openClient: (addresses: readonly string[], setting: Setting) => Promise<readonly [Agent, readonly string[]]>;
}

export const overUdp: Ends = {
  openShops: async (setting) => (await openMembers(setting)).map((agent) => ({ agent, address: agent.address })),
  openClient: openAsker,
};

function contender(
  serve: (shop: Agent) => unknown,
  lane: (client: Agent, Shop: string, more: () => boolean) => Promise<unknown>,
): (ends: Ends) => Contender {
  return ({ openShops, openClient }) => ({
    async answer(setting) {
      const shops = await openShops(setting);
      for (const { agent } of shops) serve(agent);
      return shops.map(({ address }) => address);
    },
    async ask(addresses, setting) {
      const [agent, [shop = ""]] = await openClient(addresses, setting);
      return {
        play: (lanes, more) => Promise.all(times(lanes, () => lane(agent, shop, more))),
        close: () => agent.close(),
      };
    },
  });
}

export const quoting = Quotes.Shop({ Asked: ({ last, send }) => send.quote(quoteFor(last)) });

const askMany = Quotes.Client({
  init: (more: () => boolean) => more,
  Start: ({ send }) => send.ask(ASK),
  Quoted: ({ data: more, last, send }) => (take(last), more() ? send.ask(ASK) : send.stop()),
});

/** One long conversation for each lane. */
export const longConversations = contender(
  (shop) => shop.serve(quoting),
  (client, Shop, input) => client.start(askMany, { roles: { Shop }, input }),
);

const askOnce = OneQuote.Client({
  Start: ({ send }) => send.ask(ASK),
  on: { quote: ({ payload }) => take(payload) },
});

/** A new conversation for each request. */
export const shortConversations = contender(
  (shop) => shop.serve(OneQuote.Shop({ Asked: ({ last, send }) => send.quote(quoteFor(last)) })),
  async (client, Shop, more) => {
    do await client.start(askOnce, { roles: { Shop } });
    while (more());
  },
);
