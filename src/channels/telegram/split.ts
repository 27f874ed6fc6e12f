/** In UTF-16 units, which is safe whichever way Telegram counts. */
const LIMIT = 4096;

function cutIn(text: string): number {
  const window = text.slice(0, LIMIT);
  for (const gap of ['\n\n', '\n', ' ']) {
    const at = window.lastIndexOf(gap);
    if (at >= LIMIT / 2) return at + gap.length;
  }
  const start = new Intl.Segmenter().segment(text.slice(0, LIMIT + 32)).containing(LIMIT)?.index;
  // One character with thousands of accents has to be cut somewhere.
  return start || (window.isWellFormed() ? LIMIT : LIMIT - 1);
}

/** Parts that rejoin to the text, but for those of nothing but white space, which Telegram refuses. */
export function splitMessage(text: string): string[] {
  const parts: string[] = [];
  let rest = text.toWellFormed();
  while (rest.length > LIMIT) {
    const cut = cutIn(rest);
    parts.push(rest.slice(0, cut));
    rest = rest.slice(cut);
  }
  return [...parts, rest].filter((part) => part.trim() !== '');
}
