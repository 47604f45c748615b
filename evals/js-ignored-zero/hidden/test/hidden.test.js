import assert from "node:assert/strict";
import test from "node:test";
import { upload } from "../src/upload.js";

const sent = (options, env) => upload((request) => request, "a", options, env);

test("false and empty options count", async () => {
  assert.deepEqual(await sent({ compress: false, prefix: "" }, { UPLOAD_PREFIX: "x/" }), { path: "a", compress: false });
  assert.equal((await sent({}, { UPLOAD_COMPRESS: "false" })).compress, false);
});

test("unset values fall through", async () => {
  const request = await sent({ compress: undefined, prefix: null }, { UPLOAD_PREFIX: "", UPLOAD_COMPRESS: "" });
  assert.deepEqual(request, { path: "uploads/a", compress: true });
});

test("an option of zero beats the environment", async (t) => {
  const send = t.mock.fn(() => Promise.reject(new Error("down")));
  await assert.rejects(upload(send, "a", { retries: 0 }, { UPLOAD_RETRIES: "5" }));
  assert.equal(send.mock.callCount(), 1);
});
