// Finds the pins and identity facts in `MEMORY.md`: the parts of that file that only the owner may change.
import { type Blob, blobText } from '../../base/git/blob.ts';
import { joinLines, linesOf, sectionEnd } from '../../base/text/markdown.ts';

/** The sections whose heading names pins or identity. */
function pinnedParts(memory: Blob | undefined): string[] {
  const lines = linesOf(blobText(memory));
  const parts: string[] = [];
  for (let at = 0; at < lines.length; at++) {
    // Also inside a fence or over a row of dashes, since a model would take those for headings too.
    const looksLikeHeading = /^\s*#/.test(lines[at]?.text ?? '') || /^(===|---)/.test(lines[at + 1]?.text ?? '');
    if (!looksLikeHeading || !/\b(pins?|pinned|identity)\b/i.test(lines[at]?.text.normalize('NFKC') ?? '')) continue;
    const end = sectionEnd(lines, at);
    parts.push(joinLines(lines.slice(at, end)));
    at = end - 1;
  }
  return parts;
}

const unwrap = (text: string) => text.replace(/\s+/g, ' ').trim();

/** All pinned text on one line, so that wrapping it differently is no change. */
export function pinnedText(memory: Blob | undefined): string {
  return unwrap(pinnedParts(memory).join(' '));
}

/** Each list item or paragraph, without its number. */
export function pinnedItems(memory: Blob | undefined): string[] {
  const starts = /\n\n|^ {0,8}(?:#.*|[-*+] |\d{1,4}[.)] )/m;
  return pinnedParts(memory).flatMap((part) => part.split(starts).flatMap((item) => unwrap(item) || []));
}
