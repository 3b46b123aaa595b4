// The two ends of a WebSocket: as agents, and as a JSON echo on bare `ws`.
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { createAgent, type Agent } from "psc-lang/runtime";
import { websocket } from "psc-lang/websocket";
import { websocketServer } from "psc-lang/websocket/server";
import { WebSocket, WebSocketServer } from "ws";
import { times, type Contender } from "../network/contender.js";
import { HOST } from "../network/rivals.js";
import type { Ends } from "../service/ours.js";
import { ASK } from "../service/shop.js";

async function listen(): Promise<[Server, url: string]> {
  const server = createServer();
  await once(server.listen({ port: 0, host: HOST, backlog: 4096 }), "listening");
  return [server, `ws://${HOST}:${(server.address() as AddressInfo).port}/`];
}

/** A client's name is its path. */
export async function openShop(): Promise<{ agent: Agent; address: string }> {
  const [server, address] = await listen();
  const transport = websocketServer({ server, authenticate: ({ url }) => url?.slice(1) });
  return { agent: await createAgent({ name: "shop", transport }), address };
}

export function openClient(url: string, name: string): Promise<Agent> {
  return createAgent({ name, transport: websocket({ url: url + name }) });
}

export const overWebSocket: Ends = {
  openShops: async () => [await openShop()],
  openClient: async ([url = ""]) => [await openClient(url, "client"), ["shop"]],
};

/** It parses each message, and writes it again. */
export async function openEcho(): Promise<[WebSocketServer, url: string]> {
  const [server, url] = await listen();
  const echo = new WebSocketServer({ server }).on("connection", (socket) =>
    socket.on("message", (data: Buffer) => socket.send(JSON.stringify(JSON.parse(data.toString())))),
  );
  return [echo, url];
}

/** It checks nothing, and makes no promise for a request. */
export const jsonEcho: Contender = {
  answer: async () => [(await openEcho())[1]],
  async ask([url = ""]) {
    const socket = new WebSocket(url);
    await once(socket, "open");
    const ask = (id: number): void => socket.send(JSON.stringify({ id, params: ASK }));
    const play = (lanes: number, more: () => boolean): Promise<void> =>
      new Promise((resolve) => {
        let open = lanes;
        socket.removeAllListeners("message").on("message", (data: Buffer) => {
          const { id } = JSON.parse(data.toString()) as { id: number };
          if (more()) ask(id);
          else if (--open === 0) resolve();
        });
        times(lanes, ask);
      });
    return { play, close: () => socket.close() };
  },
};
