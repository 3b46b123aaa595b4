// A page without keys need not load their code.
type Security = typeof import("./secure.js");

/** Kept, since virtual time would run on during each later `import`. */
let loaded: Security | undefined;

export const loadSecurity = async (): Promise<Security> => (loaded ??= await import("./secure.js"));
