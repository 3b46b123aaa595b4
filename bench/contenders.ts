import { bareBulk, stream } from "./network/bulk.js";
import { ours } from "./network/ours.js";
import { bareUdp, kcp, nats, tcp } from "./network/rivals.js";
import { packedUdp } from "./service/limit.js";
import { longConversations, overUdp, shortConversations } from "./service/ours.js";
import { jsonKcp, jsonNats, jsonTcp, jsonTls } from "./service/rivals.js";
import { jsonEcho, overWebSocket } from "./websocket/ends.js";

/** By name, so that the members' process can be told which to run. */
export const contenders = {
  tcp,
  bareUdp,
  kcp,
  nats,
  ours,
  bareBulk,
  large: stream(2 ** 16),
  small: stream(1200),
  jsonTcp,
  jsonTls,
  jsonKcp,
  jsonNats,
  packedUdp,
  longConversations: longConversations(overUdp),
  shortConversations: shortConversations(overUdp),
  jsonEcho,
  longOverWebSocket: longConversations(overWebSocket),
  shortOverWebSocket: shortConversations(overWebSocket),
};

export type Name = keyof typeof contenders;
