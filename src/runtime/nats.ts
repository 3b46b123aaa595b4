// psc-lang/nats: apart from the runtime, so that only those who use it need the client.
export type { NatsOptions } from "./transports/nats-options.js";
export { nats } from "./transports/nats.js";
