import { compile } from "./pattern.js";

export class Table {
  #routes = [];

  add(method, pattern, handler) {
    this.#routes.push({ method, match: compile(pattern), handler });
  }

  find(method, path) {
    for (const route of this.#routes) {
      const params = route.method === method && route.match(path);
      if (params) return { handler: route.handler, params };
    }
    return null;
  }
}
