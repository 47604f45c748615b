import assert from "node:assert/strict";
import test from "node:test";
import { createBox } from "../src/box.js";

test("the best hit comes first", async () => {
  const hits = [
    { title: "cartoon", score: 1 },
    { title: "cart", score: 2 },
  ];
  const box = createBox(async () => ({ hits }));
  const typed = box.type("cart");
  assert.equal(box.screen(), "Searching...");
  await typed;
  assert.equal(box.screen(), "cart\ncartoon");
});
