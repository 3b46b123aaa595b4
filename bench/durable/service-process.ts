// Either side of the `service` suite. It is also bundled with an earlier commit's code, so it imports only what that has.
import type { Asker, Setting } from "../network/contender.js";
import { longConversations, overUdp, shortConversations } from "../service/ours.js";
import { offer } from "./remote.js";

export type ServiceCommands = typeof commands;
export type Length = keyof typeof contenders;

const contenders = { long: longConversations(overUdp), short: shortConversations(overUdp) };
let asker: Asker | undefined;

const commands = {
  answer: (length: Length, setting: Setting) => contenders[length].answer(setting),
  async ask(length: Length, addresses: string[], setting: Setting): Promise<void> {
    asker = await contenders[length].ask(addresses, setting);
  },
  /** Gives the requests a second. */
  async turn(lanes: number, duration: number): Promise<number> {
    const start = performance.now();
    let requests = 0;
    await asker?.play(lanes, () => (requests++, performance.now() < start + duration));
    return (1000 * requests) / (performance.now() - start);
  },
};
offer(commands);
