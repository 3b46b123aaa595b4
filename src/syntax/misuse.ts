// The errors for what authors expect the language to have, and what to write instead.
import type { Source } from "../diagnostics/source.js";
import { clip, type Wording } from "./errors.js";
import type { Token } from "./tokens.js";
import type * as tree from "./tree.js";

// A parent's ordinary transitions do not apply during a call or an `each`, so no advice may lead to nesting them.
function around(kind: "call" | "each"): string {
  return `\`state Outer { interrupt … -> Next  initial state Inner { ${kind} … } }\``;
}

const insteadOfInterrupting = {
  call:
    `To end the call early, make it an \`interrupt\` of a state around this one: ${around("call")}. ` +
    "Or write the transition in the protocol that is called, leading to a final of its own, and continue from that " +
    "final here.",
  each:
    `To end all the dialogues at once, make it an \`interrupt\` of a state around this one: ${around("each")}. ` +
    "For a deadline that keeps the answers so far, write `within 30s` after the hub; for another way to end one " +
    "dialogue, add a line to it.",
};

export function besideComposite(
  { kind }: tree.Call | tree.Each,
  transitions: readonly tree.Transition[],
  interrupts: readonly tree.Transition[],
  states: readonly tree.State[],
): Wording {
  const rule = `\`${kind}\` must be the only thing in its state.`;
  const [transition] = transitions;
  if (transition) {
    return {
      message: `An ordinary transition cannot interrupt ${kind === "call" ? "a call" : "an `each`"}, so this ${rule}`,
      related: [{ span: transition.span, message: "this transition could never be taken" }],
      help: insteadOfInterrupting[kind],
    };
  }
  const [interrupt] = interrupts;
  if (interrupt) {
    return {
      message: `This ${rule}`,
      related: [{ span: interrupt.span, message: "this interrupt belongs to a state around it" }],
      help: `Move the \`${kind}\` into a child state: ${around(kind)}.`,
    };
  }
  return {
    message: `This ${rule}`,
    help:
      states.length > 0
        ? "Give it a state of its own, and add a transition that leads there."
        : "Give each a state of its own, and continue from one to the next. Calls side by side are joined by `and`.",
  };
}

export const transitionInContinuations: Wording = {
  message: "An ordinary transition cannot interrupt a call: these braces hold only lines such as `Final -> NextState`.",
  help: insteadOfInterrupting.call,
};

export function interruptInside(kind: "call" | "each"): Wording {
  return {
    message: `An interrupt belongs to a state, so it cannot stand in the braces of ${kind === "call" ? "a call" : "an `each`"}.`,
    help:
      `Write it in a state around this one: ${around(kind)}.` +
      (kind === "each" ? " To interrupt one dialogue alone, write it in a subprotocol, and `call` that here." : ""),
  };
}

export function missingEvent({ kind }: tree.Trigger): Wording {
  const decision = { after: "late", failed: "lost", when: "ready", otherwise: "skip" }[kind];
  return {
    message: "A trigger needs an event before the `->`, since some agent must take the step.",
    help: `After the trigger and a \`:\`, write a message, as in \`Sender message to Recipient\`, or a step that sends nothing, as in \`Sender decides ${decision}\`.`,
  };
}

export function failedOutsideInterrupt({ startOffset: start }: Token, source: Source): Wording {
  return {
    message: "Only an interrupt can be taken `when failed(…)`.",
    help: "Write `interrupt` before it.",
    fix: { title: "Make it an interrupt", span: { source, start, end: start }, text: "interrupt " },
  };
}

export const failedWithoutWhen: Wording = {
  message: "`when` must stand before this `failed`.",
  help: "Write `interrupt when failed(Agent): …`.",
};

export const failedAndMore: Wording = {
  message: "`failed` takes one set of agents, and stands alone after `when`.",
  help: "For the failure of any of several, write `interrupt when failed({A, B}):`. Test counts in the state that it leads to.",
};

export const guardedInterrupt: Wording = {
  message: "An interrupt cannot have a guard: its trigger is `after 30s` or `when failed(Agent)`, if it has one.",
  help: "Remove the guard, and test the counts in the state that the interrupt leads to, or before this one is entered.",
};

export const twoInterruptTriggers: Wording = {
  message: "An interrupt has only one trigger, and this is a second.",
  help: "Write one interrupt for each trigger.",
};

