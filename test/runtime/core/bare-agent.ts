// The least host that `step` can run under: one agent as a value, which each input turns into a new one.
import { deserialize, serialize } from "node:v8";
import { analyse } from "../../../src/compiler/analyse.js";
import { writeCause } from "../../../src/runtime/abandonment.js";
import { Reader, Writer } from "../../../src/runtime/bytes.js";
import { findPeer, peerOf } from "../../../src/runtime/core/delivery.js";
import type { Effects, Input } from "../../../src/runtime/core/effects.js";
import { Flag, Kind, readHeader, readOpening, tagOf, writeHeader } from "../../../src/runtime/core/packages.js";
import { isJoin } from "../../../src/runtime/core/regions/packages.js";
import type { State, Task } from "../../../src/runtime/core/state.js";
import { initialState, step } from "../../../src/runtime/core/step.js";
import type { Trace } from "../../../src/runtime/core/trace.js";
import { assemble, moveHandlers } from "../../../src/runtime/host/assemble.js";
import { choose } from "../../../src/runtime/host/choice.js";
import { codeOf } from "../../../src/runtime/host/role.js";
import type { Program } from "../../../src/runtime/program/program.js";
import { specOf, type Spec } from "../../soak/library.js";

export const ID = "1".repeat(32);
export const SILENCE = 30_000;

export function checked(text: string): Spec {
  const compilation = analyse({ path: "spec.psc", text });
  const spec = specOf(compilation);
  if (!spec) throw new Error(compilation.diagnostics.map(({ message }) => message).join("\n"));
  return spec;
}

export function programOf({ roles }: Spec, role: string): Program {
  const machines = roles.find(([own]) => own!.role === role)!;
  return codeOf(assemble(machines, (machine) => moveHandlers(machine, () => () => {}))).program;
}

export interface Package {
  readonly to: string;
  readonly bytes: Uint8Array;
}

/** All that the agent keeps from one input to the next. */
interface Kept {
  state: State | undefined;
  now: number;
  /** Handlers that have been asked. They answer whenever the test says so. */
  asked: { thread: number; prompt: number; moves: readonly number[] }[];
  /** The peers that are owed an acknowledgement. */
  owed: number[];
  error: string | undefined;
}

export class BareAgent {
  /** What the last input brought about. */
  readonly sent: Package[] = [];
  readonly traces: Trace[] = [];
  readonly calls: Task[] = [];

  constructor(
    readonly name: string,
    readonly program: Program,
    private readonly window = 256,
    readonly kept: Kept = { state: undefined, now: 0, asked: [], owed: [], error: undefined },
  ) {}

  open(cast: Record<string, string[]>): BareAgent {
    return this.next((agent) =>
      agent.begin(this.program.root.source.protocol.roles.map(({ name, late }) => (late ? [] : cast[name]!))),
    );
  }

  receive(from: string, bytes: Uint8Array): BareAgent {
    return this.next((agent) => {
      const body = new Reader(bytes);
      const header = readHeader(body.byte(), body);
      const opening = header.kind === Kind.event && header.flags & Flag.opening && readOpening(body);
      if (opening && opening.role && !agent.kept.state) agent.begin(undefined);
      const { state } = agent.kept;
      if (!state || state.phase === "over") return agent.turnAway(from, header.kind);
      // As the agent does for a peer that the conversation has no way to.
      const isKnown = findPeer(state, from)?.met || opening || header.kind === Kind.drop || isJoin(header, body);
      if (!isKnown) return agent.turnAway(from, header.kind);
      agent.take({ type: "package", peer: peerOf(state, from).index, header, body });
    });
  }

  /** The names of the moves that a handler can answer with, each with the thread that asks. */
  get moves(): [thread: number, name: string][] {
    return this.kept.asked.flatMap(({ thread, moves }) =>
      moves.map((id): [number, string] => [thread, this.program.moves[id]!.source.name]),
    );
  }

