export interface Farm {
  readonly pricePerFrame: number;
  /** The most frames that it will take on. */
  readonly capacity: number;
}

export const farms: Readonly<Record<string, Farm>> = {
  budget: { pricePerFrame: 2, capacity: 500 },
  steady: { pricePerFrame: 3, capacity: 300 },
  premium: { pricePerFrame: 7, capacity: 900 },
  tiny: { pricePerFrame: 1, capacity: 50 },
};

/** Its process is killed as soon as it has won. */
export const VICTIM = "budget";
