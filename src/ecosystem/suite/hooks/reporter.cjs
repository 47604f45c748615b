// A reporter for node's runner that records each test with its file, which TAP and spec leave out.
const fs = require("node:fs");
const path = require("node:path");

module.exports = async function* (events) {
  const log = path.join(__dirname, "..", `node-${process.pid}.jsonl`);
  const record = (entry) => fs.appendFileSync(log, `${JSON.stringify(entry)}\n`);
  const names = [];
  record("start");
  for await (const { type, data } of events) {
    if (type === "test:start") {
      names.splice(data.nesting, Infinity, data.name);
    } else if (type === "test:pass" || type === "test:fail") {
      if (data.skip === "test name does not match pattern") continue;
      const file = (data.file ?? "").startsWith("file:") ? require("node:url").fileURLToPath(data.file) : data.file;
      record({
        test: {
          file: file ?? "",
          names: [...names.slice(0, data.nesting), data.name],
          failed: type === "test:fail",
          skipped: Boolean(data.skip || data.todo),
          suite: data.details?.type === "suite",
          whole_file: data.nesting === 0 && path.resolve(data.name) === file,
          through_children: data.details?.error?.failureType === "subtestsFailed",
        },
      });
    }
  }
  record("end");
};
