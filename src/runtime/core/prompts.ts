// Finds a thread's next move: asks handlers, lets guards and timers pick theirs, and keeps the choices that survive an event.
import { isEnabled, sameAgents } from "../../machine/agents.js";
import type { Duration } from "../../machine/machine.js";
import { enabledOf } from "../program/load.js";
import { at, type Enabled, type LoadedMove, type LoadedView, type Program } from "../program/program.js";
import { lastOf, viewOf } from "./calls.js";
import { isKnown } from "./cast.js";
import { startCode } from "./deferred.js";
import { retime, wake, type Answer, type StepContext } from "./effects.js";
import { byName } from "./names.js";
import { faultInPicks, sameRecipients } from "./picks.js";
import { EMPTY, NONE, type Arguments, type Groups, type Prompt, type Slots, type State, type Thread } from "./state.js";
import { catchUp, MAX_BACKLOG, pushTask } from "./tasks.js";

/** Past this many, a busy sender waits for slow observers, or the handler behind them would never be asked. */
const MAX_UNASKED = 16;

export function durationOf({ settings }: State, { name, milliseconds }: Duration): number {
  return settings.durations?.[name] ?? milliseconds;
}

/** The prompt whose move the thread will make if it gets the floor. It stays the same until an event happens. */
export function chosenPrompt({ prompts }: Thread): Prompt | undefined {
  const first = prompts[0];
  return first?.given ? first : undefined;
}

export function findPrompt(thread: Thread | undefined, id: number): Prompt | undefined {
  if (thread) for (const prompt of thread.prompts) if (prompt.id === id) return prompt;
  return undefined;
}

export function firstMove({ program }: StepContext, { moves }: Prompt): LoadedMove {
  return at(program.moves, at(moves, 0));
}

/** Whether the handler of a prompt with these moves is `outside`. */
export function isLeftOutside({ outside, moves: all }: Program, moves: readonly number[]): boolean {
  return outside !== undefined && outside.has(at(all, at(moves, 0)).handler ?? NONE);
}

/** Whether a timed move is chosen, and waits only for its turn. */
export function hasDueTimer(cx: StepContext, { prompts }: Thread): boolean {
  for (const prompt of prompts) if (prompt.given && firstMove(cx, prompt).after) return true;
  return false;
}

/** The thread has come to rest in a view, after an event or at its start. `byNotice`: it saw only a notice. */
export function updatePrompts(cx: StepContext, thread: Thread, view: LoadedView, byNotice: boolean): void {
  const { top } = thread;
  const { former } = top;
  const enabled = enabledAt(cx, thread, view);
  const { untimed, timed } = enabled;
  top.former = undefined;
  clearTimers(cx, thread);
  for (const prompt of thread.prompts) prompt.since = byNotice && prompt.since !== "events" ? "notices" : "events";
  if (thread.prompts.length > 0)
    thread.prompts = thread.prompts.filter((prompt) => keep(cx, thread, prompt, enabled, former));
  if (untimed.length > 0 && (thread.prompts.length === 0 || thread.prompts.every((one) => firstMove(cx, one).after)))
    promptUntimed(cx, thread, untimed);
  for (const move of timed) if (!thread.prompts.some(({ moves }) => moves[0] === move)) setTimer(cx, thread, move);
  if (thread.opening && view.moves.length > 0 && untimed.length + timed.length === 0)
    cx.mistake = new Error(`${view.machine.name} has no enabled move with which to open the conversation`);
}

/** The chosen move has happened. */
export function promptWon(cx: StepContext, thread: Thread, prompt: Prompt): void {
  remove(thread, prompt);
  cx.effects.decide(prompt.id, true);
}

export function stopPrompts(cx: StepContext, thread: Thread): void {
  clearTimers(cx, thread);
  for (const prompt of thread.prompts) promptLost(cx, prompt);
  thread.prompts = EMPTY;
}

export function fireTimer(cx: StepContext, thread: Thread, move: number): void {
  thread.timers = thread.timers.filter((timer) => timer.move !== move);
  forceMove(cx, thread, move);
}

/** A timer or a failure has chosen the move. Its handler, if it has one, only fills it in. */
export function forceMove(cx: StepContext, thread: Thread, move: number): void {
  const { handler, alone } = at(cx.program.moves, move);
  startCode(cx, thread.top.scope);
  schedule(cx, thread, addPrompt(cx, thread, alone), handler === undefined);
}

/** A timed move with no handler, or a notice, needs nothing of the observers. But a loop must not pile them up without end. */
function schedule(cx: StepContext, thread: Thread, prompt: Prompt, atOnce: boolean): void {
  if (atOnce && (cx.state.backlog?.tasks.length ?? 0) < MAX_BACKLOG) ask(cx, thread, prompt);
  else pushTask(cx, { kind: "ask", thread: thread.id, prompt: prompt.id });
}

