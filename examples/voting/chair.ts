// The chair is party to every message, so it keeps the minutes.
import { Motion, Voting } from "../../generated/voting.js";
import { dispose, noBusiness, raise, wording, type Question } from "./question.js";

function minute({ depth }: Question, line: string): void {
  console.log(`${"    ".repeat(depth)}${line}`);
}

const motion = Motion.Chair<Question>({
  init: (parent, { event }) => raise(parent, event),
  Closed: ({ send }) => send.ballot(),
  carried: ({ groups, send }) => send.carried({ ayes: groups.Ayes.length, noes: groups.Noes.length }),
  defeated: ({ groups, send }) => send.defeated({ ayes: groups.Ayes.length, noes: groups.Noes.length }),
  on: {
    second: ({ data, from }) => minute(data, `Seconded by ${from}.`),
    amend: ({ data, from, payload }) =>
      minute(data, `${from} moves to amend the ${data.depth > 1 ? "amendment" : "motion"}: ${payload.text}.`),
  },
  sent: {
    lapse: ({ data }) => minute(data, "Not seconded."),
    ballot: ({ data }) => minute(data, `The question is put: ${data.sum} rather than ${data.otherwise}.`),
    carried: ({ data, payload }) => minute(data, `Carried, ${payload.ayes} to ${payload.noes}.`),
    defeated: ({ data, payload }) => minute(data, `Defeated, ${payload.ayes} to ${payload.noes}.`),
  },
  end: dispose,
});

export const chair = Voting.Chair({
  init: noBusiness,
  on: { move: ({ data, from, payload }) => minute(data, `\nMINUTES\n${from} moves: ${payload.text}.`) },
  returned: ({ data, final }) =>
    minute(data, final === "Carried" ? `Resolved: ${wording(data.sum)}.` : "No resolution."),
  calls: { "Motion.Chair": motion },
});
