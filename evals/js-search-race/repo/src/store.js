export function createStore(state) {
  return {
    get: () => state,
    update(change) {
      state = { ...state, ...change };
    },
  };
}
