// Sells a lot to bidders whose limits never leave their own agents.
import { createAgent, udp } from "psc-lang/runtime";
import { EnglishAuction } from "../../generated/english-auction.js";

const limits = { ada: 120, bob: 150, cy: 170, dee: 80 };
const [opening, step, reserve] = [100, 20, 130];

const bidder = EnglishAuction.Bidders({
  init: (limit: number) => ({ limit }),
  Opening: ({ data, last, send }) => (last.price <= data.limit ? send.propose() : send.abstain()),
  Raising: ({ data, last, send }) => (last.price <= data.limit ? send.propose() : send.abstain()),
  pay: ({ send }) => send.pay(),
});

// Ties go by name, so that the order of arrival does not change the result.
const first = (bids: readonly { agent: string }[]) => bids.map(({ agent }) => agent).reduce((a, b) => (b < a ? b : a));

const auctioneer = EnglishAuction.Auctioneer({
  init: () => ({ asking: opening, best: 0 }),
  Start: ({ send }) => send.announce({ lot: "a longcase clock" }),
  cfp: ({ data, send }) => send.cfp({ price: data.asking }),
  acceptProposalAndRejectProposal: ({ groups, send }) =>
    send.acceptProposalAndRejectProposal(first(groups.Higher.length > 0 ? groups.Higher : groups.Willing)),
  Closing: ({ data, send }) =>
    data.best >= reserve ? send.requestPaymentAndClosed({ price: data.best }) : send.closed(),
  picked: {
    leader: ({ data, agents }) => {
      data.best = data.asking;
      data.asking += step;
      console.log(`${agents.join()} bids ${data.best}`);
    },
  },
  on: { pay: ({ data, from }) => console.log(`${from} pays ${data.best}`) },
});

const bidders = await Promise.all(
  Object.entries(limits).map(async ([name, limit]) => {
    const agent = await createAgent({ name, transport: udp() });
    agent.serve(bidder, { input: limit });
    return agent;
  }),
);
const peers = Object.fromEntries(bidders.map(({ name, address }) => [name, address]));
const house = await createAgent({ name: "house", transport: udp({ peers }) });
const { final } = await house.start(auctioneer, { roles: { Bidders: Object.keys(limits) } });
console.log(final);
await Promise.all([house, ...bidders].map((agent) => agent.close()));
