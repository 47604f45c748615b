import assert from "node:assert/strict";
import test from "node:test";
import { importContacts } from "../src/import.js";

const bytes = Buffer.from("Renée\tR@b.example\n");

for (const cut of [9, 4]) {
  test(`a file that arrives in two parts, cut at ${cut}`, async () => {
    const saved = [];
    await importContacts([bytes.subarray(0, cut), bytes.subarray(cut)], (contact) => saved.push(contact));
    assert.deepEqual(saved, [{ name: "Renée", email: "r@b.example" }]);
  });
}
