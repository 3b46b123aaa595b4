// A TCP proxy on loopback, whose connections a test can break.
import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { onTestFinished } from "vitest";

export async function proxyTo(port: number) {
  const sockets = new Set<Socket>();
  let losing = false;
  let lost = 0;
  const server = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(from.setNoDelay());
      from.on("data", (bytes) => (losing ? (lost += bytes.length) : to.write(bytes)));
      from.on("error", () => {}).on("close", () => (sockets.delete(from), to.destroy()));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cut = () => {
    for (const socket of sockets) socket.destroy();
    [losing, lost] = [false, 0];
  };
  onTestFinished(() => {
    server.close();
    cut();
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    /** Until the next cut, what either side writes never arrives. */
    lose: () => void (losing = true),
    lost: () => lost,
    cut,
  };
}
