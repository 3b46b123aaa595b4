import { isName, NAME_RULE } from "../link/name.js";
import { ADDRESS_FORMS, parseAddress } from "../transports/udp-address.js";
import { type AgentKey, isSecret, keyPairOf, publicBytes, publicText, withoutSecrets } from "./keys.js";
import type { KeyPair } from "./primitives.js";

export interface RosterEntry {
  readonly publicKey: string;
  /** Its "host:port" on UDP. An agent that always calls first needs none. */
  readonly address?: string | undefined;
}

/** The agents that may talk to each other, by name. */
export type Roster = Readonly<Record<string, RosterEntry>>;

/** Who an agent is, and whom it trusts. */
export interface Credentials {
  readonly name: string;
  readonly own: KeyPair;
  readonly roster: ReadonlyMap<string, RosterEntry>;
}

export interface RosterFault {
  readonly name: string;
  readonly field?: keyof RosterEntry;
  readonly message: string;
}

export function* rosterFaults(entries: Iterable<[string, RosterEntry]>): Generator<RosterFault> {
  const owners = new Map<string, string>();
  for (const [name, { publicKey, address }] of entries) {
    const who = JSON.stringify(name);
    if (!isName(name)) yield { name, message: `a ${NAME_RULE}` };
    const problem = keyProblem(publicKey, owners.get(publicKey));
    if (problem) yield { name, field: "publicKey", message: `the publicKey of ${who} ${problem}` };
    else owners.set(publicKey, name);
    if (address !== undefined && !parseAddress(address)) {
      const message = `the address of ${who} must be like ${ADDRESS_FORMS}, but is ${JSON.stringify(address)}`;
      yield { name, field: "address", message };
    }
  }
}

function keyProblem(publicKey: string, owner: string | undefined): string | undefined {
  if (isSecret(publicKey)) return "is a secret key; if others have seen it, make a new one with psc keygen";
  if (!publicBytes(publicKey)) return "must be psc1-public- and 43 more characters, as psc keygen prints it";
  if (owner !== undefined) return `is also that of ${JSON.stringify(owner)}; each agent needs its own`;
  return undefined;
}

/** Checks what `createAgent` was given. The roster is copied, so later changes to it have no effect. */
export function credentialsOf(name: string, key: AgentKey | undefined, given: Roster | undefined): Credentials {
  if (!key || !given) throw new TypeError(`key and roster go together, but ${key ? "roster" : "key"} is missing`);
  const own = keyPairOf(key.secretKey);
  if (!own) throw new TypeError("key must be what generateKey() returns, or what loadKey() resolves to");
  if (!isPlain(given))
    throw new TypeError("roster must be an object of entries by name, such as loadRoster() resolves to");
  const roster = new Map(Object.entries(given).map(([peer, entry]) => [peer, { ...entry }]));
  const [fault] = rosterFaults(roster);
  if (fault) throw new RangeError(withoutSecrets(`in the roster, ${fault.message}`));
  const listed = roster.get(name)?.publicKey;
  const actual = publicText(own.publicKey);
  if (listed !== undefined && listed !== actual)
    throw new RangeError(`the roster lists ${listed} for ${JSON.stringify(name)}, but its key is ${actual}`);
  const owner = [...roster].find(([peer, { publicKey }]) => peer !== name && publicKey === actual)?.[0];
  if (owner !== undefined)
    throw new RangeError(
      `${JSON.stringify(name)} was given the key that the roster lists for ${JSON.stringify(owner)}`,
    );
  return { name, own, roster };
}

/** Not a path, a list, a map, or a promise that was not awaited. */
function isPlain(value: unknown): boolean {
  return Object.prototype.toString.call(value) === "[object Object]";
}
