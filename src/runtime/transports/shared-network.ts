// A file to itself, since Vite warns of a file that is imported both on demand and directly, as memory.ts would be.
import { memoryNetwork } from "./memory.js";
import type { Transport } from "./transport.js";

let network: Transport | undefined;

export const sharedNetwork = (): Transport => (network ??= memoryNetwork({ patient: true }));
