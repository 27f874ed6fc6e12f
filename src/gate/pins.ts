import type { Blob } from '../home/blob.ts';
import { decodeText } from '../home/text.ts';

/** The kernel's pins and identity facts: all under a heading that names either, however it is wrapped. */
export function pinnedText(kernel: Blob | undefined): string {
  const kept: string[] = [];
  let level = 0;
  for (const line of kernel ? decodeText(kernel.bytes).split('\n') : []) {
    const [, marks = '', title = ''] = /^ {0,3}(#{1,6})\s(.*)/.exec(line) ?? [];
    if (marks && marks.length <= level) level = 0;
    if (marks && !level && /\b(pins?|pinned|identity)\b/i.test(title.normalize('NFKC'))) level = marks.length;
    if (level) kept.push(line);
  }
  return kept.join(' ').replace(/\s+/g, ' ').trim();
}