/** Says whether a handler is being called. A move without one is chosen at once. */
export function ask(cx: StepContext, thread: Thread, prompt: Prompt): boolean {
  const { handler, key } = firstMove(cx, prompt);
  const again = prompt.asked;
  if (again && prompt.handedOn) {
    // This is a call of another handler, so it must not have the same idempotency key.
    remove(thread, prompt);
    promptLost(cx, prompt);
    queuePrompt(cx, thread, prompt.moves);
    return false;
  }
  prompt.asked = true;
  prompt.since = "nothing";
  prompt.shown = undefined;
  if (handler === undefined) {
    answer(cx, thread, prompt, { key, given: EMPTY, reconsiders: false });
    return false;
  }
  thread.unasked = 0;
  if (cx.program.outside?.has(handler)) return false;
  cx.effects.ask(thread, prompt, lastOf(cx, thread), groupsOf(cx, thread), again);
  return true;
}

export function answer(cx: StepContext, thread: Thread, prompt: Prompt, given: Answer): void {
  const view = viewOf(cx.program, thread.top);
  const first = firstMove(cx, prompt);
  const outdated = prompt.since !== "nothing";
  const choice = typeof given === "string" ? undefined : given;
  const move = choice && moveWithKey(cx, prompt.moves, choice.key);
  const passes = given === "pass" && !first.forced && (outdated || view.offersPass);
  if (!move && !passes) return void (cx.mistake = refusal(cx, prompt, given));
  // The choice may have been made with the `send` of an earlier prompt.
  const fault = move && faultOf(cx, move, choice.given, thread.top.names);
  if (fault !== undefined && !outdated) return void (cx.mistake = new RangeError(fault));

  // A handle chooses now, so only the events that are yet to come can make it reconsider.
  if (choice?.reconsiders && isLeftOutside(cx.program, prompt.moves)) prompt.since = "nothing";
  const reconsiders = choice?.reconsiders && prompt.since === "events";
  const stale = outdated && (!choice || reconsiders || fault !== undefined || isMisinformed(thread, prompt));
  if (!move || stale) {
    remove(thread, prompt);
    promptLost(cx, prompt);
    if (stale && first.after) queuePrompt(cx, thread, prompt.moves);
    else if (stale) promptUntimed(cx, thread, enabledAt(cx, thread, view).untimed);
    return;
  }
  if (thread.prompts.length > 1) {
    const others = thread.prompts.filter((other) => other !== prompt);
    thread.prompts = [...others.filter((one) => one.given), prompt, ...others.filter((one) => !one.given)];
  }
  prompt.given = choice.given;
  prompt.reconsiders = choice.reconsiders;
  prompt.moves = move.alone;
  wake(cx, thread);
}

function enabledAt({ state }: StepContext, { top }: Thread, view: LoadedView): Enabled {
  if (view.enabled) return view.enabled;
  const names = byName(view.machine, top.names);
  const all = view.source.moves ?? [];
  return enabledOf(view.moves.filter(({ source }) => isEnabled(source, all, names, state.settings.self)));
}

/** A dialogue's first frame shares its hub's groups. */
function groupsOf({ program, state }: StepContext, thread: Thread): Groups {
  const { top } = ownerOfScope(state, thread);
  return top.groups ?? viewOf(program, top).machine.emptyGroups;
}

/** The thread in which the innermost call of this one began. */
export function ownerOfScope(state: State, thread: Thread): Thread {
  const parent = thread.parent < 0 ? undefined : state.threads[thread.parent];
  return parent?.top.scope === thread.top.scope ? ownerOfScope(state, parent) : thread;
}

function moveWithKey({ program }: StepContext, moves: readonly number[], key: string): LoadedMove | undefined {
  for (const id of moves) {
    const move = at(program.moves, id);
    if (move.key === key) return move;
  }
  return undefined;
}

function faultOf({ state }: StepContext, move: LoadedMove, given: Arguments, names: Slots): string | undefined {
  if (!move.picks) return undefined;
  const known = (agent: string): boolean => isKnown(state, agent);
  return faultInPicks(move.source, given, byName(move.to.machine, names), state.settings.self, known);
}

/** A name that the handler has read now stands for other agents. */
function isMisinformed({ top }: Thread, { shown }: Prompt): boolean {
  if (shown) for (const [slot, agents] of shown) if (!sameAgents(agents, top.names[slot])) return true;
  return false;
}

