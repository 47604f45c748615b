import assert from "node:assert/strict";
import test from "node:test";
import { importContacts } from "../src/import.js";

async function names(text) {
  const saved = [];
  const chunks = [...Buffer.from(text)].map((byte) => Buffer.of(byte));
  assert.equal(await importContacts(chunks, ({ name }) => saved.push(name)), saved.length);
  return saved;
}

test("two imports at once, a byte at a time", async () => {
  const both = await Promise.all([names("Renée\ta\r\n𠮷田\tb"), names("李雷\tc\n\n")]);
  assert.deepEqual(both, [["Renée", "𠮷田"], ["李雷"]]);
});

test("contacts are saved as they come", async () => {
  let saved = 0;
  async function* chunks() {
    for (let n = 0; n < 50; n++) yield Buffer.from("Ana\ta\n");
    assert.ok(saved > 0);
  }
  assert.equal(await importContacts(chunks(), () => saved++), 50);
});
