// The installed selfsame package: where it is, how to start it, and the files that it ships.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

function findPackageRoot(from: string): string {
  return existsSync(join(from, 'package.json')) || dirname(from) === from ? from : findPackageRoot(dirname(from));
}

export const packageRoot = findPackageRoot(import.meta.dirname);

/** The program and first argument that start this same selfsame, whatever is on PATH. */
export const selfCommand = [process.execPath, join(packageRoot, 'bin', 'selfsame.cjs')] as const;

export function packageText(path: string): string {
  return readFileSync(join(packageRoot, path), 'utf8');
}

export function packageVersion(): string {
  return (JSON.parse(packageText('package.json')) as { version: string }).version;
}
