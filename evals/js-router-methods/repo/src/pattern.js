const segments = (path) => path.split("/").filter(Boolean);

/** Returns a function from a path to its parameters, or to null. */
export function compile(pattern) {
  const wanted = segments(pattern);
  return (path) => {
    const given = segments(path);
    if (given.length !== wanted.length) return null;
    const params = {};
    for (const [at, part] of wanted.entries()) {
      if (part.startsWith(":")) params[part.slice(1)] = decodeURIComponent(given[at]);
      else if (part !== given[at]) return null;
    }
    return params;
  };
}
