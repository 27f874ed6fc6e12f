// A credential in a command reaches no record, and a placeholder is not taken for one.
import { describe, expect, test } from 'vitest';
import { shellQuote } from '../../../src/base/text/text.ts';
import { Secrets } from '../../../src/kernel/secrets/secrets.ts';
import { bash, say, tool } from '../../support/model-server.ts';
import { agent, DUMMY_KEY, modelServer } from '../../support/world.ts';

const scanner = new Secrets(new Map(), []);
const VALUE = 'hunter2';

describe('a recorded command', () => {
  /** Each has § where the credential stands. */
  const COMMANDS = [
    'DB_PASSWORD=§ npm test',
    'DBPASS=§ SMTPPWD=§ npm test',
    'export PGPASSWORD="§"; psql',
    "env apiKey='§' SECRET_KEY_BASE=§ node .",
    'docker run --env=MYSQL_PWD=§ -e STRIPE_KEY=§ app',
    'sh -c "GITHUB_TOKEN_CI=§" && git push "origin"',
    'deploy --token § --client-secret=§ --api-key "§" --prod',
    'psql "host=db password=§ user=me"',
    'mvn -Ddb.password=§ test',
    "curl -H 'Authorization: Bearer §' -H \"X-Api-Key: §\" --header 'Cookie: §' https://example.com",
    'curl -H Authorization:§ -su me:§ example.com',
    'curl "https://example.com/v1?access_token=§&page=2"',
    'curl -d \'{"user": "me", "password": "§"}\' -d client_secret=§ example.com',
    'http example.com X-Auth-Token:§',
    'redis-cli -u redis://:§@localhost ping',
    'redis-cli -h db -a § ping',
    'mysql -u root -p§ shop',
    'sshpass -p § ssh -p 22 host',
    'docker login -u me -p § registry.example.com',
    'echo § | docker login --password-stdin',
    'gh secret set NAME --body §',
    'npm config set //example.com/:_authToken §',
    'aws configure set aws_secret_access_key §',
    'openssl rsa -passin pass:§ -in key.pem',
    'psql -c "ALTER USER app PASSWORD \'§\'"',
    'cat > db.yml <<END\npassword: §\nport: 5432\nEND',
    'python -c "token = \'§\'"',
    '{"query":"open bugs","api_key":"§"}',
  ];

  test.each(COMMANDS)('loses only the credential: %s', (command) => {
    expect(scanner.redactCommand(command.replaceAll('§', VALUE))).toBe(command.replaceAll('§', '[redacted]'));
  });

  test('loses it in a raw log', () => {
    const lines = COMMANDS.map((command) => JSON.stringify({ command: command.replaceAll('§', VALUE) }));
    expect(scanner.redactLog(lines.join('\n'))).not.toContain(VALUE);
  });

  test.each([
    ['as JSON', (command) => JSON.stringify({ command })],
    ['for another shell', (command) => `/bin/bash -c ${shellQuote(command)}`],
  ])('loses it when it is quoted %s', (_how, quote) => {
    const leaking = COMMANDS.map((command) => scanner.redactCommand(quote(command.replaceAll('§', VALUE))));
    expect(leaking.filter((each) => each.includes(VALUE))).toEqual([]);
  });

  test.each([
    ["PASSWORD='two words' ls", "PASSWORD='[redacted]' ls"],
    ['PASSWORD="a \\" b" ls', 'PASSWORD="[redacted]" ls'],
    ['PASSWORD=two\\ words ls', 'PASSWORD=[redacted] ls'],
    ['curl -b "sid=81Zq; a=b" example.com', 'curl -b "[redacted]" example.com'],
    ["PASSWORD='$ecret' ls", "PASSWORD='[redacted]' ls"],
    ['PASSWORD=secret ls', 'PASSWORD=[redacted] ls'],
    ['DB_PASSWORD=123 ls', 'DB_PASSWORD=[redacted] ls'],
    ['git clone https://a81Zq1mmv0b7c6d5e4f3@host/x', 'git clone https://[redacted]@host/x'],
    ['curl https://a81Zq1mmv0b7c6d5e4f3:x@host/x', 'curl https://[redacted]:[redacted]@host/x'],
    ['git clone ssh://me:p@ss@host/x', 'git clone ssh://me:[redacted]@host/x'],
  ])('loses all of it: %s', (command, recorded) => {
    expect(scanner.redactCommand(command)).toBe(recorded);
  });

  test.each([
    'GH_TOKEN=$TOKEN API_KEY="$KEY" PASSWORD=$(cat pw) gh pr list',
    'curl -H "Authorization: Bearer $TOKEN" -H "Accept: text/html" http://localhost:8080/a@b',
    'TOKEN_FILE=token.txt MAX_TOKENS=4000 USE_AUTH=1 NODE_ENV=test npm test -- --passWithNoTests src',
    'sort --key=2 data.csv; mkdir -p out; ssh -p 22 host; docker run -p 80:80 -u 1:1 app; mysql -p shop',
    'git log --author=ada --grep token; git commit -m "Mend the password reset"',
    'git commit -m "auth: mend the login"; PROXY_BYPASS=example.com OLDPWD=/srv ls',
    'PWD=/srv/app curl https://ada@example.com https://build-server-number-12:8080/a@b',
    'curl --key ./client.pem -b jar --cookie-jar jar example.com',
  ])('is kept whole if it has none: %s', (command) => {
    expect(scanner.redactCommand(command)).toBe(command);
  });

  test('is redacted where words quote it, and other words are left alone', () => {
    expect(
      scanner.redactWords(`I ran \`DB_PASSWORD=${VALUE} npm test\` with --token ${VALUE} and password=${VALUE} too.`),
    ).toBe('I ran `DB_PASSWORD=[redacted] npm test` with --token [redacted] and password=[redacted] too.');
    const words =
      'The token: expired. Use --password to set it, or API_KEY=your-key-here. Then token=lexer.next() or token=tokens[0]. PASS=12 TOKEN_BUDGET=4000 PROJECT_KEY=SHOP --secret DEPLOY_TOKEN';
    expect(scanner.redactWords(words)).toBe(words);
  });

  test('leaves no credential in git or on the screen, by any record of a wake that fails', async () => {
    const command = `DB_PASSWORD=${VALUE} ls --token ${VALUE}`;
    const model = await modelServer([
      [
        bash(command),
        tool('letter', { text: `I ran ${command}` }),
        tool('tell', { text: `Run ${command}` }),
        tool('spend', { usd: '0.1', what: command }),
        tool('watch_add', { rule: 'Look again', command }),
        tool('action_run', { name: 'show', args: [`--password=${VALUE}`] }),
        tool('action_run', { name: 'show', args: [] }),
        { status: 400, error: { type: 'invalid_request_error', message: `It could not run ${command}` } },
      ],
      [say(`It was ${command}`)],
    ]);
    const world = await agent();
    const program = world.place('show', `#!/bin/sh\necho '+ ${command}'\n`, 0o755);
    world.set({
      engine: { kind: 'api', url: `${model.url}/v1`, model: 'local' },
      'prices.local': 'free',
      'actions.show': { command: [program], args: '.*' },
    });
    const printed = (await world.run(['wake'])).text + (await world.run(['wake'])).text;
    const recorded = 'DB_PASSWORD=[redacted] ls --token [redacted]';
    const [second, first] = await world.json('log');
    const { transcript, letters } = await world.json('show', first.id);
    expect(transcript).toContain(`Shell: ${recorded}`);
    expect(transcript.match(/refused: .*(secret|credential)/g)).toHaveLength(2);
    expect(letters.map(({ text }) => text).join()).toMatch(/I ran DB_PASSWORD=\[redacted\][\s\S]*Shell: DB_PASSWORD/);
    expect((await world.json('show', second.id)).transcript).toBe(`> It was ${recorded}`);
    expect(world.everyObject()).not.toContain(VALUE);
    expect(printed).not.toContain(VALUE);
    expect(world.sh(`cat ${world.state('logs')}/*`)).not.toContain(VALUE);
  });

  test('that is kept to be run later is refused, unless the owner vouches for the value', async () => {
    const world = await agent();
    const command = `PGPASSWORD=${VALUE} ls`;
    const adding = [
      ['directive', 'add', 'Test it', '--check', command],
      ['routine', 'add', 'tests', '--schedule', 'none', '--command', command],
      ['action', 'add', 'tests', '--', 'sh', '-c', command],
      ['config', 'set', 'night.tests', JSON.stringify([command])],
    ];
    for (const args of adding) expect(await world.refused(...args)).toContain('a credential in a command');
    expect(world.everyObject()).not.toContain(VALUE);
    world.set({ 'gate.harmless': [VALUE] });
    for (const args of adding) await world.ok(...args);
  });
});

