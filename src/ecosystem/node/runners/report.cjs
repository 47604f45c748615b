// The report of one run of a runner, in the form that `runners/events.rs` reads.
const fs = require("node:fs");
const path = require("node:path");

const HOOKS = path.dirname(__dirname);
const REPORTS = path.dirname(HOOKS);
// Tests may fake the file system.
const { openSync, writeSync } = fs;

exports.scope = require("../scope.json");

exports.isFile = (text) => /^\S+\.[cm]?[jt]sx?$/.test(text);

exports.escaped = (text) => text.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&");

// A runner that the tests start is neither recorded nor altered.
exports.hideHooks = () => {
  delete process.env.AGENT_REPORTS;
  const folders = (process.env.PATH ?? "").split(":");
  process.env.PATH = folders.filter((folder) => !folder.startsWith(HOOKS)).join(":");
};

exports.start = (runner) => {
  const log = openSync(path.join(REPORTS, `events-${process.pid}-${process.hrtime.bigint()}`), "a");
  // Half of a surrogate pair is no text.
  const wellFormed = (_, value) => (typeof value === "string" ? Buffer.from(value).toString() : value);
  const write = (event) => writeSync(log, `${JSON.stringify(event, wellFormed)}\n`);
  write({ event: "start", runner });
  return {
    test: (file, titles, verdict) => {
      write({ event: "test", id: [file, ...titles].filter(Boolean).join(" > "), file, verdict });
    },
    unloaded: (name) => write({ event: "unloaded", name }),
    end: (complete) => write({ event: "end", complete }),
  };
};
