// A hub's dialogues or parallel calls, from where it splits the floor to where it joins it.
import type { Agents } from "../../machine/agents.js";
import { finalsOf, linesKey, linesTaken } from "../../machine/ending.js";
import type { AbandonReason } from "../abandonment.js";
import { at, type LoadedSplit, type LoadedView } from "../program/program.js";
import { lastOf, newFrame, viewOf } from "./calls.js";
import { startCode } from "./deferred.js";
import { peerOf } from "./delivery.js";
import { retime, timeOfEvent, type StepContext } from "./effects.js";
import { arrive, resume } from "./interpreter.js";
import { placed } from "./lists.js";
import { agentsOf, bind, withName } from "./names.js";
import { durationOf, ownerOfScope } from "./prompts.js";
import { drop } from "./regions/keeper.js";
import { announce } from "./regions/marks.js";
import { isStopped } from "./regions/open.js";
import { EMPTY, NONE, ROOT, type Branch, type Split, type State, type Thread } from "./state.js";
import { observe } from "./tasks.js";
import { closeBranch, dismiss, endSplit, freeThread, held, newThread, originOf } from "./threads.js";

export function beginSplit(cx: StepContext, hub: Thread, { machine }: LoadedView, plan: LoadedSplit): void {
  const { state, now } = cx;
  const { names, scope } = hub.top;
  const branches =
    plan.kind === "each"
      ? agentsOf(plan.group, machine, names).map((member) => newBranch([member]))
      : plan.branches.map(({ agents }) =>
          newBranch(agentsOf(agents, machine, names).filter((agent) => agent !== state.settings.self)),
        );
  const within = plan.kind === "each" ? plan.within : undefined;
  const deadline = within && now + durationOf(state, within);
  const split = (hub.split = { branches, open: branches.length, deadline });
  hub.opening = false;
  if (deadline !== undefined) retime(cx, deadline);
  cx.effects.trace?.({ ...originOf(state, hub), type: "split", branches: branches.map(({ members }) => members) });

  const last = lastOf(cx, hub);
  const began = timeOfEvent(cx);
  let id = ROOT;
  let index = 0;
  for (const branch of branches) {
    id = freeThread(state, id);
    const view = plan.kind === "each" ? plan.dialogue : at(plan.branches, index).view;
    const frame = newFrame(
      view,
      scope,
      plan.kind === "each" ? withName(names, plan.member, branch.members) : names,
      began,
    );
    const thread = newThread(id, hub.id, index++, within ? id : hub.deadlineThread, held(), frame, began);
    branch.thread = id;
    state.threads = placed(state.threads, id, thread);
    thread.last = last;
    takeMembers(state, thread, branch.members);
    arrive(cx, thread, view, false);
  }
  dismiss(state, hub);
  if (branches.length === 0) join(cx, hub, split);
}

function newBranch(members: Agents): Branch {
  return { members, thread: NONE, outcome: undefined, heard: undefined };
}

/** They take along what they have said since the event before. */
function takeMembers(state: State, { id, floor }: Thread, members: Agents): void {
  for (const member of members) {
    const peer = peerOf(state, member);
    peer.thread = id;
    if (!peer.inAudience || !floor.held) continue;
    floor.audience = [...floor.audience, peer.index];
    if (peer.request) floor.requests++;
  }
}

/** A dialogue or a parallel call has come to its end. */
export function endBranch(cx: StepContext, thread: Thread, outcome: string | undefined): void {
  const branch = branchOf(cx.state, thread);
  branch.outcome = outcome;
  branch.heard = thread.heard;
  closeAndJoin(cx, thread);
}

/** Ends a dialogue before its time, and tells the member. */
export function dropBranch(cx: StepContext, thread: Thread, reason: "late" | AbandonReason): void {
  const { program, state, effects } = cx;
  const hub = at(state.threads, thread.parent);
  startCode(cx, hub.top.scope);
  for (const member of branchOf(state, thread).members) {
    drop(cx, peerOf(state, member));
    effects.trace?.({ ...originOf(state, hub), type: "dropped", member });
    observe(cx, viewOf(program, hub.top).machine.hooks.dropped, hub.top.scope, { agent: member, reason });
  }
  closeAndJoin(cx, thread);
}

/** The deadline of an `each` has passed. */
export function dropLate(cx: StepContext, split: Split): void {
  // A hub that is stopped does not join, so the split can outlast it.
  split.deadline = undefined;
  for (const { thread } of split.branches) if (thread !== NONE) dropBranch(cx, at(cx.state.threads, thread), "late");
}

function branchOf({ threads }: State, { parent, branch }: Thread): Branch {
  return at(at(threads, parent).split?.branches ?? EMPTY, branch);
}

function closeAndJoin(cx: StepContext, thread: Thread): void {
  const hub = at(cx.state.threads, thread.parent);
  closeBranch(cx, thread, "dropped");
  // The region ends before its stop is lifted, and takes the dialogues with it.
  if (hub.split?.open === 0 && !isStopped(cx.state, hub)) join(cx, hub, hub.split);
}

function join(cx: StepContext, hub: Thread, { branches }: Split): void {
  const { split: plan, machine } = viewOf(cx.program, hub.top);
  endSplit(cx, hub);
  cx.effects.trace?.({ ...originOf(cx.state, hub), type: "joined" });
  if (plan?.kind === "each" && plan.intos.length > 0) {
    const { top: owner } = ownerOfScope(cx.state, hub);
    const groups = { ...(owner.groups ?? machine.emptyGroups) };
    for (const { name, key, slot } of plan.intos) {
      const joined = branches.filter(({ outcome }) => outcome === name);
      const agents = joined.flatMap(({ members }) => members);
      bind(hub.top, slot, agents);
      groups[key] = joined.map(({ members, heard }) => ({
        agent: at(members, 0),
        message: heard?.message,
        payload: heard?.payload,
      }));
    }
    owner.groups = groups;
  }
  const next = plan?.kind === "parallel" ? plan.to.get(lineKey(plan, branches)) : plan?.to;
  if (!next) throw new Error(`${machine.name} has no view after a join; generate it again`);
  const { regions, top } = hub;
  resume(cx, hub, next, false);
  if (cx.left) announce(cx, hub, { scope: top.scope, before: regions?.open });
}

function lineKey({ lines }: Extract<LoadedSplit, { kind: "parallel" }>, branches: readonly Branch[]): string {
  const finals = branches.map(({ outcome }) => finalsOf(outcome ?? ""));
  return linesKey(lines.map((patterns) => linesTaken(patterns, finals)));
}
