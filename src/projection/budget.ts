import { LimitError } from "../diagnostics/limit-error.js";
import { checkMemory } from "../diagnostics/memory.js";
import type { Position } from "./position.js";

/** Views can be exponential in states. This many visits to a position take a few seconds. */
const BASE = 10_000_000;
const PER_POSITION = 50;

/** Stops a projection that explodes. */
export class Budget {
  private left: number;

  constructor(positions: number) {
    this.left = BASE + positions * PER_POSITION;
  }

  spend(work: number, { module, node }: Position): void {
    checkMemory(node.span);
    this.left -= work;
    if (this.left >= 0) return;
    throw new LimitError(
      node.span,
      `\`${module.role.name}\` would have to keep track of too many sets of states that \`${module.protocol.name}\` may be in.`,
      `Let \`${module.role.name}\` see more of the choices that lead here, or give different messages to different paths.`,
    );
  }
}
