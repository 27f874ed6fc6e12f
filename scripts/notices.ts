// A build plugin that writes the licences of the packages whose code is in the dashboard's page, as those licences require.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';

function noticeOf(folder: string): string {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
  if (files.length === 0) throw new Error(`${name} is bundled, and has no licence file to ship with it.`);
  const texts = files.map((file) => readFileSync(join(folder, file), 'utf8').trim());
  return [`${'='.repeat(80)}\n${name} ${version} (${license})`, ...texts].join('\n\n');
}

export function notices(path: string) {
  const folders = new Set<string>();
  return {
    name: 'notices',
    writeBundle(_options: unknown, bundle: Record<string, { type: string; moduleIds?: string[] }>) {
      for (const id of Object.values(bundle).flatMap(({ moduleIds = [] }) => moduleIds)) {
        // From the project's folder down, since that may itself lie in a node_modules.
        const [folder] = /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(relative(process.cwd(), id)) ?? [];
        if (folder) folders.add(folder);
      }
      const head = "selfsame's dashboard page contains code from these packages.";
      writeFileSync(path, `${[head, ...[...folders].sort().map(noticeOf)].join('\n\n')}\n`);
    },
  };
}
