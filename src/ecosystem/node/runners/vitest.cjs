// Vitest, which loads `vitest_reporter.mjs`.
const { addFlags } = require("./flags.cjs");
const { hideHooks, start } = require("./report.cjs");

exports.install = () => {
  hideHooks();
  const report = start("vitest");
  // Vitest loads its reporter in a module system of its own.
  globalThis[Symbol.for("agent.vitest")] = (files, wasInterrupted) => {
    const ended = files.map((file) => record(report, file.filepath, file, []));
    report.end(!wasInterrupted && !ended.includes(false));
  };
  const readable = process.argv.some((word) => word.startsWith("--reporter")) ? [] : ["--reporter=default"];
  addFlags([...readable, `--reporter=${__dirname}/vitest_reporter.mjs`], (name) => name);
};

// Whether every test in `suite` came to an end.
function record(report, file, suite, titles) {
  // It did not load, or one of its hooks failed.
  if (suite.result?.errors?.length) report.unloaded(file, suite.result.errors[0]);
  const ended = suite.tasks.map((task) => {
    if (task.type === "suite") return record(report, file, task, [...titles, task.name]);
    const status = statusOf(task);
    if (status) report.test(file, [...titles, task.name], status, task.result?.errors?.[0]);
    return Boolean(status || suite.result?.errors?.length);
  });
  return !ended.includes(false) && !["run", "queued"].includes(suite.result?.state);
}

function statusOf({ mode, fails, result }) {
  const state = result?.state ?? mode;
  if (state === "pass") return fails ? "skipped" : "passed";
  if (state === "fail") return result.errors?.[0]?.message === "Expect test to fail" ? "unexpected_pass" : "failed";
  return state === "skip" || state === "todo" ? "skipped" : undefined;
}
