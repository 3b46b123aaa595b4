import type { OpenStore, StoreSource, Survey } from "./store.js";

/** An open store, with what an agent must know of it before its first step. */
export interface SurveyedStore {
  readonly store: OpenStore;
  readonly survey: Survey;
}

export async function survey(source: StoreSource, agent: string): Promise<SurveyedStore> {
  const store = await source.open(agent);
  try {
    return { store, survey: await store.survey() };
  } catch (error) {
    await store.close();
    throw error;
  }
}
