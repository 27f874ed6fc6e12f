import { posix } from 'node:path';
import { areaFor } from './format.ts';
import { entriesOf, entry, type Piece } from './pieces.ts';
import type { Source, SourceFile } from './source.ts';

const POINTER = /^[-*] +\**\[([^\]\n]*)\]\(([^)\n]+)\)[ *:—–-]*(.*)$/;

export const isIndex = ({ path }: SourceFile) => posix.basename(path) === 'MEMORY.md';

/** The source path that a Markdown link in the file `from` points to, with escapes such as `%20` decoded. */
export function linkedPath(from: string, target: string): string {
  try {
    return posix.join(posix.dirname(from), decodeURI(target));
  } catch {
    return posix.join(posix.dirname(from), target);
  }
}

/**
 * Takes a source's own index files apart, because a home generates its indexes. What a line says about a file goes to
 * that file's piece, and any other entry becomes a new piece.
 */
export function dissolveIndexes(indexes: SourceFile[], pieces: Piece[], source: Source): Piece[] {
  const byPath = new Map(pieces.map((piece) => [piece.key, piece]));
  return indexes.flatMap((index) => {
    const facts = entriesOf(index).filter(({ text }) => {
      const [, title = '', target, remark = ''] = POINTER.exec(text) ?? [];
      const path = target && linkedPath(index.path, target);
      const piece = path ? byPath.get(path) : undefined;
      if (!piece) return remark !== '' || !indexes.some((other) => other.path === path);
      piece.description ||= remark || undefined;
      const said = [piece.fields.listed_as, title, remark].filter((part) => part && part !== piece.description);
      if (said.length > 0) piece.fields.listed_as = said.join('; ');
      return false;
    });
    if (facts.length === 0) source.skip(index.path, 'it is only an index; what it says of each file is in that note');
    return facts.map((fact) => entry(index, areaFor(index.path), fact));
  });
}
