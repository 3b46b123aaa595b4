// The watchers of stored conversations. One that nobody holds or awaits is let go, so a sleeping conversation costs nothing.
import { tagOf } from "../core/packages.js";
import type { Agenda } from "../host/agenda.js";
import { Watcher, type Port } from "../host/handles/watcher.js";
import type { Found } from "./reads.js";
import { resultOf } from "./record.js";
import type { StoredConversation } from "./stored-conversation.js";

type Find = (tag: number, then: (found: Found<StoredConversation>) => void) => void;

export interface WatcherHost {
  readonly agenda: Agenda;
  readonly closed: Error | undefined;
  inputOf(conversation: StoredConversation): unknown;
}

export class Watchers {
  private readonly known = new Map<number, WeakRef<Watcher>>();
  private readonly awaited = new Set<Watcher>();
  private readonly collected = new FinalizationRegistry<number>((tag) => {
    if (!this.get(tag)) this.known.delete(tag);
  });

  constructor(
    private readonly find: Find,
    private readonly host: WatcherHost,
  ) {}

  get(tag: number): Watcher | undefined {
    return this.known.get(tag)?.deref();
  }

  of(conversation: StoredConversation): Watcher {
    const { id, tag, identity, head, live } = conversation;
    if (head.ended && conversation.gate.isSaved && !this.get(tag))
      return Watcher.over(id, resultOf(identity, head, this.host.inputOf(conversation)));
    const watcher = this.get(tag) ?? this.add(id);
    if (live) live.watcher = watcher;
    return watcher;
  }

  close(error: Error): void {
    for (const tag of this.known.keys()) this.get(tag)?.detach(error);
  }

  /** Its closures must hold no conversation. */
  private add(id: string): Watcher {
    const tag = tagOf(id);
    const watcher = new Watcher(id, this.portTo(id));
    watcher.onAwaitedChange = () => {
      if (watcher.isAwaited) this.awaited.add(watcher);
      else this.awaited.delete(watcher);
    };
    this.known.set(tag, new WeakRef(watcher));
    this.collected.register(watcher, tag);
    return watcher;
  }

  private portTo(id: string): Port {
    const { host } = this;
    const tag = tagOf(id);
    const visit: Port["visit"] = (task, fail) =>
      this.find(tag, (found) => {
        if (host.closed) return fail(host.closed);
        if (typeof found !== "object") return fail(new RangeError(`the conversation ${id} is no longer in the store`));
        const { live, head, identity } = found;
        const finish = (): void => this.get(tag)?.finish(resultOf(identity, head, host.inputOf(found)));
        if (head.ended) found.hold({ run: finish });
        else if (!live) fail(new Error(`the conversation ${id} is parked`));
        else {
          live.watcher = this.get(tag);
          task(live);
        }
      });
    return {
      visit(task, fail) {
        // The caller may be a handler or an observer, and then the task waits for it to return.
        host.agenda.add({ run: () => visit(task, fail) });
        host.agenda.flush();
      },
    };
  }
}
