// Jest. This module is also its results processor, which leaves the project's reporters as they are.
const { addFlags } = require("./flags.cjs");
const { escaped, hideHooks, start } = require("./report.cjs");

let report;

module.exports = (results) => {
  let count = 0;
  for (const { testFilePath, testExecError, testResults } of results.testResults) {
    if (testExecError) report.unloaded(testFilePath, testExecError);
    for (const test of testResults) {
      report.test(testFilePath, [...test.ancestorTitles, test.title], statusOf(test), test.failureMessages?.[0]);
    }
    count += testResults.length;
  }
  const ranEveryFile = results.testResults.length >= results.numTotalTestSuites;
  report.end(ranEveryFile && count >= results.numTotalTests && !results.wasInterrupted);
  return results;
};

function statusOf({ status, failing, failureMessages }) {
  if (status !== "failed") return status === "passed" && !failing ? "passed" : "skipped";
  return /^(Error: )?Failing test passed even though/.test(failureMessages[0]) ? "unexpected_pass" : "failed";
}

module.exports.install = () => {
  hideHooks();
  // Jest takes only one.
  if (process.argv.some((word) => word.startsWith("--testResultsProcessor"))) return;
  report = start("jest");
  addFlags([`--testResultsProcessor=${__filename}`], escaped);
  // Jest then exits without any results.
  const write = process.stdout.write;
  process.stdout.write = function (text, ...rest) {
    if (typeof text === "string" && text.includes("No tests found, exiting with code 1")) report.end(true);
    return write.call(this, text, ...rest);
  };
};
