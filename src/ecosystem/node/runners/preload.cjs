// Every node process loads this file. It hooks into the ones that are test runners.
const path = require("node:path");

const HOOKS = path.dirname(__dirname);
const RUNS_NO_TEST = ["--version", "--help", "-h", "--listTests", "--showConfig", "--clearCache", "--init"];

function hookOf(script, words) {
  if (words.some((word) => RUNS_NO_TEST.includes(word))) return undefined;
  if (process.execArgv.includes("--test")) return "./node_test.cjs";
  if (/\/(jest(\.[cm]?js)?|react-scripts\/scripts\/test\.js)$/.test(script)) return "./jest.cjs";
  if (/\/vitest(\.[cm]?js)?$/.test(script) && !["list", "bench", "init"].includes(words[0])) return "./vitest.cjs";
  if (/\/(_?mocha|mocha\/lib\/cli\/cli)(\.[cm]?js)?$/.test(script)) return "./mocha.cjs";
  return undefined;
}

// What this process starts may set NODE_OPTIONS anew, as cross-env does, so its `node` has to be the shim.
function keepShimFirst(script) {
  const shim = `${HOOKS}/bin/node`;
  if (process.env.PATH) process.env.PATH = `${shim}:${process.env.PATH}`;
  // Yarn puts a `node` of its own before all others.
  if (!/yarn[^/]*$/.test(script)) return;
  const { prototype } = require("node:child_process").ChildProcess;
  const spawn = prototype.spawn;
  prototype.spawn = function (options) {
    options.envPairs = options.envPairs?.map((pair) => pair.replace(/^PATH=/, () => `PATH=${shim}:`));
    return spawn.call(this, options);
  };
}

if (process.env.AGENT_REPORTS === path.dirname(HOOKS)) {
  const script = process.argv[1] ?? "";
  const hook = hookOf(script, process.argv.slice(2));
  if (hook) require(hook).install();
  else keepShimFirst(script);
} else if (process.env.AGENT_NODE_TEST === __dirname && process.env.NODE_TEST_CONTEXT) {
  require("./node_test.cjs").watchTestFile();
}
