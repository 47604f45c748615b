import assert from "node:assert/strict";
import test from "node:test";
import { setImmediate as settle } from "node:timers/promises";
import { createBox } from "../src/box.js";

// A string is typed. [n, title] answers the nth request, and [n] fails it.
const cases = {
  "a late answer": [["ca", "cart", [1, "cart"], [0, "cabbage"]], "cart"],
  "a late failure": [["ca", "cart", [1, "cart"], [0]], "cart"],
  "an early answer": [["ca", "cart", [0, "cabbage"]], "Searching..."],
  "clearing while waiting": [["ca", ""], ""],
  "an answer after clearing": [["ca", " ", [0, "cabbage"]], ""],
  "clearing an error": [["ca", [0], ""], ""],
  "a failure after results": [["ca", [0, "cabbage"], "cart", [1]], "Error: down"],
};

for (const [name, [steps, screen]] of Object.entries(cases)) {
  test(name, async () => {
    const requests = [];
    const box = createBox(() => new Promise((resolve, reject) => requests.push({ resolve, reject })));
    for (const step of steps) {
      if (typeof step === "string") box.type(step);
      else if (step[1]) requests[step[0]].resolve({ hits: [{ title: step[1], score: 1 }] });
      else requests[step[0]].reject(new Error("down"));
      await settle();
    }
    assert.equal(box.screen(), screen);
  });
}
