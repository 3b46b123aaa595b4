import type { BlockList } from "node:net";

/** Made once, since a WebSocket server asks for each connection. */
let loopback: BlockList | undefined;

/** For a numeric address. Needs Node. */
export function isLoopback(address: string): boolean {
  if (!loopback) {
    loopback = new (process.getBuiltinModule("node:net").BlockList)();
    loopback.addSubnet("127.0.0.0", 8);
    loopback.addAddress("::1", "ipv6");
  }
  return loopback.check(address, address.includes(":") ? "ipv6" : "ipv4");
}
