import { readFileSync, statfsSync } from 'node:fs';

/** Without its install script, the `node` package silently leaves the tests on the machine's own Node. */
function requireModernNode() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major < 22 || (major === 22 && minor < 18)) {
    throw new Error(`The tests need Node 22.18 or later, not ${process.version}. Run \`npm ci\` with scripts allowed.`);
  }
}

/** A fifth of the tests' time would go to the disk's journal, which a killed process does not need. */
function useMemoryForScratch() {
  if (process.platform !== 'linux' || process.env.TMPDIR) return;
  const options = /^tmpfs \/dev\/shm tmpfs (\S+)/m.exec(readFileSync('/proc/mounts', 'utf8'))?.[1];
  if (!options || options.includes('noexec')) return;
  const { bavail, bsize } = statfsSync('/dev/shm');
  if (bavail * bsize > 2 ** 31) process.env.TMPDIR = '/dev/shm';
}

export default function setUp({ name }) {
  requireModernNode();
  if (name === 'main') useMemoryForScratch();
}
