import { Table } from "./table.js";

const response = (fields) => ({ status: 200, headers: {}, body: "", ...fields });

export function createApp() {
  const table = new Table();
  return {
    route: (method, pattern, handler) => table.add(method.toUpperCase(), pattern, handler),
    handle(method, url) {
      const [path] = url.split("?");
      try {
        const found = table.find(method, path);
        if (!found) return response({ status: 404 });
        return response(found.handler(found.params));
      } catch (error) {
        return response({ status: error instanceof URIError ? 400 : 500 });
      }
    },
  };
}
