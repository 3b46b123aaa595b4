// psc-lang/sqlite: apart from the runtime, so that only those who use it need libsql.
export { sqlite } from "./store/sqlite/sqlite.js";
