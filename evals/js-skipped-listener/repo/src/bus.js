export class Bus {
  #listeners = new Map();

  /** Returns a function that unsubscribes. */
  on(event, listener) {
    if (!this.#listeners.has(event)) this.#listeners.set(event, []);
    const list = this.#listeners.get(event);
    list.push(listener);
    return () => list.splice(list.indexOf(listener), 1);
  }

  once(event, listener) {
    const off = this.on(event, (payload) => {
      listener(payload);
      off();
    });
    return off;
  }

  emit(event, payload) {
    for (const listener of this.#listeners.get(event) ?? []) listener(payload);
  }
}
