// What a generated file can need beyond the first runtime. One that ignored it would leave the other agents waiting.
const features = ["notices", "data", "late roles", "regions"] as const;

/** Throws unless this runtime has the feature. One that lacks even this function fails at the same place. */
export function requires(feature: (typeof features)[number]): void {
  if (!features.includes(feature))
    throw new Error(`this generated code uses ${feature}; upgrade psc-lang to the version that generated it`);
}
