// Which roles a message may tell an agent about. The language leaves the exact set open, so this errs towards more:
// an agent that is told more can tell more runs apart, and no fault is made up.
import type { AgentSet } from "../../src/syntax/tree.js";
import type { Chart } from "./chart.js";
import { intoNames, invokesOf } from "./frame.js";
import { countedBy, namesIn, pickOf, setsOf } from "./notation.js";
import { failedIn, interruptersOf, keeperOf } from "./regions.js";

/** For each role: those that it uses, and those that anyone it may send to needs. */
export function neededRoles(chart: Chart): Map<string, Set<string>> {
  const roles = chart.protocol.roles.map((role) => role.name.text);
  const sources = new Map<string, string[]>();
  const draws = (name: string, set: AgentSet) => sources.set(name, [...(sources.get(name) ?? []), ...namesIn(set)]);
  const uses: { actors: string[]; names: string[] }[] = [];

  for (const place of chart.places) {
    const parties = invokesOf(place).flatMap((invoke) => invoke.arguments.flatMap(namesIn));
    if (place.kind === "each") {
      const { each } = place;
      for (const name of [each.member.text, ...intoNames(each)]) draws(name, each.group);
      uses.push({ actors: [each.hub.text], names: namesIn(each.group) });
    }
    uses.push({ actors: parties, names: parties });
    if (place.kind === "interrupts") {
      const region = place.path.at(-1)!;
      const failed = place.steps.flatMap((step) => failedIn(step) ?? []).flatMap(namesIn);
      // Where a call begins in the region, its keeper must tell which of those in the event before have a role.
      const members = chart.start.place.regions.includes(region) ? roles : [];
      uses.push({ actors: [keeperOf(region)], names: [...failed, ...interruptersOf(region), ...members] });
    }
    for (const { event, trigger, notices } of "steps" in place ? place.steps : []) {
      if (event.anyOf) draws(event.sender.text, event.anyOf);
      for (const { name, from } of event.acts.flatMap((act) => pickOf(act) ?? [])) if (from) draws(name.text, from);
      const sets = [...event.acts.flatMap(setsOf), ...countedBy(trigger), ...(event.anyOf ? [event.anyOf] : [])];
      uses.push({ actors: [event.sender.text], names: [...sets.flatMap(namesIn), ...notices.map(({ to }) => to)] });
    }
  }

  function rolesBehind(names: readonly string[]): string[] {
    const all = new Set(names);
    for (const name of all) for (const source of sources.get(name) ?? []) all.add(source);
    return roles.filter((role) => all.has(role));
  }

  const direct = uses.map(({ actors, names }) => ({ actors: rolesBehind(actors), used: rolesBehind(names) }));
  const usedBy = (role: string) => direct.flatMap(({ actors, used }) => (actors.includes(role) ? used : []));
  return new Map(
    roles.map((role) => {
      const needed = new Set(usedBy(role));
      for (const other of needed) for (const further of usedBy(other)) needed.add(further);
      return [role, needed];
    }),
  );
}
