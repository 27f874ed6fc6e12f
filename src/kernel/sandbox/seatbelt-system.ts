// The part of a Seatbelt profile that is the same for every policy: what programs need of macOS itself.

export const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&')}"`;

export const filters = (kind: string, values: string[]) => values.map((value) => `(${kind} ${quoted(value)})`);

/** One rule of a profile, or none if there is no filter: a rule without a filter would hold for everything. */
export function rule(effect: 'allow' | 'deny', operations: string, matching: string[]): string[] {
  return matching.length > 0 ? [`(${effect} ${operations} ${matching.join(' ')})`] : [];
}

const words = (text: string) => text.trim().split(/\s+/);

export function services(names: string): string[] {
  const full = words(names).map((name) => `com.apple.${name}`);
  return rule('allow', 'mach-lookup', filters('global-name', full));
}

const PROCESSES = [
  '(allow process-exec process-fork)',
  // `deny default` does not cover `process-info`, which would give away the environment of the owner's processes.
  '(deny process-info*)',
  ...['process-info*', 'signal'].flatMap((operation) =>
    rule('allow', operation, ['(target self)', '(target same-sandbox)']),
  ),
  '(allow ipc-posix-sem)',
  // Python's shared memory, OpenMP, and the system's own caches.
  ...rule('allow', 'ipc-posix-shm*', filters('ipc-posix-name-prefix', ['/psm_', '/__KMP_REGISTERED_LIB_'])),
  ...rule('allow', 'ipc-posix-shm-read*', filters('ipc-posix-name-prefix', ['apple.cfprefs.', 'apple.shm.'])),
];

/** Kernel values are allowed by name, since all of `kern` would take in other processes' arguments. */
const KERNEL_FACTS = [
  ...rule('allow', 'sysctl-read', [
    ...filters(
      'sysctl-name-prefix',
      words('hw. machdep. sysctl. net.routetable. kern.os kern.max kern.tcsm_ kern.proc.pid. kern.proc.pgrp.'),
    ),
    ...filters(
      'sysctl-name',
      words(`
        kern.argmax kern.bootargs kern.boottime kern.hostname kern.iossupportversion kern.ngroups kern.secure_kernel
        kern.sysv.semmns kern.usrstack64 kern.version kern.willshutdown security.mac.lockdown_mode_state vm.loadavg`),
    ),
  ]),
  // V8 and Java ask about the processor in a way that counts as a write.
  ...rule('allow', 'sysctl-write', filters('sysctl-name', ['kern.tcsm_enable', 'kern.grade_cputype'])),
  '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))',
  '(allow system-socket (socket-domain AF_UNIX) (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))',
];

/** None of these starts a program or reaches another application, as Launch Services, Apple Events and the clipboard do. */
const SERVICES = [
  ...services(`
    system.opendirectoryd.libinfo system.opendirectoryd.membership system.notification_center system.logger logd
    PowerManagement.control SystemConfiguration.configd cfprefsd.daemon cfprefsd.agent`),
  '(allow mach-lookup (local-name "com.apple.cfprefsd.agent"))',
];

/** An engine may refuse to start unless it can look for its managed settings. Other applications' settings stay closed. */
export function preferenceRules(domains: string[]): string[] {
  const readable = filters('preference-domain', ['kCFPreferencesAnyApplication', ...domains]);
  return rule('allow', 'user-preference-read', readable);
}

export const SYSTEM_RULES = [...PROCESSES, ...KERNEL_FACTS, ...SERVICES];

const TERMINALS = '(regex #"^/dev/ttys[0-9]+$")';

/** A program opens the terminals that it made, and none of the owner's. A talk's is open already, and needs only ioctl. */
export const DEVICE_RULES = [
  '(allow pseudo-tty)',
  '(deny file-read-data (subpath "/dev"))',
  '(allow file-read-data (literal "/dev"))',
  ...rule('allow', 'file-read-data file-write-data file-ioctl', [
    ...filters(
      'literal',
      words('null zero random urandom tty ptmx stdin stdout stderr dtracehelper').map((name) => `/dev/${name}`),
    ),
    '(subpath "/dev/fd")',
    `(require-all ${TERMINALS} (extension "com.apple.sandbox.pty"))`,
  ]),
  `(allow file-ioctl ${TERMINALS})`,
];
