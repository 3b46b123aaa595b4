import type { Answer, Call } from "./handshakes.js";
import type { Tunnel } from "./tunnel.js";

/** Earlier tunnels are still read: handshakes may cross, and datagrams may be on their way. */
const MAX_TUNNELS = 4;
const MAX_ANSWERS = 4;

/** All that is held for one agent of the roster. */
export class Contact {
  /** The newest first, which is the one to send on. */
  readonly tunnels: Tunnel[] = [];
  calls: Call[] = [];
  readonly answers: Answer[] = [];
  calledAt = -Infinity;
  /** Whether a hello has left since anything last came. */
  unanswered = false;
  /** A hello to send once there is a new tunnel. */
  waiting: Uint8Array | undefined;
}

/** Tunnels and handshakes, by peer and by id. Nothing is held for anyone outside the roster. */
export class Contacts {
  readonly tunnels = new Map<number, Tunnel>();
  readonly calls = new Map<number, Call>();
  /** By their questions. */
  readonly answers = new Map<string, Answer>();
  private readonly byName = new Map<string, Contact>();

  of(peer: string): Contact {
    let contact = this.byName.get(peer);
    if (!contact) this.byName.set(peer, (contact = new Contact()));
    return contact;
  }

  setCalls(contact: Contact, calls: Call[]): void {
    for (const { id } of contact.calls) this.calls.delete(id);
    for (const call of calls) this.calls.set(call.id, call);
    contact.calls = calls;
  }

  /** The stamp only chooses what to drop: replays push out each other, and a clock set back locks nobody out. */
  addAnswer(answer: Answer): void {
    const contact = this.of(answer.tunnel.far.peer);
    if (contact.answers.length >= MAX_ANSWERS) {
      const stalest = contact.answers.reduce((a, b) => (a.stamp < b.stamp ? a : b));
      this.removeAnswer(contact, stalest);
      this.tunnels.delete(stalest.tunnel.id);
    }
    contact.answers.push(answer);
    this.answers.set(answer.question, answer);
    this.tunnels.set(answer.tunnel.id, answer.tunnel);
  }

  /** Makes `tunnel` the one to send on. */
  establish(contact: Contact, tunnel: Tunnel): void {
    const answer = contact.answers.find((other) => other.tunnel === tunnel);
    if (answer) this.removeAnswer(contact, answer);
    this.setCalls(contact, []);
    this.tunnels.set(tunnel.id, tunnel);
    contact.tunnels.unshift(tunnel);
    for (const { id } of contact.tunnels.splice(MAX_TUNNELS)) this.tunnels.delete(id);
  }

  private removeAnswer({ answers }: Contact, answer: Answer): void {
    answers.splice(answers.indexOf(answer), 1);
    this.answers.delete(answer.question);
  }
}
