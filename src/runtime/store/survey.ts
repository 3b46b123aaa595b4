import type { OpenStore, Store, StoreSource, Survey } from "./store.js";

/** An open store, with what an agent must know of it before its first step. */
export interface SurveyedStore {
  readonly store: OpenStore;
  readonly survey: Survey;
}

function isSource(store: object): store is StoreSource {
  return typeof Reflect.get(Object(store), "open") === "function";
}

export async function survey(given: Store | StoreSource, agent: string): Promise<SurveyedStore> {
  if (!isSource(given)) throw new TypeError('store must be a store, such as sqlite("agent.db")');
  const store = await given.open(agent);
  try {
    return { store, survey: await store.survey() };
  } catch (error) {
    await store.close();
    throw error;
  }
}
