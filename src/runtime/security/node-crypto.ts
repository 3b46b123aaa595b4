let loaded: typeof import("node:crypto") | undefined;

/** It is asked for at first use, which spares an agent without keys the time to load it. */
export function crypto(): typeof import("node:crypto") {
  if (loaded) return loaded;
  if (typeof process === "undefined" || !process.getBuiltinModule) throw new Error("keys need Node 20.16 or later");
  return (loaded = process.getBuiltinModule("node:crypto"));
}
