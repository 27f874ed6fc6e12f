function cutIn(text: string, limit: number): number {
  const window = text.slice(0, limit);
  for (const gap of ['\n\n', '\n', ' ']) {
    const at = window.lastIndexOf(gap);
    if (at >= limit / 2) return at + gap.length;
  }
  const start = new Intl.Segmenter().segment(text.slice(0, limit + 32)).containing(limit)?.index;
  // One character with thousands of accents has to be cut somewhere.
  return start || (window.isWellFormed() ? limit : limit - 1);
}

/** Parts of at most `limit` UTF-16 units that rejoin to the text. A part of only white space is left out, since services refuse it. */
export function splitMessage(text: string, limit: number): string[] {
  const parts: string[] = [];
  let rest = text.toWellFormed();
  while (rest.length > limit) {
    const cut = cutIn(rest, limit);
    parts.push(rest.slice(0, cut));
    rest = rest.slice(cut);
  }
  return [...parts, rest].filter((part) => part.trim() !== '');
}
