// The roles of specs/fan-out.psc.
import { EventEmitter, once } from "node:events";
import { Draft, FanOut } from "../../generated/fan-out.js";

const NEEDED = 3;

export const client = FanOut.Client({
  init: (task: string) => ({ task }),
  Start: ({ data, send }) => send.ask(data),
  on: { answer: ({ payload }) => console.log(`The answer: ${payload.text}`) },
});

interface Plan {
  task: string;
  /** An interrupt forgets the `into` groups of its region, so the drafts are kept here. */
  readonly drafts: string[];
  /** Those who have not been tried yet. */
  workers: string[];
  editors: string[];
}

/** Says, under a conversation's id, that it has another draft. It is not in `data`, which a store could then not save. */
const arrivals = new EventEmitter();

export const planner = FanOut.Planner({
  init: ({ workers, editors }: Pick<Plan, "workers" | "editors">): Plan => ({ task: "", drafts: [], workers, editors }),
  on: { ask: ({ data, payload }) => (data.task = payload.task) },

  Planning: ({ data: { drafts, workers, editors }, send }) => {
    const missing = NEEDED - drafts.length;
    // One more than is missing, so that the slowest holds nothing up.
    if (missing > 0) return workers.length > 0 ? send.pickWorkers(workers.slice(0, missing + 1)) : send.sorry();
    return editors[0] ? send.merge({ drafts }, editors[0]) : send.sorry();
  },
  picked: {
    Workers: ({ data, agents }) => {
      console.log(`The task goes to ${agents.join(", ")}.`);
      data.workers = data.workers.slice(agents.length);
    },
    Editor: ({ data, agents }) => {
      console.log(`The drafts go to ${agents.join()}.`);
      data.editors = data.editors.slice(1);
    },
  },

  // It is asked once for each round of workers, and its signal aborts if they all end first.
  Gathering: async ({ data, conversation, signal, send }) => {
    while (data.drafts.length < NEEDED) await once(arrivals, conversation.id, { signal });
    return send.enough();
  },
  calls: {
    "Draft.Planner": Draft.Planner({
      init: (plan: Plan) => plan,
      Start: ({ data: { task }, send }) => send.assign({ task }),
      on: {
        draft: ({ data, from, payload, conversation }) => {
          console.log(`${from} has a draft.`);
          data.drafts.push(payload.text);
          arrivals.emit(conversation.id);
        },
      },
    }),
  },

  dropped: ({ agent, reason }) => console.log(`${agent} is dropped: ${reason}.`),
  Answering: ({ last, send }) => send.answer(last),
});

/** Stands for a call of a model, which stops when its signal aborts. */
export type Model = (prompt: string, signal: AbortSignal) => Promise<string>;

export const worker = (model: Model) =>
  FanOut.Workers({
    calls: {
      "Draft.Worker": Draft.Worker({
        Drafting: async ({ last, signal, send }) => send.draft({ text: await model(last.task, signal) }),
      }),
    },
  });

export const editor = (model: Model) =>
  FanOut.Editor({
    Merging: async ({ last, signal, send }) => send.merged({ text: await model(last.drafts.join(" / "), signal) }),
  });
