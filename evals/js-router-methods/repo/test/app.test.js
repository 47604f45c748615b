import assert from "node:assert/strict";
import test from "node:test";
import { createApp } from "../src/app.js";

test("parameters, bad escapes and unknown paths", () => {
  const app = createApp();
  app.route("get", "/users/:name", ({ name }) => ({ body: name }));
  assert.equal(app.handle("GET", "/users/a%20b?x=1").body, "a b");
  assert.equal(app.handle("GET", "/users/%").status, 400);
  assert.equal(app.handle("GET", "/users").status, 404);
});
