import type { Socket } from "../link/socket.js";

export type { Address, Receive, Socket } from "../link/socket.js";

/** A way for agents to exchange datagrams. */
export interface Transport {
  /** Opens the socket of the agent called `name`. */
  open(name: string): Promise<Socket>;
}