describe('a placeholder', () => {
  const filler = (prefix, length, letter = 'x') => prefix + letter.repeat(length);
  const PLACEHOLDERS = [
    'mongodb://shop:<password>@db.example.org/shop',
    'postgres://shop:[YOUR-PASSWORD]@db.example.org:5432/shop',
    'mysql://shop:REDACTED@localhost/shop',
    'postgres://shop:[redacted]@localhost/shop',
    'postgres://shop:DB_PASSWORD@localhost/shop',
    'postgres://shop:yourStrongPassword@localhost/shop',
    'https://USERNAME:ACCESS_TOKEN@git.example.org/shop.git',
    'xoxp-your-user-token',
    'sk-proj-your-openai-api-key-goes-here',
    'sk-ant-api03-YOUR-KEY-GOES-RIGHT-HERE',
    filler('ghp_', 36),
    filler('github_pat_', 82, 'X'),
    filler('sk-ant-api03-', 95),
    filler('AKIA', 16, 'X'),
    filler('123456789:', 35, 'X'),
    filler('https://hooks.slack.com/services/T00000000/B00000000/', 24, 'X'),
    '-----BEGIN PRIVATE KEY-----\nYOUR_PRIVATE_KEY_GOES_HERE\n-----END PRIVATE KEY-----',
  ];

  test('can be saved in a note, sent, and landed in a file', async () => {
    const text = PLACEHOLDERS.join('\n');
    expect(PLACEHOLDERS.filter((each) => scanner.describe(each))).toEqual([]);
    const world = await agent();
    await world.ok('remember', 'forms', text, '--description', 'How addresses are written');
    expect(await world.json('send', text)).toMatchObject({ text });
    const file = world.place('forms.md', text);
    expect(await world.wake(`cp ${file} forms.md`)).toMatchObject({ landed: ['forms.md'], held: [] });
  });

  test.each([
    'postgres://shop:correct-horse-password@db.example.org/shop',
    'postgres://shop:your8Zq1mmv0@db.example.org/shop',
    'postgres://shop:[Zq81mmv0]@db.example.org/shop',
    'https://a81Zq1mmv0b7c6d5e4f3:TOKEN@git.example.org/shop.git',
    `postgres://shop:<password>@db.example.org/shop?x=${DUMMY_KEY}`,
    `${DUMMY_KEY.slice(0, 28)}${'x'.repeat(12)}`,
  ])('does not excuse what only resembles one: %s', (text) => {
    expect(scanner.describe(text)).toBeDefined();
  });

  test('is still a secret if it is the value of one', () => {
    expect(new Secrets(new Map([['your-token-here', 'TOKEN']]), []).describe('your-token-here')).toBeDefined();
  });
});
