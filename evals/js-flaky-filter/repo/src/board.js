import { duplicateCounter } from "./duplicates.js";
import { wordList } from "./words.js";

const MAX_COPIES = 3;

export function createBoard(banned) {
  const [words, copies, held] = [wordList(banned), duplicateCounter(), []];
  return {
    post(text) {
      if (copies(text) <= MAX_COPIES && !words.occursIn(text)) return "published";
      held.push(text);
      return "held";
    },
    preview: () => held.map(words.mask),
  };
}
