// Node's own runner. This module is also its reporter.
const path = require("node:path");
const { escaped, hideHooks, isFile, namedPath, namedTitles, scope, start } = require("./report.cjs");

module.exports = async function* (events) {
  const report = start("node");
  const titles = [];
  // A file that does not load says why only on its standard error.
  const printedErrors = new Map();
  for await (const { type, data } of events) {
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type === "test:stderr" && /^\w*Error\b/.test(data.message)) {
      printedErrors.set(path.resolve(data.file), data.message);
    }
    if (type !== "test:pass" && type !== "test:fail") continue;
    if (data.skip === "test name does not match pattern") continue;
    const file = data.file?.startsWith("file:") ? require("node:url").fileURLToPath(data.file) : data.file;
    const names = [...titles.slice(0, data.nesting), data.name];
    const status = statusOf(type, data);
    const error = data.details?.error?.cause ?? data.details?.error;
    const isWholeFile = data.nesting === 0 && path.resolve(data.name) === file;
    // A suite that is skipped names none of its tests.
    if (!isWholeFile && (data.details?.type !== "suite" || data.skip)) {
      report.test(file, names, status, error);
    } else if (status === "failed" && data.details?.error?.failureType !== "subtestsFailed") {
      if (isWholeFile) report.unloaded(file, printedErrors.get(file));
      else report.unloaded([file, ...names].join(" > "), error);
    } else if (isWholeFile && status === "passed" && isPlainTest(file)) {
      report.passedWhole(file);
    }
  }
  report.end(true);
};

// Node also runs the helpers that lie in `test/`, and those may come and go.
function isPlainTest(file) {
  const text = require("node:fs").readFileSync(file, "utf8");
  return /[._-](test|spec)\.\w+$/.test(file) || (/assert|expect|throw/.test(text) && !/\bexports?\b/.test(text));
}

function statusOf(type, data) {
  if (data.skip || data.todo) return "skipped";
  return type === "test:fail" ? "failed" : "passed";
}

// Node has read its flags by now, so it starts once more.
module.exports.install = () => {
  hideHooks();
  process.env.AGENT_NODE_TEST = __dirname;
  const flags = [...process.execArgv, ...reporterFlags(), ...nameFlags()];
  const files = namedPath() ? testFilesIn(namedPath()) : process.argv.slice(1);
  const ended = require("node:child_process").spawnSync(process.execPath, [...flags, ...files], { stdio: "inherit" });
  process.exit(ended.status ?? 1);
};

// Node 20 takes a folder and no pattern, and later ones a pattern and no folder.
function testFilesIn(named) {
  if (isFile(named) || Number.parseInt(process.versions.node) < 21) return [named];
  return [path.join(named, path.basename(named) === "test" ? "**/*.{js,cjs,mjs}" : "**/*[._-]test.{js,cjs,mjs}")];
}

// Node wants as many destinations as there are reporters.
function reporterFlags() {
  const given = [...process.execArgv, process.env.NODE_OPTIONS].join(" ");
  const flags = [];
  if (!given.includes("--test-reporter")) flags.push("--test-reporter=spec");
  if (!given.includes("--test-reporter-destination")) flags.push("--test-reporter-destination=stdout");
  return [...flags, `--test-reporter=${__filename}`, "--test-reporter-destination=stderr"];
}

function nameFlags() {
  // A subtest only runs when the test around it does.
  const outermost = (id) => escaped(id.split(" > ").find((part) => !isFile(part)) ?? id);
  if (scope.only) return [`--test-name-pattern=^(${[...new Set(scope.only.map(outermost))].join("|")})$`];
  return namedTitles().slice(0, 1).map((title) => `--test-name-pattern=${escaped(title)}`);
}

// To the runner, a file that exits halfway has passed. A report with no end says that it was cut short.
module.exports.watchTestFile = () => {
  delete process.env.AGENT_NODE_TEST;
  if (process.execArgv.includes("--test-force-exit")) return;
  const exit = process.exit;
  let hasEnded = false;
  process.once("beforeExit", () => (hasEnded = true));
  process.exit = function (...code) {
    const hasTests = process.moduleLoadList.includes("NativeModule test");
    if (hasTests && !hasEnded) start("node");
    return exit.apply(this, code);
  };
};
