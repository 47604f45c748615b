export function createClient(fetchJson) {
  return async (query) => {
    const { hits } = await fetchJson(`/search?q=${encodeURIComponent(query)}`);
    return hits.toSorted((a, b) => b.score - a.score).map((hit) => hit.title);
  };
}
