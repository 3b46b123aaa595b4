// The agents of specs/voting.psc. Each process plays the one that its argument names.
import { playPart, type Part } from "../support/part.js";
import { chair } from "./chair.js";
import { memberRoles } from "./member.js";
import { members, MOVER } from "./members.js";

// Only debate has to run out. The waits for a second and for votes end with the answers, so they keep their minute.
const timers = { "Motion.Debate": 1500 };
const roles = { Chair: "chair", Others: Object.keys(members).filter((name) => name !== MOVER) };

const parts: Record<string, Part> = { chair: async (agent) => (await agent.join(chair, { timers })).final };
for (const [name, preferences] of Object.entries(members))
  parts[name] = async (agent, ready) => {
    const { mover, other } = memberRoles(preferences);
    if (name !== MOVER) return (await agent.join(other)).final;
    await ready;
    return (await agent.start(mover, { roles })).final;
  };
await playPart(parts);
