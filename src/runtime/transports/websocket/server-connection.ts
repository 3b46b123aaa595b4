// One connection of a server, once it is a WebSocket: its frames, its limits, and whether it is alive.
import type { WebSocket } from "ws";
import { isName } from "../../link/name.js";
import { CHECKS_PER_SILENCE, Close, fieldsOf, HEARTBEAT, type Introduction, SESSION_DIGITS } from "./protocol.js";

/** Several times what a link may have in flight, so only a client that does not read comes to them. */
const MAX_UNREAD_BYTES = 2 ** 20;
const MAX_UNREAD_FRAMES = 4096;
/** RFC 6455, 5.5. */
const MAX_REASON_BYTES = 123;
const SESSION = new RegExp(`^[0-9a-f]{${SESSION_DIGITS}}$`);

/** `left`: the client has said so. `broke`: it has ended without that. `silent`: it has stopped answering. */
export type Ending = "left" | "broke" | "silent";

export class ServerConnection {
  onDatagram: ((datagram: Uint8Array) => void) | undefined = undefined;
  onEnd: ((ending: Ending) => void) | undefined = undefined;
  private quietChecks = 0;
  private unreadFrames = 0;

  constructor(
    private readonly socket: WebSocket,
    private onIntroduction: ((introduction: Introduction) => void) | undefined,
  ) {
    socket.on("message", (data: Buffer, binary) => this.receive(data, binary));
    socket.on("pong", () => (this.quietChecks = 0));
    // `ws` has sent the close frame that says what was wrong.
    socket.on("error", () => {});
    socket.on("close", (code) => {
      const left = code === Close.normal || code === Close.goingAway;
      this.onEnd?.(this.quietChecks > CHECKS_PER_SILENCE ? "silent" : left ? "left" : "broke");
    });
  }

  get isOpen(): boolean {
    return this.socket.readyState === this.socket.OPEN;
  }

  /** The caller may then reuse the bytes. */
  send(data: string | Uint8Array): void {
    if (!this.isOpen) return;
    const { socket } = this;
    const frame = typeof data === "string" ? data : Buffer.from(data);
    if (socket.bufferedAmount === 0) socket.send(frame);
    else if (socket.bufferedAmount < MAX_UNREAD_BYTES && this.unreadFrames++ < MAX_UNREAD_FRAMES)
      socket.send(frame, () => this.unreadFrames--);
    else this.close(Close.tooSlow, "it does not read what it is sent");
  }

  /** A browser answers a ping itself, however slow the page's timers are. */
  check(): void {
    if (++this.quietChecks > CHECKS_PER_SILENCE) this.socket.terminate();
    else if (this.quietChecks === CHECKS_PER_SILENCE / 2 && this.isOpen) this.socket.ping();
  }

  close(code: number, reason: string): void {
    const bytes = Buffer.alloc(MAX_REASON_BYTES);
    this.socket.close(code, bytes.subarray(0, bytes.write(reason)));
  }

  private receive(data: Buffer, binary: boolean): void {
    if (!this.isOpen) return;
    this.quietChecks = 0;
    if (this.onIntroduction) {
      const { onIntroduction } = this;
      const introduction = binary ? undefined : readIntroduction(data.toString());
      this.onIntroduction = undefined;
      if (introduction) onIntroduction(introduction);
      else this.close(Close.malformed, "the first frame must be the introduction of a psc agent");
    } else if (!binary) this.close(Close.malformed, "only the first frame may be text");
    else if (data.length === 0) this.send(HEARTBEAT);
    else this.onDatagram?.(data);
  }
}

function readIntroduction(text: string): Introduction | undefined {
  const { name, session, keys, again } = fieldsOf(text);
  if (typeof name !== "string" || !isName(name) || typeof session !== "string" || !SESSION.test(session))
    return undefined;
  return { name, session, keys: keys === true, again: again === true };
}
