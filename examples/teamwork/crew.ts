export interface Character {
  readonly abilities: readonly string[];
  /** The step that it claims the lead for. */
  readonly leads?: "task division" | "means-end analysis" | "action allocation";
  readonly busy?: boolean;
  /** It dissents from a claim that has this word in it. */
  readonly shuns?: string;
  /** It wants grounds before it concedes. */
  readonly sceptical?: boolean;
}

export const INITIATOR = "ship";
export const GOAL = "survey the reef tonight";
export const TASKS = ["scan", "sample", "chart", "supply"];

export const crew: Readonly<Record<string, Character>> = {
  ship: { abilities: ["supply"], leads: "means-end analysis" },
  drone: { abilities: ["scan"], shuns: "tonight" },
  sonar: { abilities: ["scan"], leads: "task division" },
  rover: { abilities: ["sample"], sceptical: true },
  mapper: { abilities: ["chart"], leads: "action allocation" },
  tug: { abilities: ["supply"], busy: true },
};
