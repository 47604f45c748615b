// The report of one run of a runner, in the form that `runners/events.rs` reads.
const fs = require("node:fs");
const path = require("node:path");

const HOOKS = path.dirname(__dirname);
const REPORTS = path.dirname(HOOKS);
const MESSAGE_LENGTH = 4000;
// Tests may fake the file system.
const { openSync, writeSync } = fs;

exports.scope = require("../scope.json");

exports.isFile = (text) => /^\S+\.[cm]?[jt]sx?$/.test(text);

// The file or folder that the filter names from here or from a folder above, as the runner takes it.
exports.namedPath = () => {
  const named = (exports.scope.filter ?? "").split(" > ")[0];
  if (!exports.isFile(named) && !/^\S+\/\S*$/.test(named)) return undefined;
  const parts = named.split("/");
  const isAbove = (depth) => process.cwd().endsWith(["", ...parts.slice(0, depth)].join("/"));
  const fromHere = parts.map((_, depth) => (isAbove(depth) ? parts.slice(depth).join("/") : ""));
  return fromHere.find((rest) => rest && fs.existsSync(rest));
};

// The test that it names, with the suites around it.
exports.namedTitles = () => {
  const parts = exports.scope.filter?.split(" > ") ?? [];
  return exports.isFile(parts[0] ?? "") || exports.namedPath() ? parts.slice(1) : parts;
};

exports.escaped = (text) => text.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&");

// A runner that the tests start is neither recorded nor altered.
exports.hideHooks = () => {
  delete process.env.AGENT_REPORTS;
  const folders = (process.env.PATH ?? "").split(":");
  process.env.PATH = folders.filter((folder) => !folder.startsWith(HOOKS)).join(":");
};

// A test may throw anything, and a runner may have turned it into text.
function described(error) {
  const text = typeof error?.message === "string" ? `${error.name ?? "Error"}: ${error.message}` : error;
  return typeof text === "string" ? text.slice(0, MESSAGE_LENGTH) : undefined;
}

exports.start = (runner) => {
  const log = openSync(path.join(REPORTS, `events-${process.pid}-${process.hrtime.bigint()}`), "a");
  // Half of a surrogate pair is no text.
  const wellFormed = (_, value) => (typeof value === "string" ? Buffer.from(value).toString() : value);
  const write = (event) => writeSync(log, `${JSON.stringify(event, wellFormed)}\n`);
  write({ event: "start", runner });
  return {
    test: (file, titles, status, error) => {
      const id = [file, ...titles].filter(Boolean).join(" > ");
      write({ event: "test", id, file, status, failure: status === "failed" ? described(error) : undefined });
    },
    unloaded: (name, error) => write({ event: "unloaded", name, failure: described(error) }),
    passedWhole: (name) => write({ event: "passed_whole", name }),
    end: (complete) => write({ event: "end", complete }),
  };
};
