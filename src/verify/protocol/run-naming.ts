// The model lets an agent that has left it stand for a new one. A run that is shown gives that one another name.
import { listOf } from "../../joint/run/agents.js";
import { Naming, type Company } from "./cast.js";
import type { Move } from "./move.js";

export class RunNaming extends Naming {
  private readonly current = new Map<number, string>();
  private readonly used = new Set<string>();

  constructor(private readonly company: Company) {
    super();
  }

  name(agent: number): string {
    return this.current.get(agent) ?? this.company.name(agent);
  }

  /** It must be given each move of the run, before that is printed. */
  follow(move: Move): void {
    if (move.kind !== "event" && move.kind !== "lost") return;
    const { company, used } = this;
    for (const [role, agents] of move.occurrence.picks) {
      if (!company.reserves.has(role) || company.lacks(agents)) continue;
      for (const agent of listOf(agents)) {
        let name = company.name(agent);
        for (let number = 1; used.has(name); number++) name = `${role}#${number}`;
        used.add(name);
        this.current.set(agent, name);
      }
    }
  }
}
