// Writes what mocha runs in the form of jest's report. The user's own reporter stays as it is.
const fs = require("node:fs");
const path = require("node:path");

const STATUS = { pass: "passed", fail: "failed", pending: "pending" };

function record(Runner) {
  const emit = Runner.prototype.emit;
  const [testResults, reported, failedHooks] = [[], new Set(), []];
  const fileOf = (test) => test.file ?? test.parent?.file ?? "";
  const add = (test, status) => {
    const titles = test.titlePath();
    const result = { title: titles.pop(), ancestorTitles: titles, status };
    reported.add(test.fullTitle());
    testResults.push({ name: fileOf(test), status, assertionResults: [result] });
  };
  // A hook has no id to compare. The tests that it kept from running failed, or else its file did.
  const blame = (runner, hook) => {
    const before = testResults.length;
    hook.parent?.eachTest?.((test) => {
      const isSelected = runner._grep.test(test.fullTitle()) !== Boolean(runner._invert);
      if (isSelected && !reported.has(test.fullTitle())) add(test, test.isPending() ? "pending" : "failed");
    });
    if (testResults.slice(before).every((result) => result.status !== "failed")) {
      testResults.push({ name: fileOf(hook), status: "failed", assertionResults: [] });
    }
  };
  // Tests may start runners of their own.
  let outermost;
  Runner.prototype.emit = function (event, test, ...rest) {
    if (event === "start") outermost ??= this;
    if (this !== outermost) return emit.call(this, event, test, ...rest);
    // A failure that may stay must not hide the tests after it.
    if (event === "suite") test._bail = false;
    if (event === "fail" && test.type === "hook") failedHooks.push(test);
    else if (Object.hasOwn(STATUS, event)) add(test, STATUS[event]);
    if (event === "end") {
      failedHooks.forEach((hook) => blame(this, hook));
      const numTotalTests = testResults.flatMap((file) => file.assertionResults).length;
      const report = JSON.stringify({ numTotalTests, testResults });
      fs.writeFileSync(path.join(__dirname, "..", `mocha-${process.pid}.json`), report);
    }
    return emit.call(this, event, test, ...rest);
  };
}

try {
  record(require(path.join(fs.realpathSync(process.argv[1]), "..", "..")).Runner);
} catch {
  // With no report, the exit code decides.
}
