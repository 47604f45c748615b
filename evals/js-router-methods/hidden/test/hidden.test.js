import assert from "node:assert/strict";
import test from "node:test";
import { createApp } from "../src/app.js";

function files() {
  const app = createApp();
  app.route("GET", "/files/*path", ({ path }) => ({ status: 203, headers: { etag: "1" }, body: path }));
  app.route("GET", "/files/:name/info", () => ({ body: "info" }));
  app.route("DELETE", "/files/*path", () => ({}));
  app.route("HEAD", "/files/own", () => ({ status: 204 }));
  app.route("POST", "/login", () => ({}));
  return app;
}

test("wildcards", () => {
  assert.equal(files().handle("GET", "/files/a/b%20c%2520?x").body, "a/b c%20");
  assert.equal(files().handle("GET", "/files/a/info").body, "info");
  assert.equal(files().handle("GET", "/files/").status, 404);
  assert.equal(files().handle("GET", "/files/a/%").status, 400);
  assert.throws(() => files().route("GET", "/*a/b", () => ({})));
});

test("405", () => {
  const { status, headers } = files().handle("PUT", "/files/a/info");
  assert.deepEqual([status, headers.allow], [405, "DELETE, GET, HEAD"]);
  assert.equal(files().handle("HEAD", "/login").headers.allow, "POST");
});

test("HEAD", () => {
  assert.deepEqual(files().handle("HEAD", "/files/a"), { status: 203, headers: { etag: "1" }, body: "" });
  assert.equal(files().handle("HEAD", "/files/own").status, 204);
});
