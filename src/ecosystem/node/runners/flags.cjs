// The flags that jest and vitest share.
const { escaped, isFile, namedPath, namedTitles, scope } = require("./report.cjs");

// `filePattern` makes the runner's pattern from a file's name.
exports.addFlags = (own, filePattern) => {
  const words = process.argv;
  // A failure that may stay must not hide the tests after it. Neither runner takes the flag twice.
  for (let at = words.length - 1; at > 1; at--) {
    if (/^(-b|--bail(=.*)?)$/.test(words[at])) words.splice(at, /^(\d+|true|false)$/.test(words[at + 1]) ? 2 : 1);
  }
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  words.splice(end, 0, "--bail=0", ...own, ...selection(filePattern));
};

function selection(filePattern) {
  // The name alone, because the runner may start in any folder of the repository.
  const ofFile = (id) => filePattern(id.split(" > ")[0].split("/").pop().replace(/^-+/, ""));
  // Whole files run, because a name pattern would report the tests that it leaves out as skipped.
  if (scope.only) return [...new Set(scope.only.map(ofFile))];
  if (!scope.filter) return [];
  const named = namedPath() ?? (isFile(scope.filter.split(" > ")[0]) ? scope.filter.split(" > ")[0] : undefined);
  const titles = namedTitles().slice(-1).map((title) => `--testNamePattern=${escaped(title)}`);
  return named ? [filePattern(named.replace(/^-+/, "")), ...titles] : titles;
}
