// All that an agent with keys loads beyond one without.
export { credentialsOf } from "./roster.js";
export { SecureSocket } from "./secure-socket.js";
