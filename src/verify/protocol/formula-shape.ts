// What the form of a property says about the model that it needs.
import type { Formula } from "../../syntax/tree.js";

/** Every part, and whether it stands under an even number of negations. */
export function partsOf(root: Formula): { formula: Formula; positive: boolean }[] {
  const parts = [{ formula: root, positive: true }];
  for (const { formula, positive } of parts) {
    if ("of" in formula) parts.push({ formula: formula.of, positive: positive !== (formula.kind === "not") });
    if ("left" in formula)
      parts.push(
        { formula: formula.left, positive: positive !== (formula.kind === "implies") },
        { formula: formula.right, positive },
      );
  }
  return parts;
}

export function uses(root: Formula, kind: Formula["kind"]): boolean {
  return partsOf(root).some(({ formula }) => formula.kind === kind);
}

/**
 * Whether a property holds of every member of the group as soon as it holds of any one, for every cast. It must claim
 * just once that the members know a thing, in a place from which "every member" can be moved to the front.
 */
export function isOfEachMember(root: Formula, group: string, finals: readonly string[]): boolean {
  const isClaim = (formula: Formula): boolean => formula.kind === "knows" && formula.role.text === group;
  // What has been learnt of a lasting fact stays known, so if each comes to know it, all do at once.
  const lasts = (formula: Formula): boolean => {
    if ("left" in formula) return formula.kind !== "implies" && lasts(formula.left) && lasts(formula.right);
    if (formula.kind === "state") return formula.once || (!formula.protocol && finals.includes(formula.state.text));
    return formula.kind === "knows" ? lasts(formula.of) : !("of" in formula);
  };
  const leadsToClaim = (formula: Formula, positive: boolean): boolean => {
    if (isClaim(formula)) return positive;
    if ("left" in formula)
      return (
        leadsToClaim(formula.left, positive !== (formula.kind === "implies")) || leadsToClaim(formula.right, positive)
      );
    if (formula.kind === "not") return leadsToClaim(formula.of, !positive);
    if (formula.kind === "eventually") return positive && isClaim(formula.of) && lasts(formula.of);
    return "of" in formula && formula.kind === (positive ? "always" : "possibly") && leadsToClaim(formula.of, positive);
  };
  return partsOf(root).filter(({ formula }) => isClaim(formula)).length === 1 && leadsToClaim(root, true);
}

/** Whether its value depends only on which runs there are, and not on where they part. */
export function isLinear(formula: Formula): boolean {
  if ("left" in formula) return isLinear(formula.left) && isLinear(formula.right);
  if (formula.kind === "not") return isLinear(formula.of);
  // A state from which a fact is out of reach leads only to more of them, so it does not matter which comes first.
  if (formula.kind === "always" && formula.of.kind === "possibly" && isTimeless(formula.of.of)) return true;
  return isOfEveryRun(formula, formula.kind !== "possibly");
}

/** Whether it, or else its negation, says the same of each run from a state. */
function isOfEveryRun(formula: Formula, positive: boolean): boolean {
  if (isTimeless(formula)) return true;
  if ("left" in formula) {
    const { kind, left, right } = formula;
    const both = isOfEveryRun(left, positive !== (kind === "implies")) && isOfEveryRun(right, positive);
    return both && ((kind === "and") === positive || isTimeless(left) || isTimeless(right));
  }
  if (formula.kind === "not") return isOfEveryRun(formula.of, !positive);
  if (formula.kind === "eventually") return positive && isTimeless(formula.of);
  return "of" in formula && formula.kind === (positive ? "always" : "possibly") && isOfEveryRun(formula.of, positive);
}

function isTimeless(formula: Formula): boolean {
  return !uses(formula, "always") && !uses(formula, "eventually") && !uses(formula, "possibly");
}
