import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { MB } from '../text/quantity.ts';

export type Environment = Record<string, string | undefined>;

/**
 * Runs git with the owner's settings and credentials. Never call this in a clone that a wake could write to, whose
 * config could name a program to run.
 */
export async function ownersGit(env: Environment, args: string[], signal?: AbortSignal): Promise<string> {
  const clean = Object.entries(env).filter(([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY)$/.test(name));
  const options = { env: Object.fromEntries(clean), signal, maxBuffer: 16 * MB };
  return (await promisify(execFile)('git', args, options)).stdout.trim();
}
