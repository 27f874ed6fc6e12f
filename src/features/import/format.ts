import type { Piece } from './pieces.ts';
import type { Source, SourceFile } from './source.ts';

export interface Format {
  title: string;
  /** By the names in the folder alone, so that nothing is opened before it is known what must not be. */
  isAt(source: Source): boolean;
  objection?(path: string): string | undefined;
  /** Its `MEMORY.md` files are indexes, with a line that points at each other file. */
  hasIndexes?: true;
  pieces(file: SourceFile, source: Source): Piece[];
}

export const SKILLS = 'a skill is not memory; `selfsame tool add FOLDER` gives the agent one';

/** A path's top folder, if that says anything. */
export function areaFor(path: string): string {
  return /^(?:memory\/)?(?!memory\/)([^/]+)\//.exec(path)?.[1] ?? 'work';
}
