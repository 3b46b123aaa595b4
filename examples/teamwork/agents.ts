// The agents of specs/teamwork.psc. Each process plays the one that its argument names; the initiator tells what it sees.
import { Teamwork, type TeamworkAgentsHandlers, type TeamworkInitiatorGroups } from "../../generated/teamwork.js";
import { playPart, type Part } from "../support/part.js";
import { crew, GOAL, INITIATOR, TASKS, type Character } from "./crew.js";
import { seeker, source, teamCalls } from "./dialogues.js";
import { newMind, type Mind } from "./mind.js";

/** Once the team is formed, the initiator is a member like the others. */
const asMember: Pick<TeamworkAgentsHandlers<Character, Mind>, "Allocation" | "allocated" | "abandon" | "Acting"> = {
  Allocation: ({ data, send, pass }) => (data.leads === "action allocation" ? send.coordinate() : pass()),
  allocated: ({ data, send }) => send.allocated({ plan: data.belief }),
  abandon: ({ event, send }) =>
    send.abandon({ reason: event.message === "allocated" ? "an action has failed" : "an action has no owner" }),
  Acting: ({ data, send }) => send.done({ action: data.action }),
};

/** Gives each task to the initiator if it is able, or else to the first able candidate that has not dissented. */
function findOwners(mind: Mind, candidates: TeamworkInitiatorGroups["Candidates"]): Map<string, string> {
  const open = candidates.filter(({ agent }) => !mind.dissenters.has(agent));
  open.sort((a, b) => a.agent.localeCompare(b.agent));
  const owners = new Map<string, string>();
  for (const task of TASKS) {
    const able = open.find(({ payload }) => payload.abilities.includes(task));
    const owner = mind.abilities.includes(task) ? INITIATOR : able?.agent;
    if (owner) owners.set(task, owner);
  }
  return owners;
}

const initiator = Teamwork.Initiator({
  ...asMember,
  init: (character: Character): Mind => {
    console.log(`\n1. Potential recognition: who can help to ${GOAL}?`);
    return { ...newMind(character, console.log), claim: GOAL };
  },
  Choosing: ({ data, groups, send }) => {
    data.owners = findOwners(data, groups.Candidates);
    if (!send.pickGroup || data.owners.size < TASKS.length) return send.release();
    return send.pickGroup([...new Set(data.owners.values())].filter((owner) => owner !== INITIATOR));
  },
  formedAndRelease: ({ send }) => send.formedAndRelease({ goal: GOAL }),
  picked: { Group: ({ data, agents }) => data.note(`2. Team formation: trying ${agents.toSorted().join(", ")}.`) },
  sent: {
    formed: ({ data }) => data.note("  The team is formed.\n3. Plan formation"),
    done: ({ data, payload }) => data.note(`  ${INITIATOR} has done its share: ${payload.action}.`),
  },
  on: {
    coordinate: ({ data, from }) => data.note(`  ${from} leads action allocation.`),
    allocated: ({ data }) => data.note("    Every action has an owner.\n4. Team action"),
    achieved: ({ data, from }) => data.note(`  ${from} announces that the goal is achieved.`),
    abandon: ({ data, from, payload }) => data.note(`  ${from} gives up: ${payload.reason}.`),
  },
  calls: { ...teamCalls, "Inquire.Seeker": seeker },
});

const helper = Teamwork.Agents({
  ...asMember,
  init: (character: Character) => newMind(character),
  calls: { ...teamCalls, "Inquire.Source": source },
});

const roles = { Agents: Object.keys(crew).filter((name) => name !== INITIATOR) };
const parts: Record<string, Part> = {};
for (const [name, input] of Object.entries(crew))
  parts[name] = async (agent, ready) => {
    if (name !== INITIATOR) return (await agent.join(helper, { input })).final;
    await ready;
    return (await agent.start(initiator, { roles, input })).final;
  };
await playPart(parts);
