// The agents of specs/contract-net.psc: a studio buys rendering. Each process plays the one that its argument names.
import { ContractNet } from "../../generated/contract-net.js";
import { playPart, type Part } from "../support/part.js";
import { farms, VICTIM, type Farm } from "./farms.js";

const studio = ContractNet.Initiator({
  init: (frames: number) => ({ frames }),
  cfp: ({ data, send }) => send.cfp({ task: `render ${data.frames} frames` }),
  // The job cannot wait for a second round, so it goes to the two cheapest.
  Choosing: ({ groups, send }) => {
    const byPrice = groups.Proposers.toSorted((a, b) => a.payload.price - b.payload.price);
    return send.pickWinners(byPrice.slice(0, 2).map(({ agent }) => agent));
  },
  reject: ({ send }) => send.reject(),
  accept: ({ send }) => send.accept(),
  picked: { Winners: ({ agents }) => console.log(`The job goes to ${agents.join(" and ")}.`) },
  on: {
    propose: ({ from, payload }) => console.log(`${from} bids ${payload.price}.`),
    refuse: ({ from, payload }) => console.log(`${from} refuses: ${payload.reason}.`),
    inform: ({ from, payload }) => console.log(`${from} delivers ${payload.result}.`),
    failure: ({ from, payload }) => console.log(`${from} fails: ${payload.reason}.`),
  },
  dropped: ({ agent }) => console.log(`${agent} has not answered, and was dropped.`),
});

const bidder = ContractNet.Participants({
  init: (farm: Farm) => ({ ...farm, frames: 0 }),
  Bidding: ({ data: { frames, capacity, pricePerFrame }, send }) =>
    frames > capacity
      ? send.refuse({ reason: `it can take only ${capacity} frames` })
      : send.propose({ price: frames * pricePerFrame }),
  Working: ({ data, send }) => send.inform({ result: `${data.frames} frames` }),
  on: {
    cfp: ({ data, payload }) => (data.frames = Number(/\d+/.exec(payload.task))),
    accept: ({ conversation }) => conversation.self === VICTIM && crash(),
  },
});

/** SIGKILL leaves the runtime no chance to say goodbye. */
function crash(): void {
  console.log(`${VICTIM} is killed: SIGKILL to process ${process.pid}.`);
  process.kill(process.pid, "SIGKILL");
}

const parts: Record<string, Part> = {
  studio: async (agent, ready) => {
    await ready;
    const roles = { Participants: Object.keys(farms) };
    return (await agent.start(studio, { roles, input: 240, timers: { "ContractNet.Working.within": 2000 } })).final;
  },
};
for (const [name, input] of Object.entries(farms))
  parts[name] = async (agent) => (await agent.join(bidder, { input })).final;
await playPart(parts);
