import assert from "node:assert/strict";
import test from "node:test";
import { openShop } from "../src/shop.js";

test("the banner shows once", () => {
  const shop = openShop();
  shop.order("pen");
  shop.order("ink");
  assert.deepEqual(shop.page, ["First sale: pen"]);
});

test("an order gets a receipt", () => {
  const shop = openShop();
  shop.order("pen", "a@b.example");
  assert.equal(shop.outbox.length, 1);
});
