import assert from "node:assert/strict";
import test from "node:test";
import { openShop } from "../src/shop.js";

test("one-time listeners hide nobody", () => {
  const [{ bus }, heard] = [openShop(), []];
  for (const n of [1, 2, 3]) bus.once("x", () => heard.push(n));
  bus.emit("x");
  bus.emit("x");
  assert.deepEqual(heard, [1, 2, 3]);
});

test("unsubscribing late or twice removes nobody else", () => {
  const [{ bus }, heard] = [openShop(), []];
  const off = bus.once("x", () => {});
  bus.on("x", () => heard.push("kept"));
  bus.emit("x");
  off();
  bus.emit("x");
  assert.deepEqual(heard, ["kept", "kept"]);
});

test("once means once when a listener emits", () => {
  const [{ bus }, heard] = [openShop(), []];
  bus.once("x", () => heard.push(1) < 9 && bus.emit("x"));
  bus.once("x", () => heard.push(2));
  bus.emit("x");
  assert.deepEqual(heard, [1, 2]);
});
