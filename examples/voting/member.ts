// A member wants the sum as near its ideal as it can get, and may move one amendment in the meeting.
import { Motion, Voting, type MotionOthersHandlers } from "../../generated/voting.js";
import type { Preferences } from "./members.js";
import { dispose, noBusiness, raise, wording, type Question } from "./question.js";

export function memberRoles({ ideal, tolerance }: Preferences) {
  let hasAmended = false;
  const distance = (sum: number): number => Math.abs(sum - ideal);
  const gain = ({ sum, otherwise }: Question): number => distance(otherwise) - distance(sum);

  const debating: Pick<MotionOthersHandlers<Question>, "init" | "Debate" | "end"> = {
    init: (parent, { event }) => raise(parent, event),
    Debate: ({ data, send, pass }) =>
      !hasAmended && distance(data.sum) > tolerance ? send.amend({ text: wording(ideal) }) : pass(),
    end: dispose,
  };
  const sent = { amend: () => (hasAmended = true) };
  function vote(question: Question): "aye" | "nay" | "abstain" {
    if (gain(question) === 0) return "abstain";
    return gain(question) > 0 ? "aye" : "nay";
  }

  // Whoever moves an amendment is its Mover, so every member can come to play both roles.
  const calls = {
    "Motion.Mover": Motion.Mover({
      ...debating,
      Pending: ({ pass }) => pass(),
      Balloting: ({ data, send }) => send[vote(data)](),
      sent,
    }),
    "Motion.Others": Motion.Others({
      ...debating,
      Pending: ({ data, send, pass }) => (gain(data) > 0 ? send.second() : pass()),
      Balloting: ({ data, send }) => send[vote(data)](),
      sent,
    }),
  };
  return {
    mover: Voting.Mover({ init: noBusiness, Start: ({ send }) => send.move({ text: wording(ideal) }), calls }),
    other: Voting.Others({ init: noBusiness, calls }),
  };
}
