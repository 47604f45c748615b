import { createClient } from "./client.js";
import { createStore } from "./store.js";
import { view } from "./view.js";

export function createBox(fetchJson) {
  const search = createClient(fetchJson);
  const store = createStore({ loading: false, error: null, results: [] });

  async function type(text) {
    const query = text.trim();
    if (!query) return store.update({ results: [] });
    store.update({ loading: true, error: null });
    try {
      store.update({ results: await search(query) });
    } catch (error) {
      store.update({ error: error.message });
    } finally {
      store.update({ loading: false });
    }
  }

  return { type, screen: () => view(store.get()) };
}
