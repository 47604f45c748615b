export function duplicateCounter() {
  const counts = new Map();
  return (text) => {
    const key = text.trim().toLowerCase();
    counts.set(key, (counts.get(key) ?? 0) + 1);
    return counts.get(key);
  };
}
