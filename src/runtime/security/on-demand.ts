// Not on demand in Node, where a second chunk would stop Rollup from bundling a program into one file.
import * as security from "./secure.js";

export const loadSecurity = (): Promise<typeof security> => Promise.resolve(security);
