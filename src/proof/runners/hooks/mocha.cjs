// Writes what mocha runs in the form of jest's report. The user's own reporter stays as it is.
const fs = require("node:fs");
const path = require("node:path");

const STATUS = { pass: "passed", fail: "failed", pending: "pending" };

function record(Runner) {
  const emit = Runner.prototype.emit;
  const testResults = [];
  // Tests may start runners of their own.
  let outermost;
  Runner.prototype.emit = function (event, test, ...rest) {
    if (event === "start") outermost ??= this;
    if (this === outermost && Object.hasOwn(STATUS, event)) {
      const titles = test.titlePath();
      const result = { title: titles.pop(), ancestorTitles: titles, status: STATUS[event] };
      const name = test.file ?? test.parent?.file ?? "";
      testResults.push({ name, status: result.status, assertionResults: [result] });
    } else if (this === outermost && event === "end") {
      const report = JSON.stringify({ numTotalTests: testResults.length, testResults });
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
