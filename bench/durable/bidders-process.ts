// The members of a tender. They have no stores, and bid when they are told to.
import { EventEmitter, once } from "node:events";
import { createAgent, udp } from "psc-lang/runtime";
import { times } from "../network/contender.js";
import { Tender } from "./generated/orders.js";
import { offer } from "./remote.js";

export type BiddersCommands = typeof commands;

const waiting: (() => void)[] = [];
const progress = new EventEmitter();

const member = Tender.Members({
  async bid({ send }) {
    await new Promise<void>((resolve) => progress.emit("invited", waiting.push(resolve)));
    return send.bid({ cents: 2940 });
  },
});

const commands = {
  /** Gives their addresses. */
  async open(count: number): Promise<Record<string, string>> {
    const nameOf = (index: number): string => `member-${String(index).padStart(4, "0")}`;
    const agents = await Promise.all(times(count, (index) => createAgent({ name: nameOf(index), transport: udp() })));
    for (const agent of agents) agent.serve(member);
    return Object.fromEntries(agents.map(({ name, address }) => [name, address]));
  },
  async invited(count: number): Promise<void> {
    while (waiting.length < count) await once(progress, "invited");
  },
  bid: (count: number) => waiting.splice(0, count).forEach((release) => release()),
};
offer(commands);
