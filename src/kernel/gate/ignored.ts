// What the home's `.gitignore` hides on a desk. Ignored files stay there between wakes, so the gate still has to look
// at them.
import { readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { lookAt } from '../../base/files/files.ts';
import { foldersAbove } from '../../base/git/blob.ts';
import type { Home } from '../home/home.ts';

/** Default patterns that are also plain words, which a wake may well choose for a folder of its own work. */
export const OUTPUT_NAMES = ['build', 'dist', 'target', 'coverage'];

/** A folder with such a name is a tool's output only if one of these is beside it. */
const BUILD_FILES = [
  ...['package.json', 'deno.json', 'Cargo.toml', 'go.mod', 'pyproject.toml', 'setup.py', 'Gemfile', 'composer.json'],
  ...['pom.xml', 'build.gradle', 'build.gradle.kts', 'build.sbt', 'pubspec.yaml', 'Package.swift'],
  ...['Makefile', 'CMakeLists.txt', 'meson.build'],
];

const PACKAGE_FOLDER = /(^|\/)(node_modules|site-packages)(\/|$)/;

/** Only the home's own top `.gitignore` hides anything from the gate. */
export function ignorePatterns(home: Home): string[] {
  const lines = home.text('.gitignore')?.split('\n') ?? [];
  return lines.map((line) => line.replace(/(?<![\\ ]) +$/, '')).filter((line) => /^[^#\0][^\0]*$/.test(line));
}

export function withoutOutputPatterns(patterns: string[]): string[] {
  return patterns.filter((pattern) => !OUTPUT_NAMES.some((name) => pattern === `${name}/`));
}

export function hasOutputName(path: string): boolean {
  return path.split('/').some((name) => OUTPUT_NAMES.includes(name));
}

/** Returns a function that names the folder of a tool's output in which a file lies. A document at its top is no output. */
export function outputFinder(root: string): (path: string) => string | undefined {
  const found = new Map<string, boolean>();
  const isOutput = (folder: string) => {
    if (!OUTPUT_NAMES.includes(basename(folder))) return false;
    const isBuilt = found.get(folder) ?? BUILD_FILES.some((name) => lookAt(join(root, dirname(folder), name)));
    found.set(folder, isBuilt);
    return isBuilt;
  };
  return (path) => {
    const folder = foldersAbove(path).find(isOutput);
    return folder === dirname(path) && path.endsWith('.md') ? undefined : folder;
  };
}

export function isInPackage(path: string): boolean {
  return PACKAGE_FOLDER.test(path);
}

/** What `lookThrough` found in one ignored file or folder. */
export interface IgnoreState {
  /** Whether anything in it was written since the desk was laid. */
  isFresh: boolean;
  /** The files in it that a later wake would obey. */
  obeyed: string[];
}

/** Looks through an ignored file or folder, following no link. Undefined if some of it cannot be read. */
export function lookThrough(
  root: string,
  place: string,
  laidAt: number,
  isObeyed: (path: string) => boolean,
): IgnoreState | undefined {
  const findings: IgnoreState = { isFresh: false, obeyed: [] };
  const visit = (path: string, isFolder: boolean) => {
    // Packages have many thousands of files, and an installer always changes their folders too.
    if (!findings.isFresh && (isFolder || !isInPackage(path)))
      findings.isFresh = (lookAt(`${root}/${path}`)?.ctimeMs ?? 0) >= laidAt;
    if (isFolder) {
      for (const entry of readdirSync(`${root}/${path}`, { withFileTypes: true }))
        visit(`${path}/${entry.name}`, entry.isDirectory());
    } else if (isObeyed(path)) findings.obeyed.push(path);
  };
  try {
    visit(place.replace(/\/$/, ''), place.endsWith('/'));
    return findings;
  } catch {
    return undefined;
  }
}
