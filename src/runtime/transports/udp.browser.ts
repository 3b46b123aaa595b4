import { needsNode } from "../needs-node.js";
import type { Transport } from "./transport.js";
import type { UdpOptions } from "./udp-options.js";

export function udp(_options?: UdpOptions): Transport {
  return { open: () => Promise.reject(needsNode("UDP", "use psc-lang/websocket or psc-lang/nats")) };
}