  /** By default a move with `new` names the agent that is called like the move. */
  answer(name: string, given?: readonly unknown[], inThread = 0): BareAgent {
    return this.next((agent) => {
      const named = (id: number) => this.program.moves[id]!.source.name === name;
      const { asked } = agent.kept;
      const at = asked.findIndex(({ thread, moves }) => thread === inThread && moves.some(named));
      const [{ thread, prompt, moves }] = asked.splice(at, 1) as [Kept["asked"][number]];
      const move = this.program.moves[moves.find(named)!]!;
      agent.take({ type: "answer", thread, prompt, answer: choose(move, given ?? [move.picks ? name : {}]) });
    });
  }

  acknowledge(peer: number): BareAgent {
    return this.next((agent) => agent.take({ type: "acknowledge", peer }));
  }

  passDeadline(): BareAgent {
    return this.next((agent) => {
      agent.kept.now = Math.max(agent.kept.now, agent.kept.state!.wakeAt!);
      agent.take({ type: "deadline" });
    });
  }

  probe(): BareAgent {
    return this.next((agent) => {
      agent.kept.now += SILENCE / 2;
      agent.take({ type: "probe round" });
    });
  }

  lose(peer: string): BareAgent {
    const cause = { reason: "silent", agent: peer, detail: "" } as const;
    const { index } = findPeer(this.kept.state!, peer)!;
    return this.next((agent) => agent.take({ type: "lost", peer: index, cause, inGoodOrder: false }));
  }

  abort(): BareAgent {
    return this.next((agent) =>
      agent.take({ type: "abort", cause: { reason: "aborted", agent: this.name, detail: "" } }),
    );
  }

  private next(change: (agent: BareAgent) => void): BareAgent {
    const agent = new BareAgent(this.name, this.program, this.window, deserialize(serialize(this.kept)));
    change(agent);
    const { state, owed } = agent.kept;
    agent.kept.owed = [...new Set(owed)].filter((peer) => state!.peers[peer]!.told < state!.peers[peer]!.received);
    agent.kept.owed.sort((a, b) => a - b);
    return agent;
  }

  begin(cast: string[][] | undefined): void {
    const settings = { self: this.name, silence: SILENCE, idle: 1e9, window: this.window, durations: undefined };
    this.kept.state = initialState(this.program, settings, ID, cast !== undefined, 1);
    this.take({ type: "begin", cast });
  }

  /** As the agent does for a conversation that it has forgotten. */
  turnAway(to: string, kind: number): void {
    for (const peer of this.kept.owed) this.take({ type: "acknowledge", peer });
    const refuses = kind === Kind.event || kind === Kind.streamed;
    if (!refuses && kind !== Kind.probe && kind !== Kind.request && kind !== Kind.proposal) return;
    const writer = writeHeader(new Writer(), refuses ? Kind.abandon : Kind.gone, tagOf(ID), 0, 0);
    if (refuses) writeCause(writer, { reason: "ended", agent: this.name, detail: "" }, this.name, to);
    this.sent.push({ to, bytes: writer.copy() });
  }

  private take(input: Input): void {
    const { kept, program } = this;
    const state = kept.state!;
    const writer = new Writer();
    const ignore = () => {};
    const effects: Effects = {
      begin: () => (writer.reset(), writer),
      commit: (peer) => void this.sent.push({ to: state.peers[peer]!.name, bytes: writer.copy() }),
      owe: (peer) => void kept.owed.push(peer),
      ask: ({ id: thread }, { id: prompt, moves }) => void kept.asked.push({ thread, prompt, moves }),
      decide: (id) => void (kept.asked = kept.asked.filter(({ prompt }) => prompt !== id)),
      abandoned: ({ reason, detail }) => void (kept.error = `${reason}: ${detail}`),
      trace: (trace) => void this.traces.push(trace),
      call: (task) => void this.calls.push(task),
      rounds: undefined,
      dropped: ignore,
      giveUp: ignore,
      arbitrate: ignore,
      wakeAt: ignore,
      ended: ignore,
      retired: ignore,
    };
    step(program, state, input, kept.now, effects);
    while (state.running) step(program, state, { type: "returned" }, kept.now, effects);
  }
}
