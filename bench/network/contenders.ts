import { bareBulk, stream } from "./bulk.js";
import { ours } from "./ours.js";
import { bareUdp, kcp, nats, tcp } from "./rivals.js";

/** By name, so that the members' process can be told which to run. */
export const contenders = { tcp, bareUdp, kcp, nats, ours, bareBulk, large: stream(2 ** 16), small: stream(1200) };

export type Name = keyof typeof contenders;
