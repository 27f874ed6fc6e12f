// Two network namespaces of a test's own: the owner's machine, and one that holds every other address. Neither has a way out.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { findProgram } from '../../src/base/files/files.ts';
import { becomeOrdinaryUser } from './ordinary-user.ts';

const program = (name) => findProgram(name, `${process.env.PATH}:/usr/sbin:/sbin`);

/** The range for documentation stands for the public internet. */
export const ADDRESSES = {
  '203.0.113.10': 'site.test forge.test pypi.org registry.npmjs.org',
  '10.9.0.10': 'nas.test git.corp.test npm.corp.test proxy.corp.test',
  '169.254.7.7': 'printer.test',
  '127.0.0.1': 'localhost inward.test',
};
const MACHINE = '203.0.113.2';

/** Resolves when the program has printed something. */
async function started([command, ...args]) {
  const child = spawn(command, args, { stdio: ['pipe', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill());
  await Promise.race([
    once(child.stdout, 'data'),
    once(child, 'exit').then(() => Promise.reject(new Error(`${command} left`))),
  ]);
  return child;
}

async function namespace() {
  const { pid } = await started([program('unshare'), '-n', 'sh', '-c', 'echo; read _']);
  const enter = [program('nsenter'), '-t', String(pid), '-n'];
  const ip = (...lines) =>
    execFileSync(enter[0], [...enter.slice(1), program('ip'), '-batch', '-'], { input: lines.join('\n') });
  return { pid, enter, ip };
}

/** The words that run a command with other files for those in /etc. */
function withFiles(world, folder, files) {
  const mounts = Object.entries(files).map(
    ([name, text]) => `${program('mount')} --bind ${world.place(`${folder}/${name}`, text)} /etc/${name}`,
  );
  return [program('unshare'), '-m', '/bin/sh', '-ec', `${mounts.join('; ')}; exec "$@"`, 'sh'];
}

const accounts = (home) => [65_534, 1000].map((id) => `git:x:${id}:${id}::${home}:/bin/sh\n`).join('');

/** From here on the world's commands run on that machine, as an ordinary user. Repositories are served from the world's folder. */
export async function joinSmallInternet(world) {
  const [machine, others] = [await namespace(), await namespace()];
  const outside = Object.keys(ADDRESSES).filter((address) => address !== '127.0.0.1');
  machine.ip(
    `link add near type veth peer name far netns ${others.pid}`,
    'link set lo up',
    'link set near up',
    `addr add ${MACHINE}/24 dev near`,
    'route add default dev near',
  );
  others.ip(
    'link set lo up',
    'link set far up',
    ...outside.map((address) => `addr add ${address}/32 dev far`),
    'route add default dev far',
  );

  const names = Object.values(ADDRESSES).flatMap((each) => each.split(' '));
  world.sh(`
    mkdir -p server/.ssh user/.ssh; cd server
    ${program('openssl')} req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ../user/ca.pem \
      -subj /CN=site.test -addext subjectAltName=${names.map((name) => `DNS:${name}`).join(',')}
    ${program('dropbearkey')} -t ed25519 -f host_key
    echo "* $(${program('dropbearkey')} -y -f host_key | grep ^ssh-)" > ../user/.ssh/known_hosts
    ${program('ssh-keygen')} -q -t ed25519 -N '' -f ../user/.ssh/id_ed25519
    cp ../user/.ssh/id_ed25519.pub .ssh/authorized_keys`);
  const ca = join(world.env.HOME, 'ca.pem');
  Object.assign(world.env, { SSL_CERT_FILE: ca, NODE_EXTRA_CA_CERTS: ca, REQUESTS_CA_BUNDLE: ca, GIT_SSL_CAINFO: ca });

  const hosts = Object.entries(ADDRESSES)
    .map((line) => `${line.join(' ')}\n`)
    .join('');
  const ownFiles = withFiles(world, 'etc', { hosts, passwd: accounts(world.env.HOME) });
  const serversFiles = withFiles(world, 'server', { hosts, passwd: accounts(join(world.root, 'server')) });
  const log = world.place('server/requests', '');
  becomeOrdinaryUser(world);
  const asUser = world.wrapper;
  const serve = [process.execPath, join(import.meta.dirname, 'small-internet-servers.cjs'), world.root];
  await started([...others.enter, ...serversFiles, ...serve]);
  await started([...machine.enter, ...serve]);
  await started([
    ...others.enter,
    ...serversFiles,
    ...asUser,
    '/bin/sh',
    '-c',
    `exec ${program('dropbear')} -FE -p 2222 -r ${world.root}/server/host_key 2>&1`,
  ]);
  world.wrapper = [...machine.enter, ...ownFiles, ...asUser];
  return {
    machine: MACHINE,
    requests: () => (existsSync(log) ? readFileSync(log, 'utf8').split('\n').filter(Boolean) : []),
  };
}
