import assert from "node:assert/strict";
import test from "node:test";
import { check } from "../src/check.js";

test("each kind of link", async () => {
  const site = { "/": { status: 200 }, "/old": { status: 301, location: "/" }, "/gone": { status: 404 } };
  const request = async (url) => site[url] ?? Promise.reject(new Error("refused"));
  const report = await check(["/", "/old", "/gone", "/dead"], request);
  assert.deepEqual(report, { "/": "ok", "/old": "ok", "/gone": "HTTP 404", "/dead": "refused" });
});
