// Gives jest, vitest or mocha the arguments in `arguments.json`, unless the command has them already.
const path = require("node:path");

const runner = path.basename(process.argv[1] ?? "").replace(/^_|\.[cm]?js$/g, "");
if (["jest", "vitest", "mocha"].includes(runner) && !process.env.AGENT_INSIDE_RUNNER) {
  process.env.AGENT_INSIDE_RUNNER = "1";
  if (runner === "mocha") require("./mocha.cjs");
  else switchOffBail(process.argv);
  const reports = path.dirname(__dirname);
  if (!process.argv.some((word) => word.includes(reports))) {
    const words = require("./arguments.json")[runner];
    process.argv.push(...words.map((word) => word.replace("{pid}", process.pid)));
  }
}

// A failure that may stay must not hide the tests after it. Neither runner takes the flag twice.
function switchOffBail(words) {
  for (let at = words.length - 1; at > 1; at--) {
    if (/^(-b|--bail(=.*)?)$/.test(words[at])) words.splice(at, /^(\d+|true|false)$/.test(words[at + 1]) ? 2 : 1);
  }
  words.push("--bail=0");
}
