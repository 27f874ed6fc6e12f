import { parseJson } from '../../base/files/files.ts';
import type { ReadContext } from '../../kernel/api/operation.ts';
import type { Home } from '../../kernel/home/home.ts';
import { objectionTo, type Write } from '../memory/editing.ts';
import { KERNEL_FILE } from '../memory/hot.ts';
import { versionOf } from '../memory/origins.ts';
import { lookUp } from '../search/fresh-index.ts';
import { allNotes } from '../search/graph.ts';
import { keyOf } from '../search/links.ts';
import { FORMATS } from './formats.ts';
import { renderKernelPart, withKernelPart } from './kernel-parts.ts';
import type { Piece } from './pieces.ts';
import { linkMender, namer, renderNote } from './placing.ts';
import type { Source } from './source.ts';
import { dissolveIndexes, isIndex } from './source-indexes.ts';

export const RECORD_FOLDER = 'ledger/imports';

/**
 * The stored record of one imported piece. With it, a later import neither copies the piece again nor brings it back
 * after it was forgotten.
 */
export interface Taken {
  source: string;
  key: string;
  path: string;
  /** `read` is a hash of the piece as it was in the source, and `written` a hash of the text that the home got. */
  read: string;
  written: string;
}

/**
 * What importing a folder would do: the files to write, a record for each piece that they hold, and how many pieces
 * were imported before and have not changed.
 */
export interface Plan {
  writes: Write[];
  taken: (Taken & { from: string; note?: string })[];
  unchanged: number;
}

function earlierImports(home: Home): Taken[] {
  const lines = home.list(RECORD_FOLDER).flatMap((name) => home.text(`${RECORD_FOLDER}/${name}`)?.split('\n') ?? []);
  return lines.map(parseJson).filter((row): row is Taken => typeof (row as Taken | undefined)?.path === 'string');
}

function contentOf({ body, matter, description, fields }: Piece): string {
  return [body, matter, description, JSON.stringify(fields)].join('\n');
}

function readPieces(home: Home, source: Source, name: keyof typeof FORMATS): Piece[] {
  const format = FORMATS[name];
  const files = source.files((path) => format.objection?.(path));
  const secrets = home.secrets();
  const indexes = format.hasIndexes ? files.filter(isIndex) : [];
  const pieces = files
    .filter((file) => !indexes.includes(file))
    .flatMap((file) => {
      const skipped = source.skipped.length;
      const found = format.pieces(file, source).filter(({ body, matter }) => body || matter);
      if (found.length === 0 && source.skipped.length === skipped)
        source.skip(file.path, 'it has nothing but headings or placeholders');
      return found;
    });
  pieces.push(...dissolveIndexes(indexes, pieces, source));
  return [...new Map(pieces.map((piece) => [piece.key, piece])).values()].filter((piece) => {
    const { file, key, body } = piece;
    const secret = secrets.describe(`${contentOf(piece)}\n${file.path}`)?.replace(/ on line \d+$/, '');
    if (!secret) return true;
    if (key === file.path) return source.skip(file.path, `it holds ${secrets.describe(file.text) ?? secret}`);
    const line = file.text.slice(0, Math.max(0, file.text.indexOf(body))).split('\n').length;
    return source.skip(file.path, `the entry on line ${line} holds ${secret}; the others are taken`);
  });
}

/** Decides what an import would write, and writes nothing. */
export async function planImport(context: ReadContext, source: Source, format: keyof typeof FORMATS): Promise<Plan> {
  const { home } = context;
  const pieces = readPieces(home, source, format);
  const sourceId = versionOf(source.root);
  const records = earlierImports(home);
  const own = new Map(records.filter((row) => row.source === sourceId).map((row) => [row.key, row]));
  // A piece with the same key and content as an earlier one comes from the same source, moved or copied.
  const same = new Map(records.map((row) => [`${row.key} ${row.read}`, row]));
  const names = new Set((await lookUp(home, allNotes)).found.map(({ path }) => keyOf(path)));
  const freePath = namer(
    home,
    format,
    (path) => !names.has(keyOf(path)) && home.size(path) === 0 && Boolean(names.add(keyOf(path))),
  );

  const plan: Plan = { writes: [], taken: [], unchanged: 0 };
  const original = home.text(KERNEL_FILE) ?? '';
  let kernel = original;
  const placed = new Map<string, string>();
  const fresh: { piece: Piece; path: string; read: string; note?: string }[] = [];
  const take = (piece: Piece, path: string, read: string, text: string, note?: string) =>
    plan.taken.push({
      source: sourceId,
      key: piece.key,
      path,
      read,
      written: versionOf(text),
      from: piece.file.path,
      note,
    });

  // Pieces for the kernel come last, so that the notes which they link to have their paths. Among them the smallest
  // come first, so that one long file does not keep a name and a few facts out of the kernel.
  const sizeOf = ({ into, body }: Piece) => (into === 'kernel' ? body.length : 0);
  for (const piece of pieces.sort((one, other) => sizeOf(one) - sizeOf(other))) {
    const read = versionOf(contentOf(piece));
    const earlier = own.get(piece.key) ?? same.get(`${piece.key} ${read}`);
    const isInKernel = earlier ? earlier.path === KERNEL_FILE : piece.into === 'kernel';
    const part = isInKernel && earlier?.read !== read ? renderKernelPart(piece, linkMender(placed)(piece)) : undefined;
    const grown = part && withKernelPart(kernel, part, earlier?.written, home.settings['limits.kernel']);
    let path = earlier?.path;
    if (earlier?.read === read) plan.unchanged++;
    else if (grown) {
      kernel = grown;
      path = KERNEL_FILE;
      take(piece, path, read, part);
    } else if (earlier && !isInKernel && versionOf(home.text(earlier.path) ?? '') !== earlier.written) {
      source.skip(
        piece.file.path,
        `it has changed, but its copy here, ${earlier.path}, has been edited, moved or forgotten`,
      );
    } else {
      path = isInKernel || !path ? freePath(piece) : path;
      const why = earlier ? `its earlier version stays in ${KERNEL_FILE}` : 'it does not fit in the kernel';
      fresh.push({ piece, path, read, note: isInKernel ? `a note, since ${why}` : undefined });
    }
    if (path && piece.key === piece.file.path) placed.set(piece.key, path);
  }

  const mend = linkMender(placed);
  const secrets = home.secrets();
  for (const { piece, path, read, note } of fresh) {
    const text = piece.into === 'journal' ? `${mend(piece)}\n` : renderNote(piece, path, mend(piece), placed);
    const write: Write = {
      path,
      text,
      provenance: { source: 'outside', from: `${FORMATS[format].title}: ${piece.file.path}` },
    };
    const objection = objectionTo(context, write, 'import', secrets);
    if (objection) source.skip(piece.file.path, `as ${path} it cannot be written: ${objection}`);
    else {
      plan.writes.push(write);
      take(piece, path, read, text, note);
    }
  }
  if (kernel !== original) plan.writes.push({ path: KERNEL_FILE, text: kernel });
  return plan;
}
