// The options of `init` that concern the engine. Their help and their checks follow from the engines' declarations.
import { findProgram } from '../../base/files/files.ts';
import { declarationOf, kindsOf, vendorClis } from '../../engines/declared.ts';
import { ENGINES } from '../../engines/list.ts';
import { familyOfModel, isLeftOver } from '../../engines/models.ts';
import type { EngineDeclaration, FoundClis } from '../../engines/shared/declaration.ts';
import type { Runtime } from '../../kernel/home/home.ts';
import { server } from '../../kernel/settings/types.ts';
import { engineSettingsOf } from './init-answers.ts';

const WITH_BILLING = ENGINES.filter(({ offer }) => offer.billing);
const WITH_TOKEN = ENGINES.filter(({ offer }) => offer.billing?.token);
const WITH_TOOLS = ENGINES.filter(({ offer }) => offer.installedTools);
const WITH_URL = ENGINES.filter(({ offer }) => offer.withoutUrl);

const kinds = (engines: EngineDeclaration[]) => kindsOf(engines).join(' and ');
const labels = (engines: EngineDeclaration[]) => engines.map(({ offer }) => offer.label).join(' and ');

const TOKENS = ENGINES.flatMap(({ offer }) => offer.billing?.token ?? [])
  .map(({ name, command }) => `${name}, from \`${command}\``)
  .join(', or ');

export const ENGINE_PARAMETERS = {
  engine: { help: 'What runs the model.', choices: kindsOf(ENGINES), optional: true },
  model: { help: "The model, if not the engine's usual one.", optional: true },
  url: {
    help: `For the ${kinds(WITH_URL)} engine: an OpenAI-compatible server, such as http://localhost:11434/v1.`,
    optional: true,
  },
  billing: {
    help: `For ${kinds(WITH_BILLING)}. subscription, the default, uses the CLI's login. api stores this shell's key, if it has one. token does so with ${TOKENS}.`,
    choices: ['subscription', 'api', 'token'],
    optional: true,
  },
  tool: { help: `One of ${labels(WITH_TOOLS)}'s MCP servers or skills for it to use. May be repeated.`, type: 'list' },
} as const;

interface EngineOptions {
  engine?: string;
  model: string | undefined;
  url?: string;
  billing?: string;
  tool: string[];
}

export function findClis({ env }: Runtime): FoundClis {
  const paths = vendorClis(ENGINES).map(({ program }) => [program, findProgram(program, env.PATH)]);
  return Object.fromEntries(paths.filter(([, path]) => path));
}

/**
 * The engine that the options name or imply. A home that is only a memory is asked nothing, and takes a CLI that is
 * installed.
 */
export function engineFrom({ engine, url }: EngineOptions, found: FoundClis, isMemory: boolean): EngineDeclaration {
  if (engine) return declarationOf(ENGINES, engine);
  const implied = url ? WITH_URL[0] : ENGINES.find(({ cli }) => isMemory && cli && found[cli.program]);
  return implied ?? ENGINES[0];
}

/** Why the options do not suit the engine. `willAsk` says that questions follow, which may settle what is missing. */
export function misuseOf(engine: EngineDeclaration, options: EngineOptions, willAsk: boolean): string | undefined {
  const { kind, offer } = engine;
  const { model, url, billing } = options;
  const notThis = `not for the ${kind} engine.`;
  if (billing && !offer.billing) return `--billing is for ${labels(WITH_BILLING)}, ${notThis}`;
  if (billing === 'token' && !offer.billing?.token)
    return `--billing token is for ${labels(WITH_TOKEN)}, not for ${offer.label}.`;
  if (options.tool.length > 0 && !offer.installedTools) return `--tool is for ${labels(WITH_TOOLS)}, ${notThis}`;
  if (url !== undefined && !offer.withoutUrl) return `--url is for the ${kinds(WITH_URL)} engine, ${notThis}`;
  if (url !== undefined && !server.read(url)) return `--url must be ${server.expected}.`;
  if (!model) return url && !willAsk ? "With --url, name one of the server's models with --model." : undefined;
  const isAnothers = !engine.anyProgram && isLeftOver(ENGINES, engineSettingsOf({ engine, model, url }), Boolean(url));
  if (isAnothers && (options.engine || !willAsk))
    return `The ${kind} engine does not run ${model}. Choose its engine with --engine.`;
  if (!offer.withoutUrl || url || willAsk || familyOfModel(ENGINES, model)) return undefined;
  const makers = offer.withoutUrl.map(({ maker }) => `${maker}'s`).join(' or ');
  return `${model} is not known as ${makers}. Give its server with --url.`;
}
