// The subprotocols. Any member may come to lead, so all have the same handlers for them.
import { Allocate, Inquire, Persuade, Settle } from "../../generated/teamwork.js";
import { GOAL, TASKS } from "./crew.js";
import { sameMind, shareOf, writePlan, type Mind } from "./mind.js";

export const seeker = Inquire.Seeker({
  init: sameMind,
  Start: ({ send }) => send.inquire({ goal: GOAL }),
  on: {
    profile: ({ data, from, payload }) => data.note(`  ${from} can ${payload.abilities.join(" and ")}.`),
    unwilling: ({ data, from }) => data.note(`  ${from} is unwilling.`),
  },
});

export const source = Inquire.Source({
  init: sameMind,
  Asked: ({ data: { busy, abilities }, send }) =>
    busy ? send.unwilling() : send.profile({ abilities, opportunities: ["on site"], strategy: "cooperate" }),
});

const speaker = Persuade.Speaker({
  init: sameMind,
  Speaking: ({ data, event, send }) =>
    send.argue({ claim: data.claim, grounds: event?.message === "challenge" ? "the tide is lowest now" : "" }),
  on: {
    challenge: ({ data, from, payload }) => data.note(`  ${from} asks: ${payload.doubt}`),
    dissent: ({ data, from }) => {
      data.dissenters.add(from);
      data.note(`  ${from} dissents.`);
    },
  },
});

const hearer = Persuade.Hearer({
  init: sameMind,
  Weighing: ({ data, last, send }) => {
    if (data.shuns && last.claim.includes(data.shuns)) return send.dissent();
    return data.sceptical && !last.grounds ? send.challenge({ doubt: "why?" }) : send.concede();
  },
});

function adopt(mind: Mind, belief: string): void {
  mind.belief = belief;
  mind.note(`    Agreed: ${belief}.`);
}

const team = Settle.Team({
  init: sameMind,
  Open: ({ data, event, send, pass }) => {
    const step = event.message === "formed" ? "task division" : "means-end analysis";
    return data.leads === step ? send.lead({ step }) : pass();
  },
  shared: ({ data, send }) => send.shared({ belief: data.claim }),
  on: {
    lead: ({ data, from, payload }) => data.note(`  ${from} leads ${payload.step}.`),
    shared: ({ data, payload }) => adopt(data, payload.belief),
  },
  sent: {
    lead: ({ data, conversation, payload: { step } }) => {
      data.claim = step === "task division" ? TASKS.join(", ") : writePlan(data.owners);
      data.note(`  ${conversation.self} leads ${step}.`);
    },
    shared: ({ data, payload }) => adopt(data, payload.belief),
  },
});

const coordinator = Allocate.Coordinator({
  init: sameMind,
  Start: ({ data, names, send }) => send.assign({ action: shareOf(data.belief, names.Member) }),
});

const member = Allocate.Member({
  init: sameMind,
  Assigned: ({ data, last, send }) =>
    last.action.split(" and ").every((task) => data.abilities.includes(task)) ? send.commit() : send.decline(),
  on: { assign: ({ data, payload }) => (data.action = payload.action) },
});

export const teamCalls = {
  "Persuade.Speaker": speaker,
  "Persuade.Hearer": hearer,
  "Settle.Team": team,
  "Allocate.Coordinator": coordinator,
  "Allocate.Member": member,
};
