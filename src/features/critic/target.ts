// Finds the work that a critic is to examine.
import { isAbsolute, posix, relative } from 'node:path';
import * as v from 'valibot';
import { lookAt } from '../../base/files/files.ts';
import { isReachable } from '../../base/git/blob.ts';
import { splitZ } from '../../base/git/git.ts';
import { KB } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { byteLength, decodeText, fence, nameSome, oneLine } from '../../base/text/text.ts';
import { kindNamed } from '../../kernel/api/declared-kinds.ts';
import type { ReadContext } from '../../kernel/api/operation.ts';
import { type Content, fitWithin } from '../../kernel/api/section.ts';
import { findWake, type WakeRecord, wakeId, wakesBackwards } from '../../kernel/budget/ledger.ts';
import { readFromDesk } from '../../kernel/gate/desk-files.ts';
import type { Home } from '../../kernel/home/home.ts';
import { isWork, landingCommit } from '../../kernel/records/history.ts';
import { changedWorkspaces, describeChange } from '../../kernel/records/survey.ts';

const SHOWN = { files: 30, bytes: 48 * KB };

/** A file that the calling wake has changed and not landed yet. `bytes` is undefined if the wake deleted it. */
export interface Unlanded {
  path: string;
  bytes: Buffer | undefined;
  isProgram: boolean;
}

/**
 * The work that a critic examines: a wake's changes, or a file or folder of the home. `describe` gives the section of
 * the critic's briefing, and `unlanded` the files to copy onto its desk.
 */
export interface Target {
  name: string;
  unlanded: Unlanded[];
  describe(): Promise<Content>;
}

async function unlandedWork({ home, desk }: ReadContext): Promise<Unlanded[]> {
  if (!desk) return [];
  const { 'limits.file': limit, 'limits.files': most } = home.settings;
  let room = home.settings['limits.wake'];
  const files = (await desk.scan()).filter(({ path, kind }) => kind !== 'repository' && isWork(home, path));
  return files.slice(0, most).flatMap(({ path, kind }) => {
    const bytes = readFromDesk(desk.root, path, Math.min(limit, room));
    room -= bytes?.length ?? 0;
    const isProgram = Boolean((lookAt(`${desk.root}/${path}`)?.mode ?? 0) & 0o100);
    return bytes || kind === 'gone' ? { path, bytes, isProgram } : [];
  });
}

function content(home: Home, lead: string, items: { name: string; text: string }[], others: string[]): Content {
  const secrets = home.secrets();
  const { texts, names } = fitWithin(
    items.map(({ name, text }) => ({ name, text: secrets.redact(`## ${oneLine(name, 200)}\n\n${fence(text)}`) })),
    SHOWN.bytes,
  );
  return {
    text: ['# The work to attack', lead, ...texts].join('\n\n'),
    leftOut: { names: [...names, ...others].map((name) => oneLine(name, 200)), why: 'Read them in your folder.' },
  };
}

/** Shows a wake's changes, and not its letter or transcript, which hold the very reasoning that is in doubt. */
async function describeWake(home: Home, { start, end }: WakeRecord): Promise<Content> {
  const { repository } = home;
  const commit = await landingCommit(home, start.id);
  const changes = (commit ? await repository.differences(commit) : []).filter(({ path }) => isWork(home, path));
  const shown = changes.slice(0, SHOWN.files);
  const contents = await repository.withBlobs(shown);
  const hunks = await repository.diffs(contents.map(({ before, after }) => [before?.bytes, after?.bytes]));
  const items = shown.map(({ path }, index) => ({ name: path, text: hunks[index] ?? '' }));
  const places = changedWorkspaces(end?.workspaces).map(
    (change) => `In $SELFSAME_WORKSPACES, it changed ${describeChange(change)}.`,
  );
  const lead = [
    `What wake ${start.id} changed, in commit ${commit?.slice(0, 12)}. Your folder is the home as it is now.`,
    ...places,
  ];
  return content(
    home,
    lead.join('\n'),
    items,
    changes.slice(SHOWN.files).map(({ path }) => path),
  );
}

