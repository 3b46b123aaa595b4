import type { Dial } from "./dialling.js";
import { Close, SUBPROTOCOL } from "./protocol.js";

/** What a relative URL is relative to. */
export const baseUrl = (): string | undefined => globalThis.location?.href;

export const dial: Dial = (url, { headers, ca }, events) => {
  if (headers ?? ca) throw new TypeError("a page cannot give `headers` or `ca`; use a cookie, or a token in the URL");
  const socket = new WebSocket(url, SUBPROTOCOL);
  // A browser tells a page nothing of why a connection has failed.
  let failure =
    "the server is down, has no agent on that path or does not list this page in `origins`, or the page's `connect-src` forbids it";
  socket.binaryType = "arraybuffer";
  socket.addEventListener("open", () => {
    failure = "";
    events.open();
  });
  socket.addEventListener("message", ({ data }: MessageEvent<string | ArrayBuffer>) =>
    events.frame(typeof data === "string" ? data : new Uint8Array(data)),
  );
  // No close event follows if a content security policy has forbidden it.
  socket.addEventListener("error", () => failure && events.close(0, failure));
  socket.addEventListener("close", ({ code, reason }) => events.close(code, reason || failure));
  return {
    send(data) {
      // Otherwise the browser writes an error to the console.
      if (socket.readyState === socket.OPEN) socket.send(data as string | Uint8Array<ArrayBuffer>);
    },
    close: () => socket.close(Close.normal),
    drop: () => socket.close(Close.tooSlow),
  };
};
