// Node 20 has no WebSocket of its own.
import { WebSocket } from "ws";
import { MAX_FRAME } from "../../link/datagram.js";
import type { Dial } from "./dialling.js";
import { Close, SUBPROTOCOL } from "./protocol.js";

/** What a relative URL is relative to. */
export const baseUrl = (): string | undefined => undefined;

export const dial: Dial = (url, { headers, ca }, events) => {
  const options = { headers, ca: ca && Buffer.from(ca), maxPayload: MAX_FRAME, perMessageDeflate: false };
  const socket = new WebSocket(url, SUBPROTOCOL, options);
  let failure = "";
  socket.on("open", () => events.open());
  socket.on("message", (data: Buffer, binary) => events.frame(binary ? data : data.toString()));
  // The error for a host with several addresses has only a code.
  socket.on("error", ({ message, code }: NodeJS.ErrnoException) => (failure ||= message || String(code)));
  socket.on("close", (code, reason) => events.close(code, reason.toString() || failure));
  return {
    send: (data) => socket.send(typeof data === "string" ? data : Buffer.from(data)),
    close: () => socket.close(Close.normal),
    drop: () => socket.terminate(),
  };
};
