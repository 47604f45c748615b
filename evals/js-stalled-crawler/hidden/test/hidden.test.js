import assert from "node:assert/strict";
import test from "node:test";
import { setImmediate as tick } from "node:timers/promises";
import { check } from "../src/check.js";

for (const [kind, verdict] of Object.entries({ dead: "refused", moved: "ok", loop: "too many redirects" })) {
  test(`many ${kind} links`, { timeout: 20_000 }, async () => {
    let [active, most] = [0, 0];
    async function request(url) {
      most = Math.max(most, ++active);
      await tick();
      active--;
      if (url.startsWith("dead")) throw new Error("refused");
      return url === "home" ? { status: 200 } : { status: 301, location: kind === "loop" ? url : "home" };
    }
    const urls = [1, 2, 3, 4, 5].map((n) => kind + n);
    const report = await check([...urls, "home"], request, 2);
    assert.deepEqual(report, { ...Object.fromEntries(urls.map((url) => [url, verdict])), home: "ok" });
    assert.equal(most, 2);
  });
}