export const interruptAfterTrigger: Wording = {
  message: "`interrupt` stands before the trigger.",
  help: "Write `interrupt after 30s: …` or `interrupt when failed(Agent): …`.",
};

export const amongAfterKeeper: Wording = {
  message: "`among` stands before `with`.",
  help: "Write `state Name among {A, B} with Keeper { … }`.",
};

export const keeperInBraces: Wording = {
  message: "`with` takes the name of one agent, the keeper of the state's interrupts.",
  help: "Write `with Keeper`, with no braces. To say who takes part in the state, write `among {A, B}`.",
};

export function compositeAsEvent(keyword: string): Wording {
  return {
    message: `This \`${keyword}\` is not an event, so it cannot follow a trigger or \`then\`.`,
    help: "Lead to it with an event, such as `Sender decides go -> Next`, and make it the only thing in that state.",
  };
}

export function twoTriggers(first: tree.Trigger, second: tree.Trigger): Wording {
  const message = "A transition has only one trigger, and this is a second.";
  if (first.kind === second.kind)
    return { message, help: first.kind === "when" ? "Join the tests with `and`, under one `when`." : "Remove one." };
  const [before, after] =
    first.kind === "after" || second.kind === "otherwise" ? [second.kind, first.kind] : [first.kind, second.kind];
  const guard = before === "when" ? "when …" : before;
  return {
    message,
    help:
      `Take two steps: \`${guard}: Sender decides next -> Next\` here, and the transition with \`${after}\` in a new ` +
      "state `Next` beside this one. A state with a `when` also needs an `otherwise`.",
  };
}

export const triggerAfterThen: Wording = {
  message: "A transition has only one trigger, which stands before its first event.",
  help: "End the transition before `then`, in a new state, and write the rest there with its trigger.",
};

export function triggerInDialogue(triggers: readonly tree.Trigger[]): Wording {
  return {
    message: "A line of a dialogue has only one trigger, which must be `after`.",
    help: triggers.every(({ kind }) => kind === "after")
      ? "Remove one."
      : triggers.some(({ kind }) => kind === "failed")
        ? "Write `within 30s` after the hub, which drops a member that fails, or `interrupt when failed(…):` in a state around the `each`."
        : "Put `when` and `otherwise` on the transitions that lead to the `each`.",
  };
}

export const streamWithoutMessage: Wording = {
  message: "Only a message can be streamed, so `message` must follow this `stream`.",
  help: "A streamed message reads `stream message name(field: type)`.",
};

export function streamAfterMessage(name: Token): Wording {
  return { message: "`stream` stands before `message`.", help: `Write \`stream message ${clip(name.image)}\`.` };
}

export const endlessBeforeInitial: Wording = {
  message: "`endless` stands after `initial`.",
  help: "Write `initial endless state`.",
};

export const endlessAfterState: Wording = {
  message: "`endless` stands before `state`.",
  help: "Write `endless state Name { … }`.",
};

export const endlessFinal: Wording = {
  message: "A final ends the run, so it cannot be `endless`.",
  help: "Remove `endless`. It marks a state from which the run goes on for ever: `endless state Name { … }`.",
};

export const endlessProtocol: Wording = {
  message: "Only a state can be marked `endless`.",
  help: "Remove `endless`. A protocol with no `final` is endless already; in any other, write `endless state Name { … }`.",
};

export const lateBeforeService: Wording = {
  message: "`late` stands after `service`.",
  help: "Write `service late Name`.",
};

export const newWithSize: Wording = {
  message: "`new` takes only the name of a late role.",
  help: "Remove this. A late group has its least size where it is declared, and its members are new to the conversation.",
};

export const noticesWithoutWith: Wording = {
  message: "`with` must stand before this `notices`.",
  help: "Write `protocol Name(Role, Other) with notices { … }`.",
};

export const noticesElsewhere: Wording = {
  message: "`with notices` holds for a whole protocol, and stands after its roles.",
  help: noticesWithoutWith.help,
};

export function unionOfOthers(help: string): Wording {
  const tagged = '{ kind: "card", last4: string } | { kind: "invoice" }';
  return {
    message: `A union can join only strings in quotes, \`null\`, or records that a tag tells apart, as in \`${tagged}\`.`,
    help,
  };
}