/** Whether the prompt survives the event that has just happened. */
function keep(cx: StepContext, thread: Thread, prompt: Prompt, enabled: Enabled, former: Slots | undefined): boolean {
  const { top } = thread;
  const { machine } = viewOf(cx.program, top);
  const moves = prompt.scope === top.scope && prompt.asked ? surviving(cx, thread, prompt, enabled) : undefined;
  const redirected = (move: number): boolean =>
    former !== undefined &&
    !sameRecipients(
      at(cx.program.moves, move).source,
      prompt.given,
      byName(machine, former),
      byName(machine, top.names),
      cx.state.settings.self,
    );
  if (!prompt.asked && ++thread.unasked > MAX_UNASKED) catchUp(cx);
  if (!moves || moves.some(redirected) || isMisinformed(thread, prompt)) {
    promptLost(cx, prompt);
    return false;
  }
  prompt.handedOn ||= firstMove(cx, prompt).handler !== at(cx.program.moves, at(moves, 0)).handler;
  prompt.moves = moves;
  return true;
}

/** The prompt's moves as the new view has them, if it has them all. */
function surviving(cx: StepContext, thread: Thread, prompt: Prompt, enabled: Enabled): number[] | undefined {
  const { untimed, timed } = enabled;
  const view = viewOf(cx.program, thread.top);
  const first = firstMove(cx, prompt);
  const { moves, given } = prompt;
  if (first.after && view.starts.includes(first.after.timer)) return undefined;
  const reconsiders = prompt.reconsiders && prompt.since === "events";
  if (given && (reconsiders || faultOf(cx, first, given, thread.top.names) !== undefined)) return undefined;
  const same: number[] = [];
  for (const id of moves) {
    const move = moveWithKey(cx, first.after ? timed : untimed, at(cx.program.moves, id).key);
    if (!move) return undefined;
    same.push(move.id);
  }
  // The new view may have another handler, and only the state tells whether a handle is to answer.
  if (!given && isLeftOutside(cx.program, moves) !== isLeftOutside(cx.program, same)) return undefined;
  // A handler that is still thinking was asked about its moves only, and on the understanding that it could wait.
  const othersCanMove = timed.length > 0 || (view.receives !== undefined && !thread.opening);
  return given || first.forced || (same.length === untimed.length && othersCanMove) ? same : undefined;
}

function promptUntimed(cx: StepContext, thread: Thread, moves: readonly number[]): void {
  const { program, state } = cx;
  if (moves.length === 1 || !at(program.moves, at(moves, 0)).forced) return queuePrompt(cx, thread, moves);
  // Where several guards hold, the specification allows any of their moves. This is the Lehmer generator.
  state.seed = (state.seed * 48_271) % 0x7fffffff;
  queuePrompt(cx, thread, at(program.moves, at(moves, Math.floor((state.seed / 0x7fffffff) * moves.length))).alone);
}

/** The handler is called after the observers of all earlier events, and holds none of the later ones up. */
function queuePrompt(cx: StepContext, thread: Thread, moves: readonly number[]): void {
  const { handler, acts } = at(cx.program.moves, at(moves, 0));
  if (cx.state.deferred && handler !== undefined) startCode(cx, thread.top.scope);
  schedule(cx, thread, addPrompt(cx, thread, moves), acts.length === 0);
}

function addPrompt({ state }: StepContext, thread: Thread, moves: readonly number[]): Prompt {
  const prompt: Prompt = {
    id: ++state.serial,
    scope: thread.top.scope,
    moves,
    asked: false,
    since: "nothing",
    handedOn: false,
    given: undefined,
    reconsiders: false,
    shown: undefined,
  };
  thread.prompts = thread.prompts.length === 0 ? [prompt] : [...thread.prompts, prompt];
  return prompt;
}

function remove(thread: Thread, prompt: Prompt): void {
  thread.prompts = thread.prompts.length === 1 ? EMPTY : thread.prompts.filter((other) => other !== prompt);
}

function promptLost({ effects }: StepContext, { id, asked }: Prompt): void {
  if (asked) effects.decide(id, false);
}

function setTimer(cx: StepContext, thread: Thread, move: number): void {
  const { after } = at(cx.program.moves, move);
  if (!after) return;
  const { starts, born } = thread.top;
  const time = Math.max(cx.now, (starts?.[after.timer] ?? born) + durationOf(cx.state, after.duration));
  thread.timers = [...thread.timers, { move, at: time }];
  retime(cx, time);
}

function clearTimers(cx: StepContext, thread: Thread): void {
  if (thread.timers.length === 0) return;
  thread.timers = EMPTY;
  retime(cx);
}

function refusal(cx: StepContext, prompt: Prompt, given: Answer): Error {
  const { source, to } = firstMove(cx, prompt);
  const handler = `the handler ${source.handler} of ${to.machine.name}`;
  if (given === "pass") return new Error(`${handler} passed, but nobody else can move here`);
  const calls = prompt.moves.map((id) => `send.${at(cx.program.moves, id).source.name}(…)`);
  return new TypeError(`${handler} must return ${calls.join(" or ")}`);
}
