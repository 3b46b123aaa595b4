export interface Preferences {
  /** The sum that this member would like to spend. */
  readonly ideal: number;
  /** How far from it a proposal may be before the member moves an amendment. */
  readonly tolerance: number;
}

export const MOVER = "north";

export const members: Readonly<Record<string, Preferences>> = {
  north: { ideal: 900, tolerance: 750 },
  south: { ideal: 200, tolerance: 500 },
  east: { ideal: 600, tolerance: 350 },
  west: { ideal: 500, tolerance: 450 },
  centre: { ideal: 400, tolerance: 600 },
};
