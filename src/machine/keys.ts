// The keys under which a specification's names appear in handlers' objects. A name that is taken gets a `$`.

const inherited = new Set([
  "__defineGetter__",
  "__defineSetter__",
  "__lookupGetter__",
  "__lookupSetter__",
  "__proto__",
  "constructor",
  "hasOwnProperty",
  "isPrototypeOf",
  "propertyIsEnumerable",
  "toLocaleString",
  "toString",
  "valueOf",
]);

const hooks = new Set(["calls", "decided", "dropped", "end", "grant", "init", "on", "picked", "returned", "sent"]);

export function memberKey(name: string): string {
  return inherited.has(name) ? `${name}$` : name;
}

export function handlerKey(name: string): string {
  return hooks.has(name) ? `${name}$` : memberKey(name);
}
