const literal = (word) => word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");

export function wordList(words) {
  const pattern = new RegExp(`\\b(?:${words.map(literal).join("|")})\\b`, "gi");
  return {
    occursIn: (text) => pattern.test(text),
    mask: (text) => text.replace(pattern, (word) => "*".repeat(word.length)),
  };
}
