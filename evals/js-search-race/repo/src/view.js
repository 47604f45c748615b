export function view({ loading, error, results }) {
  if (loading) return "Searching...";
  return [...(error ? [`Error: ${error}`] : []), ...results].join("\n");
}
