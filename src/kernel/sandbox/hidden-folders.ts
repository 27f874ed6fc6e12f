// A sandbox shows the operating system and its software. This finds everything else on the machine.
import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { listFolder, lookAt, readBytes } from '../../base/files/files.ts';
import type { Runtime } from '../home/home.ts';
import { userHome } from '../home/state-folder.ts';
import { realPaths } from './places.ts';

const words = (text: string) => text.trim().split(/\s+/);

/** In each of these folders, only the named folders are the system's. */
const SYSTEM_PARTS: Record<string, string[]> = {
  '/': words(`
    bin dev etc gnu lib lib32 lib64 libx32 nix opt proc sbin snap sys usr var
    Applications Library System private`),
  '/var': words('cache db empty lib opt select'),
  '/private': words('etc var'),
  // macOS keeps its name service's socket in `run`.
  '/private/var': words('db empty run select'),
};

/** File systems that hold people's files wherever they are mounted. */
const DRIVE =
  /^(nfs4?|cifs|smb3|9p|drvfs|vboxsf|virtiofs|ceph|vfat|exfat|ntfs3?|fuseblk|fuse\.(sshfs|rclone|s3fs|gcsfuse))$/;

function mountedDrives(): string[] {
  const table = readBytes('/proc/self/mounts')?.toString() ?? '';
  return table.split('\n').flatMap((line) => {
    const [, escaped = '', type = ''] = line.split(' ');
    const path = escaped.replace(/\\([0-7]{3})/g, (_all, code) => String.fromCharCode(Number.parseInt(code, 8)));
    // A system can be served from such a drive too, as in a virtual machine.
    return DRIVE.test(type) && /^\/(opt|var)\/./.test(path) ? path : [];
  });
}

/** HOME, and the folder that the system has on record, which ssh uses whatever HOME says. */
export function userFolders(runtime: Runtime): string[] {
  try {
    return realPaths([userHome(runtime), userInfo().homedir]);
  } catch {
    // In a container, a user may have no record.
    return realPaths([userHome(runtime)]);
  }
}

/** The folders of the accounts that can log in. A server may keep them in /var/lib or /opt. */
function accountFolders(): string[] {
  const accounts = readBytes('/etc/passwd')?.toString() ?? '';
  const folders = [...accounts.matchAll(/^(?:[^:\n]*:){5}(\/[^:\n]*):\S*sh$/gm)].map(([, folder = '']) => folder);
  return realPaths(folders).filter((path) => !/^\/(dev|proc|sys|var\/empty|usr\/(local|share|lib))$/.test(path));
}

/** Real paths, of which one may lie in another. */
export function hiddenFolders(runtime: Runtime): string[] {
  const others = Object.entries(SYSTEM_PARTS).flatMap(([folder, parts]) => {
    const names = lookAt(folder)?.isDirectory() ? listFolder(folder) : [];
    return names.filter((name) => !parts.includes(name)).map((name) => join(folder, name));
  });
  // A service's account may have /, /bin or /usr/sbin on record as its folder.
  const isSystems = (path: string) =>
    path === '/' ||
    /^\/(usr\/)?s?bin$/.test(path) ||
    SYSTEM_PARTS[dirname(path)]?.includes(path.slice(dirname(path).length).replace('/', ''));
  const personal = [...userFolders(runtime), ...accountFolders()].filter((path) => !isSystems(path));
  return [...others.filter((path) => lookAt(path)?.isDirectory()), ...personal, ...mountedDrives()];
}
