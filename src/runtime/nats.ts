// psc-lang/nats: apart from the runtime, so that only those who use it need the client.
export { nats, type NatsOptions } from "./transports/nats.js";
