// A file to itself, since Vite warns of a file that is imported both on demand and directly, as memory.ts would be.
import { memoryNetwork } from "./memory.js";

export const network = memoryNetwork({ patient: true });
