// What an agent does, told as it happens and before any handler hears of it.
import type { Move, Notice } from "../../machine/machine.js";

export interface TracedEvent {
  readonly move: Move;
  readonly sends: readonly { readonly message: string; readonly to: readonly string[]; readonly payload: unknown }[];
  readonly picks: ReadonlyMap<string, readonly string[]>;
  /** By agent, the notices that it gets, alone or along with a message. */
  readonly notices: ReadonlyMap<string, readonly Notice[]>;
}

export interface Origin {
  readonly agent: string;
  readonly conversation: string;
  readonly thread: {
    /** In a hub's dialogue, another agent of it. A parallel call with an empty group has none. */
    readonly partner: string | undefined;
    /** Which branch it is of each split that this agent leads, outermost first. */
    readonly path: readonly number[];
  };
}

export type Trace = Origin &
  (
    | { readonly type: "sent"; readonly event: TracedEvent; readonly proposed: boolean }
    /** The event happens if, and when, its recipient takes it. An interrupt has its region's protocol and number. */
    | { readonly type: "proposed"; readonly event: TracedEvent; readonly protocol?: string; readonly region?: number }
    | { readonly type: "received"; readonly from: string; readonly message: string }
    /** A notice has come alone. */
    | { readonly type: "notice"; readonly from: string }
    | { readonly type: "split"; readonly branches: readonly (readonly string[])[] }
    | { readonly type: "joined" }
    | { readonly type: "dropped"; readonly member: string }
    /** A keeper has entered a region, and numbered the entry. It handles the failure of the `guarded` agents. */
    | {
        readonly type: "entered";
        readonly entry: number;
        readonly protocol: string;
        readonly region: number;
        readonly guarded: readonly string[];
      }
    | { readonly type: "member"; readonly entry: number; readonly member: string }
    /** A keeper is about to send or take an interrupt's event, which is traced next like any other. */
    | { readonly type: "interrupting"; readonly entry: number; readonly region: number; readonly sender: string }
    | { readonly type: "left"; readonly entry: number }
    /** A keeper has found that an agent has failed, and goes on without it. */
    | { readonly type: "failed"; readonly member: string }
    /** A member has seen a mark. If that came with an event, the event is traced too. */
    | { readonly type: "mark"; readonly interrupted: boolean }
  );

/** Those who get a message, and then those who get only a notice. */
export function reachedBy({ sends, notices }: TracedEvent): string[] {
  return [...new Set([...sends.flatMap(({ to }) => to), ...notices.keys()])];
}

export type Tracer = (trace: Trace) => void;
