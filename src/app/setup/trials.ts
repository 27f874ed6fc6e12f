import { parseJson } from '../../base/files/files.ts';
import { MINUTE } from '../../base/text/quantity.ts';
import { errorCode } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import type { ConfiguredEngine } from '../../engines/registry.ts';
import { allEngines } from '../../engines/registry.ts';
import { type Connection, hostsOfServer, ownerTools } from '../../engines/shared/owner-tools.ts';
import { WORK } from '../../features/wakes/kinds.ts';
import type { Finding } from '../../kernel/api/engine.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { SandboxStatus } from '../../kernel/records/sandbox-status.ts';
import { ownRequest } from '../../kernel/sandbox/own-request.ts';
import { type CommandSandbox, describeResult, script, withSandbox } from '../../kernel/sandbox/sandboxed-command.ts';
import { handOverVariables, namedVariables, variablesPassedTo } from '../../kernel/secrets/variables.ts';
import { wakeSandboxSpec } from '../../kernel/wake/sandbox-specs.ts';
import { advise, type Check, failure } from './checks.ts';
import { reachAdvice } from './reach-advice.ts';
import { tryGit, tryPackageManagers, tryToolchains } from './tool-trials.ts';

async function tryEngine(
  engine: ConfiguredEngine,
  { launcher }: CommandSandbox,
  isOneOfMany: boolean,
): Promise<Check[]> {
  const { home } = engine;
  if (!engine.trial || engine.obstacle()) return [];
  const variables = handOverVariables(home, engine.passed);
  const findings: Finding[] = await engine.trial({
    ...launcher.surroundings,
    variables,
    run: (program) => launcher.runProgram(program, variables, { stop: AbortSignal.timeout(MINUTE) }),
  });
  const whose = isOneOfMany ? `${engine.name}: ` : '';
  const secrets = home.secrets();
  return findings.map((finding) => {
    if ('found' in finding) return advise(finding.name, !finding.isWarning, whose + oneLine(finding.found, 300));
    const fault = whose + oneLine(secrets.redact(finding.fault), 400);
    return failure(finding.name, finding.isReach ? `${fault}. ${reachAdvice(launcher, fault)}` : fault);
  });
}

const GREETING = JSON.stringify({
  jsonrpc: '2.0',
  id: 1,
  method: 'initialize',
  params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'selfsame', version: '0' } },
});

/** Runs an MCP server with its input kept open, as a client would, and prints a line if the server exits. */
const SERVE = script('{ cat; sleep 120; } | { "$@"; echo "It left with exit $?."; }');

/** Only a warning, since the engine may have a way to it that this request has not. */
async function tryRemoteServer(
  home: Home,
  name: string,
  { url, type, headers }: Extract<Connection, { url: string }>,
): Promise<Check> {
  const kinds = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' };
  const greeting = type === 'http' ? { method: 'POST', body: GREETING } : {};
  try {
    const response = await ownRequest(home.runtime.env, url, {
      ...greeting,
      headers: { ...kinds, ...headers },
      signal: AbortSignal.timeout(MINUTE / 4),
    });
    response.destroy();
    const status = response.statusCode ?? 0;
    const ok = status < 300;
    const hint =
      status === 401 || status === 403 ? ' It needs a key in its `headers`; a browser login does not carry over.' : '';
    return advise('tools', ok, `the MCP server ${name} answers${ok ? '' : ` with status ${status}.${hint}`}`);
  } catch (error) {
    return advise(
      'tools',
      false,
      `the MCP server ${name} cannot be reached (${errorCode(error) ?? (error as Error).name})`,
    );
  }
}

async function tryServer({ run, launcher }: CommandSandbox, name: string, connection: Connection): Promise<Check> {
  if ('url' in connection) return tryRemoteServer(launcher.surroundings.home, name, connection);
  const over = new AbortController();
  let hasAnswered = false;
  const { output } = await run({
    command: [...SERVE, ...connection.command],
    env: connection.env,
    hosts: hostsOfServer(connection),
    mentions: Object.values(connection.env),
    input: `${GREETING}\n`,
    timeout: MINUTE,
    signal: over.signal,
    onLine(_stream, line) {
      hasAnswered ||= Boolean((parseJson(line) as { result?: unknown } | undefined)?.result);
      if (hasAnswered || line.startsWith('It left with exit')) over.abort();
    },
  });
  if (hasAnswered) return advise('tools', true, `the MCP server ${name} answers`);
  const said = describeResult({ how: `the MCP server ${name} did not answer`, output });
  return failure('tools', `${said} ${reachAdvice(launcher, output, connection.command)}`);
}

function checkVariables(home: Home): Check[] {
  return [...namedVariables(home)]
    .filter(([name]) => !home.storedSecrets().has(name))
    .map(([name, uses]) => {
      const subject = `${name}, named in ${uses.join(', ')},`;
      const remedy = `\`selfsame secret set ${name}\``;
      return home.variable(name)
        ? advise('secrets', false, `${subject} is only in this environment, which a service does not get: ${remedy}`)
        : failure('secrets', `${subject} has no value: ${remedy}`);
    });
}

/** Tries the engine and the tools where a wake would run them, and with what it would have. No model is called. */
export async function tryAsWake(home: Home, sandbox: SandboxStatus): Promise<Check[]> {
  const variables = handOverVariables(home, variablesPassedTo(home, WORK.name));
  const spec = wakeSandboxSpec(home);
  const engines = allEngines(home);
  const checks = checkVariables(home);
  // Each engine gets a sandbox of its own, so that none finds another's settings or login.
  for (const engine of engines)
    checks.push(...(await withSandbox(home, sandbox, spec, (each) => tryEngine(engine, each, engines.length > 1))));
  return withSandbox(home, sandbox, spec, async (plain) => {
    const trial: CommandSandbox = {
      ...plain,
      run: (call) => plain.run({ ...call, env: { ...variables, ...call.env } }),
    };
    checks.push(...(await tryGit(home, trial)), ...(await tryPackageManagers(home, trial)));
    checks.push(...(await tryToolchains(home, trial)));
    const { servers, skills, troubles } = ownerTools(home);
    for (const [name, connection] of servers) checks.push(await tryServer(trial, name, connection));
    if (skills.length > 0) checks.push(advise('tools', true, `skills: ${skills.join(', ')}`));
    return [...checks, ...troubles.map((trouble) => failure('tools', trouble))];
  });
}
