// A TCP proxy on loopback, whose connections a test can break.
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

export async function proxyTo(target: number) {
  const sockets = new Set<Socket>();
  let losing = false;
  const proxy = {
    target,
    port: 0,
    /** It refuses connections. */
    down: false,
    /** From the server to the clients. */
    bytes: 0,
    /** Until the next cut, what either side writes never arrives, and is counted in `lost`. */
    lose: () => void (losing = true),
    lost: 0,
    /** Breaks its connections, and loses what is in its buffers. */
    cut: () => {
      for (const socket of sockets) socket.destroy();
      [losing, proxy.lost] = [false, 0];
    },
    /** Its present connections stay, but carry nothing. */
    stall: () => sockets.forEach((socket) => socket.pause()),
    resume: () => sockets.forEach((socket) => socket.resume()),
  };
  const server = createServer({ noDelay: true }, (near) => {
    if (proxy.down) return void near.destroy();
    const far = connect({ port: proxy.target, host: "127.0.0.1", noDelay: true });
    far.on("data", ({ length }) => (proxy.bytes += length));
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(from);
      from.on("data", (bytes) => (losing ? (proxy.lost += bytes.length) : to.write(bytes))).on("error", () => {});
      from.on("close", () => (sockets.delete(from), to.isPaused() || to.end()));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  proxy.port = (server.address() as AddressInfo).port;
  onTestFinished(() => {
    server.close();
    proxy.cut();
  });
  return proxy;
}
