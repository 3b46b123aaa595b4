// Starts the three parties to an order.
import type { Party, PartyCommands } from "./party-process.js";
import type { Processes, Remote } from "./remote.js";

export type PartyProcess = Remote<PartyCommands>;

export function startParty(processes: Processes): PartyProcess {
  return processes.start(new URL("party-process.mjs", import.meta.url));
}

/** `processFor` is asked once for each party, and may give the same process each time. */
export async function openParties(folder: string, processFor: () => PartyProcess) {
  const parties = { customer: processFor(), shop: processFor(), bank: processFor() };
  const open = (name: Party): Promise<string> => parties[name].call("open", name, folder);
  const [customer, shop, bank] = await Promise.all([open("customer"), open("shop"), open("bank")]);
  const addresses = { customer, shop, bank };
  for (const party of Object.values(parties)) await party.call("meet", addresses);
  return { ...parties, addresses };
}
