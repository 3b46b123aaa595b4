// Between index.ts and keys.ts: esbuild puts in a page's first chunk any file that index.ts names and a later chunk uses.
export { generateKey } from "./keys.js";