function wakeTarget(home: Home, record: WakeRecord): Target {
  const { start, end } = record;
  if (!end) throw new Refusal(`Wake ${start.id} has not landed yet.`, 'Name a file or a folder.');
  if (end.landed === 0 && changedWorkspaces(end.workspaces).length === 0)
    throw new Refusal(`Wake ${start.id} changed no file, so there is nothing to attack.`, 'Name another, or a path.');
  return { name: `wake ${start.id}`, unlanded: [], describe: () => describeWake(home, record) };
}

function filesTarget(home: Home, name: string, paths: string[], unlanded: Unlanded[]): Target {
  const describe = async () => {
    const items = [];
    for (const path of paths.slice(0, SHOWN.files)) {
      const own = unlanded.find((file) => file.path === path);
      const bytes = own ? own.bytes : (await home.repository.blobAt('HEAD', path))?.bytes;
      const text = !bytes ? '(deleted)' : bytes.includes(0) ? '(not text)' : decodeText(bytes);
      items.push({
        name: path,
        text: byteLength(text) > SHOWN.bytes ? '(too long to show, so read it in your folder)' : text,
      });
    }
    return content(home, `It is ${oneLine(nameSome(paths, 10), 1000)}.`, items, paths.slice(SHOWN.files));
  };
  return { name, unlanded, describe };
}

async function pathsUnder(
  context: ReadContext,
  given: string,
  unlanded: Unlanded[],
): Promise<[path: string, files: string[]]> {
  const { home, desk } = context;
  const path = posix.normalize(isAbsolute(given) ? relative(desk?.root ?? home.root, given) : given).replace(/\/$/, '');
  if (path.split('/')[0] === '..')
    throw new Refusal(`${oneLine(given)} is outside the home.`, 'For work in a workspace, name the wake that did it.');
  const { stdout } = await home.repository.git(['ls-tree', '-r', '-z', '--name-only', 'HEAD', '--', path]);
  const fresh = unlanded.map((file) => file.path).filter((each) => path === '.' || `${each}/`.startsWith(`${path}/`));
  const files = [...new Set([...fresh, ...splitZ(stdout)])];
  if (files.length === 0 && isReachable(home.root, path) && lookAt(home.path(path)))
    throw new Refusal(`${oneLine(path)} is not in git, so a critic would not see it.`);
  return [path, files];
}

/**
 * With no name given, the target is what the calling wake has changed so far, or else the last wake that changed
 * anything.
 */
export async function findTarget(context: ReadContext, given: string | undefined): Promise<Target> {
  const { home } = context;
  const unlanded = await unlandedWork(context);
  if (given === undefined && unlanded.length > 0) {
    const paths = unlanded.map(({ path }) => path);
    return filesTarget(home, `the work of wake ${context.wake?.id}`, paths, unlanded);
  }
  if (given === undefined || given === 'last') {
    for (const record of wakesBackwards(home)) {
      const hasWork = record.end && record.end.landed + changedWorkspaces(record.end.workspaces).length > 0;
      if (hasWork && kindNamed(home, record.start.kind).isFolded) return wakeTarget(home, record);
    }
    throw new Refusal('No wake has changed anything yet.', 'Name a file or a folder.');
  }
  const [path, files] = await pathsUnder(context, given || '.', unlanded);
  if (files.length > 0)
    return filesTarget(
      home,
      path === '.' ? 'the whole home' : oneLine(home.secrets().redact(path), 200),
      files,
      unlanded,
    );
  if (v.is(wakeId, given) || /^[\da-f]{4}$/.test(given)) return wakeTarget(home, findWake(home, given));
  throw new Refusal(
    `\`${oneLine(given)}\` is neither a wake nor a path in the home.`,
    'A path starts from the top of the home.',
  );
}
