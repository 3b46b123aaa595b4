// For Bun and Deno. It prints how the purchase has ended.
import { nats } from "psc-lang/nats";
import { udp } from "psc-lang/runtime";
import { websocket } from "psc-lang/websocket";
import { buy } from "./buy.js";

const transports = { websocket, udp, nats };
const { transport, options, keys } = JSON.parse(process.argv[2]!);
console.log(JSON.stringify(await buy({ transport: transports[transport](options), ...keys })));
