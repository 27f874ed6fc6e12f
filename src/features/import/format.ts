import type { Piece } from './pieces.ts';
import type { Source, SourceFile } from './source.ts';

/**
 * One kind of folder that can be imported, such as an OpenClaw workspace. A format recognises its `Source`, says which
 * paths to leave out, and splits each remaining file into `Piece`s. formats.ts lists them all.
 */
export interface Format {
  title: string;
  /**
   * Whether the source has this format. Looks only at names, because the format decides which files
   * must stay unopened.
   */
  isAt(source: Source): boolean;
  /** Why a file, or a folder with its closing `/`, is not to be opened. */
  objection?(path: string): string | undefined;
  /** In this format a `MEMORY.md` is an index, with a line that points at each other file. */
  hasIndexes?: true;
  pieces(file: SourceFile, source: Source): Piece[];
}

export const SKILLS = 'a skill is not memory; `selfsame tool add FOLDER` gives the agent one';

/** The area for a file's note: the file's top folder, not counting `memory/`, or else `work`. */
export function areaFor(path: string): string {
  return /^(?:memory\/)?(?!memory\/)([^/]+)\//.exec(path)?.[1] ?? 'work';
}
