// A planner outlives two workers and an editor, and cancels a slow worker. The network is in memory, and its time is virtual.
import { createAgent, memoryNetwork } from "psc-lang/runtime";
import { client, editor, planner, worker, type Model } from "./agents.js";

/** For how many seconds each thinks. */
const workers = { ant: 5, bee: 10, cat: 15, dog: 20, eel: 5, fox: 300 };
const editors = { gnu: 5, hen: 5 };
const doomed = new Set(["bee", "cat", "gnu"]);

const transport = memoryNetwork({ rush: true });
const open = (name: string) => createAgent({ name, transport });

function modelOf(name: string, seconds: number, write: (prompt: string) => string): Model {
  return async (prompt, signal) => {
    const stop = () => console.log(`${name} is cancelled, and stops.`);
    signal.addEventListener("abort", stop);
    await transport.sleep(seconds * 1000);
    signal.removeEventListener("abort", stop);
    if (doomed.has(name)) {
      console.log(`${name} dies.`);
      transport.crash(name);
    }
    return write(prompt);
  };
}

const [me, desk] = [await open("me"), await open("desk")];
const agents = [me, desk];
for (const [name, seconds] of Object.entries(workers)) {
  const agent = await open(name);
  agent.serve(worker(modelOf(name, seconds, (task) => `${task} by ${name}`)));
  agents.push(agent);
}
for (const [name, seconds] of Object.entries(editors)) {
  const agent = await open(name);
  agent.serve(editor(modelOf(name, seconds, (drafts) => drafts)));
  agents.push(agent);
}
desk.serve(planner, { input: { workers: Object.keys(workers), editors: Object.keys(editors) } });

console.log((await me.start(client, { roles: { Planner: "desk" }, input: "a haiku" })).final);
await Promise.all(agents.map((agent) => agent.close()));
