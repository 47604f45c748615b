import assert from "node:assert/strict";
import test from "node:test";
import { createBoard } from "../src/board.js";

test("only whole words are banned", () => {
  assert.equal(createBoard(["pill"]).post("a soft pillow"), "published");
});

test("repeated spam is held", () => {
  const board = createBoard(["casino"]);
  assert.deepEqual(["my casino", "my casino"].map(board.post), ["held", "held"]);
});
