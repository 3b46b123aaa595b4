import { LimitError } from "../diagnostics/limit-error.js";
import { checkMemory } from "../diagnostics/memory.js";
import type { Position } from "./position.js";

/** Views can be exponential in states. This many visits to a position take a few seconds. */
export const BASE_BUDGET = 10_000_000;
const PER_POSITION = 50;

/** Stops a projection that explodes. */
export class Budget {
  spent = 0;
  private readonly limit: number;

  constructor(positions: number) {
    this.limit = BASE_BUDGET + positions * PER_POSITION;
  }

  spend(work: number, { module, node }: Position): void {
    checkMemory(node.span);
    if ((this.spent += work) <= this.limit) return;
    throw new LimitError(
      node.span,
      `\`${module.role.name}\` would have to keep track of too many sets of states that \`${module.protocol.name}\` may be in.`,
      `Let \`${module.role.name}\` see more of the choices that lead here, or give different messages to different paths.`,
    );
  }
}
