// Gives a jest, vitest or mocha that a script starts the arguments in `arguments.json`.
const path = require("node:path");

const runner = path.basename(process.argv[1] ?? "").replace(/^_|\.[cm]?js$/g, "");
if (["jest", "vitest", "mocha"].includes(runner) && !process.env.AGENT_INSIDE_RUNNER) {
  process.env.AGENT_INSIDE_RUNNER = "1";
  if (runner === "mocha") require("./mocha.cjs");
  const reports = path.dirname(__dirname);
  if (!process.argv.some((word) => word.includes(reports))) {
    const words = require("./arguments.json")[runner];
    process.argv.push(...words.map((word) => word.replace("{pid}", process.pid)));
  }
}
