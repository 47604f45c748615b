// Mocha. The project's own reporter stays as it is.
const fs = require("node:fs");
const path = require("node:path");
const { hideHooks, namedPath, namedTitles, start } = require("./report.cjs");

const STATUSES = { pass: "passed", fail: "failed", pending: "skipped" };

exports.install = () => {
  let Mocha;
  try {
    Mocha = require(fs.realpathSync(process.argv[1]).replace(/\/(bin|lib\/cli)\/[^/]*$/, ""));
  } catch {
    // With no report, the exit code decides.
    return;
  }
  const { prototype } = Mocha.Mocha ?? Mocha;
  // The run starts no sooner, because this process may only start another with node's flags.
  let hasStarted = false;
  for (const method of ["loadFilesAsync", "run"]) {
    const original = prototype[method];
    prototype[method] = function (...rest) {
      if (!hasStarted) {
        hasStarted = true;
        hideHooks();
        select(this);
        this.bail(false);
        record(Mocha.Runner, start("mocha"));
      }
      return original.apply(this, rest);
    };
  }
};

function select(mocha) {
  for (const title of namedTitles().slice(-1)) mocha.fgrep(title);
  if (!namedPath()) return;
  const isNamed = (file) => `${path.resolve(file)}/`.startsWith(`${path.resolve(namedPath())}/`);
  // Those that `--file` names set the others up.
  const setsUp = (file) => [mocha.options.file ?? []].flat().some((name) => file === path.resolve(name));
  mocha.files = mocha.files.filter((file) => isNamed(file) || setsUp(file));
}

function record(Runner, report) {
  const emit = Runner.prototype.emit;
  const results = new Map();
  const errors = new Map();
  const failedHooks = [];
  // Tests may start runners of their own.
  let outermost;
  Runner.prototype.emit = function (event, test, ...rest) {
    if (event === "start") outermost ??= this;
    if (this !== outermost) return emit.call(this, event, test, ...rest);
    // A failure that may stay must not hide the tests after it.
    if (event === "suite") test._bail = false;
    if (event === "fail" && !errors.has(test)) errors.set(test, rest[0]);
    if (event === "fail" && test.type === "hook") {
      failedHooks.push(test);
    } else if (Object.hasOwn(STATUSES, event) && results.get(test) !== "failed") {
      results.set(test, STATUSES[event]);
    }
    if (event === "end") {
      for (const hook of failedHooks) {
        const blamed = blame(this, hook, results);
        blamed.forEach((kept) => errors.set(kept, errors.get(hook)));
        if (!blamed.length) report.unloaded(fileOf(hook), errors.get(hook));
      }
      results.forEach((status, done) => report.test(fileOf(done), done.titlePath(), status, errors.get(done)));
      report.end(results.size >= this.total && !this._abort);
    }
    return emit.call(this, event, test, ...rest);
  };
}

// A hook has no id to compare, so the tests that it kept from running fail. Gives those.
function blame(runner, hook, results) {
  const blamed = [];
  hook.parent?.eachTest?.((test) => {
    const isSelected = runner._grep.test(test.fullTitle()) !== Boolean(runner._invert);
    if (!isSelected || results.has(test)) return;
    results.set(test, test.isPending() ? "skipped" : "failed");
    if (!test.isPending()) blamed.push(test);
  });
  return blamed;
}

function fileOf(test) {
  return test.file ?? test.parent?.file ?? "";
}
