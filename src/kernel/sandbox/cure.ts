// What an owner can do about a sandbox that is missing or forbidden, on the system that they have.
import { existsSync } from 'node:fs';
import { readBytes } from '../../base/files/files.ts';

/** The facts about this system that decide how bubblewrap is installed and allowed. */
export interface Host {
  /** The text of /etc/os-release. */
  release: string;
  container: 'docker' | 'podman' | undefined;
  /** AppArmor lets only programs with a profile make user namespaces, as on Ubuntu from 24.04. */
  needsProfile: boolean;
}

export function thisSystem(): Host {
  const read = (path: string) => readBytes(path)?.toString().trim() ?? '';
  const isDocker = existsSync('/.dockerenv') || existsSync('/run/secrets/kubernetes.io');
  return {
    release: read('/etc/os-release'),
    container: existsSync('/run/.containerenv') ? 'podman' : isDocker ? 'docker' : undefined,
    needsProfile: read('/proc/sys/kernel/apparmor_restrict_unprivileged_userns') === '1',
  };
}

const INSTALLERS: [family: RegExp, command: string][] = [
  [/debian|ubuntu/, 'apt install'],
  [/fedora|rhel/, 'dnf install'],
  [/arch/, 'pacman -S'],
  [/suse/, 'zypper install'],
  [/alpine/, 'apk add'],
];

const CONTAINER_OPTIONS = {
  docker: '--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined',
  podman: '--security-opt unmask=ALL',
};

const LOAD_PROFILE = [
  'sudo apt install apparmor-profiles',
  'sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/',
  'sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict',
].join(' && ');

function installStep({ release, container }: Host): string {
  const family = release.match(/^ID(_LIKE)?=.*/gm)?.join() ?? '';
  const [, installer] = INSTALLERS.find(([pattern]) => pattern.test(family)) ?? [];
  if (!installer) return "Install your system's bubblewrap package.";
  return `Install it: \`${container ? '' : 'sudo '}${installer} bubblewrap\`.`;
}

export function cureFor(system: Host, isInstalled: boolean): string {
  const { container, needsProfile } = system;
  const steps = isInstalled ? [] : [installStep(system)];
  if (container) steps.push(`This is a container, so start it with \`${CONTAINER_OPTIONS[container]}\`.`);
  else if (needsProfile) steps.push(`AppArmor has to allow it here: \`${LOAD_PROFILE}\`.`);
  else if (isInstalled)
    steps.push(
      'It needs user namespaces: `sudo sysctl -w user.max_user_namespaces=15000`, and on Debian also `kernel.unprivileged_userns_clone=1`.',
    );
  return steps.join(' ');
}
