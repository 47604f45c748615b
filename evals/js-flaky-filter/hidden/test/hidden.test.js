import assert from "node:assert/strict";
import test from "node:test";
import { createBoard } from "../src/board.js";

test("different comments in a row are held, and fully masked", () => {
  const board = createBoard(["casino", "pill"]);
  assert.deepEqual(["come to my casino", "Pill", "pill or CASINO"].map(board.post), ["held", "held", "held"]);
  assert.deepEqual(board.preview(), ["come to my ******", "****", "**** or ******"]);
});

test("harmless repeats keep their allowance", () => {
  const board = createBoard(["casino"]);
  assert.deepEqual(["hi", "hi", "hi", "hi"].map(board.post), ["published", "published", "published", "held"]);
});
