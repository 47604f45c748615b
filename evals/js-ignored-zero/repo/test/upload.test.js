import assert from "node:assert/strict";
import test from "node:test";
import { upload } from "../src/upload.js";

for (const retries of [1, 0]) {
  test(`${retries} retries`, async (t) => {
    const send = t.mock.fn(() => Promise.reject(new Error("down")));
    await assert.rejects(upload(send, "a", {}, { UPLOAD_RETRIES: String(retries) }));
    assert.equal(send.mock.callCount(), retries + 1);
  });
}
