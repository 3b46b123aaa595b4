// The one function that moves a conversation on. It has no socket, clock, randomness, promise or user code.
import type { Agents } from "../../machine/agents.js";
import { at, type Program } from "../program/program.js";
import { newFrame } from "./calls.js";
import { learnCast } from "./cast.js";
import { passDeadline, reschedule } from "./deadlines.js";
import { beginCode } from "./deferred.js";
import { acknowledge } from "./delivery.js";
import { timeOfEvent, type Effects, type Input, type StepContext } from "./effects.js";
import { lose } from "./failures.js";
import { grant, useFloor } from "./floor.js";
import { arrive } from "./interpreter.js";
import {
  abort,
  close,
  finishResting,
  giveOutcome,
  reviewFinishing,
  rootOf,
  setPatience,
  stopFinishing,
} from "./lifecycle.js";
import { ownNames, withName } from "./names.js";
import { tagOf } from "./packages.js";
import { probeRound, stopLingering } from "./probes.js";
import { answer, ask, findPrompt } from "./prompts.js";
import { receive } from "./receive.js";
import { answerStops } from "./regions/member.js";
import { askAgain, resumeCode } from "./resume.js";
import { NONE, ROOT, type Settings, type State } from "./state.js";
import { setOverdue, shiftTask } from "./tasks.js";
import { away, held, newThread } from "./threads.js";

/** A conversation before its first input, which is `begin`. */
export function initialState({ root }: Program, settings: Settings, id: string, opens: boolean, seed: number): State {
  const frame = newFrame(root.joining, ROOT, ownNames(root, settings.self), 0);
  return {
    id,
    tag: tagOf(id),
    settings,
    opens,
    phase: "open",
    part: "playing",
    final: undefined,
    early: false,
    abandoned: false,
    resting: false,
    patience: 0,
    peers: [],
    peerIndex: undefined,
    cast: undefined,
    roles: undefined,
    outstanding: 0,
    deadlineHub: NONE,
    probes: undefined,
    threads: [newThread(ROOT, NONE, NONE, NONE, opens ? held() : away(NONE, "waiting"), frame, 0)],
    serial: ROOT,
    seed,
    task: undefined,
    backlog: undefined,
    deferred: undefined,
    running: false,
    grace: undefined,
    idleAt: undefined,
    overdueAt: undefined,
    wakeAt: undefined,
  };
}

/** Takes one input, and does all that follows from it. It changes `state` in place. */
export function step(program: Program, state: State, input: Input, now: number, effects: Effects): void {
  const cx: StepContext = {
    program,
    state,
    now,
    effects,
    woken: undefined,
    alsoWoken: undefined,
    retimed: undefined,
    mistake: undefined,
  };
  take(cx, input);
  if (program.regions && "peer" in input) answerStops(cx, at(state.peers, input.peer));
  do {
    useFloors(cx);
    reviewFinishing(cx);
  } while (nextTask(cx));
  if (state.part === "ending" && !state.task) giveOutcome(cx);
  reschedule(cx);
}

function take(cx: StepContext, input: Input): void {
  const { state } = cx;
  const over = state.phase === "over";
  switch (input.type) {
    case "package":
      return over ? undefined : receive(cx, at(state.peers, input.peer), input.header, input.body, input.version);
    case "answer": {
      const thread = state.threads[input.thread];
      const prompt = findPrompt(thread, input.prompt);
      if (state.task?.kind === "ask" && state.task.prompt === input.prompt) shiftTask(cx);
      return thread && prompt && !prompt.given ? answer(cx, thread, prompt, input.answer) : undefined;
    }
    case "returned":
      return state.running ? shiftTask(cx) : undefined;
    case "acknowledge":
      return at(state.peers, input.peer).met ? acknowledge(cx, at(state.peers, input.peer)) : undefined;
    case "begin":
      if (input.openedIn && input.openedIn !== cx.program.version.fingerprint) state.openedIn = input.openedIn;
      return start(cx, input.cast);
    case "read": {
      const prompt = findPrompt(state.threads[input.thread], input.prompt);
      if (prompt) (prompt.shown ??= new Map()).set(input.slot, input.agents);
      return;
    }
    case "arbitrated": {
      const thread = state.threads[input.thread];
      if (!over && thread?.floor.held && thread.floor.arbitrating) grant(cx, thread, thread.floor, input.winner);
      return;
    }
    case "deadline":
      return passDeadline(cx);
    case "probe round":
      return over ? undefined : probeRound(cx, input.spared, input.stays);
    case "patience":
      return setPatience(cx, input.patience);
    case "unneeded":
      return state.phase === "lingering" ? stopLingering(cx) : undefined;
    case "stop finishing":
      return stopFinishing(cx);
    case "resume":
      return resumeCode(cx);
    case "ask again": {
      const thread = state.threads[input.thread];
      const prompt = findPrompt(thread, input.prompt);
      return thread && prompt && !prompt.given ? askAgain(cx, thread, prompt) : undefined;
    }
    case "lost":
      return over ? undefined : lose(cx, at(state.peers, input.peer), input.cause, input.inGoodOrder, input.forgot);
    case "abort":
      return abort(cx, input.cause);
    case "idle":
      return state.resting ? finishResting(cx, false) : undefined;
    case "close":
      return close(cx, input.complete);
  }
}

function start(cx: StepContext, cast: readonly Agents[] | undefined): void {
  const { program, state } = cx;
  const { root: machine } = program;
  const root = rootOf(state);
  const callback = machine.hooks.init;
  root.seenAt = root.top.born = timeOfEvent(cx);
  // The first event may be a notice, or come too late for its region.
  const mayNotStart = !cast && (machine.joining.takesNotice || program.regions);
  beginCode(cx, { kind: "init", callback, scope: ROOT, caller: NONE, event: undefined }, mayNotStart);
  if (!cast || !machine.entry) return;
  learnCast(state, cast);
  machine.source.protocol.roles.forEach(({ name, late }, index) => {
    const [agents, slot] = [cast[index], machine.slots.get(name)];
    if (agents && !late && slot !== undefined) root.top.names = withName(root.top.names, slot, agents);
  });
  root.opening = true;
  arrive(cx, root, machine.entry, false);
}

function useFloors(cx: StepContext): void {
  for (let next = 0; ;) {
    const { mistake } = cx;
    if (mistake) {
      cx.mistake = undefined;
      abort(cx, { reason: "handler", agent: cx.state.settings.self, detail: mistake.message, error: mistake });
    }
    const thread = cx.woken ?? cx.alsoWoken?.[next++];
    cx.woken = undefined;
    if (!thread) return void (cx.alsoWoken = undefined);
    useFloor(cx, thread);
  }
}

/** Hands the first task to the host. Says whether it needed no user code, and the step goes on. */
function nextTask(cx: StepContext): boolean {
  const { state, effects } = cx;
  const { task } = state;
  if (!task || state.running) return false;
  if (task.kind === "ask") {
    const thread = state.threads[task.thread];
    const prompt = findPrompt(thread, task.prompt);
    if (!thread || !prompt || !ask(cx, thread, prompt)) {
      shiftTask(cx);
      return true;
    }
  } else effects.call(task);
  state.running = true;
  setOverdue(cx);
  return false;
}
