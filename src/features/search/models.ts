// Chooses between the local models and a remote embedding server, by the home's settings.
import { parseJson } from '../../base/files/files.ts';
import { MINUTE } from '../../base/text/quantity.ts';
import { errorCode } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import type { Home } from '../../kernel/home/home.ts';
import { ownRequest, textOf } from '../../kernel/sandbox/own-request.ts';
import { askModel, DEFAULT_EMBEDDER, findLibrary } from './local-models.ts';

/** The embedder and the optional reranker that a semantic search uses, whether they run locally or on a server. */
export interface Models {
  /** Identifies the embedder. Stored vectors that were made under another name are discarded. */
  name: string;
  embed(texts: string[]): Promise<number[][]>;
  /** How well each text answers the query, as a logit. */
  rerank: ((query: string, texts: string[]) => Promise<number[]>) | undefined;
}

const DEFAULT_REMOTE = 'nomic-embed-text';

/** `http://host:11434`, `…/v1` and `…/v1/embeddings` all mean the last. */
function endpointOf(address: string): URL {
  const url = new URL(address);
  const path = url.pathname.replace(/\/+$/, '') || '/v1';
  url.pathname = path.endsWith('/embeddings') ? path : `${path}/embeddings`;
  return url;
}

async function embedRemotely(home: Home, address: string, model: string, texts: string[]): Promise<number[][]> {
  const keyName = home.settings['search.key'];
  const key = keyName && home.variable(keyName);
  if (keyName && !key) throw new Error(`${keyName}, named in search.key, has no value`);
  const secrets = home.secrets();
  const response = await ownRequest(home.runtime.env, endpointOf(address), {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) },
    body: JSON.stringify({ model, input: texts.map((text) => secrets.redact(text)) }),
    signal: AbortSignal.timeout(MINUTE / 2),
  }).catch((error: Error) => {
    throw new Error(`the endpoint cannot be reached (${error.name === 'AbortError' ? 'no answer' : errorCode(error)})`);
  });
  const status = response.statusCode ?? 0;
  const answer = await textOf(response).catch(() => '');
  if (status >= 300) throw new Error(`the endpoint answered ${status}: ${oneLine(secrets.redact(answer), 200)}`);
  const { data } = (parseJson(answer) ?? {}) as {
    data?: { index?: number; embedding?: unknown }[];
  };
  const vectors = Array.isArray(data)
    ? data.toSorted((one, other) => (one?.index ?? 0) - (other?.index ?? 0)).map((each) => each?.embedding)
    : [];
  const isVector = (value: unknown): value is number[] =>
    Array.isArray(value) && value.length > 0 && value.every(Number.isFinite);
  if (vectors.length === texts.length && vectors.every(isVector)) return vectors;
  throw new Error('the endpoint did not answer with one embedding for each text');
}

/** The models that `search.semantic` asks for. A missing model causes an error only when it is used. */
export function modelsOf(home: Home): Models {
  const { 'search.semantic': where, 'search.model': chosen, 'search.rerank': mayRerank } = home.settings;
  const { runtime } = home;
  const isInstalled = Boolean(findLibrary(runtime));
  const embedder = chosen ?? (where === 'local' ? DEFAULT_EMBEDDER : DEFAULT_REMOTE);
  const install = `\`selfsame models install${where === 'local' && chosen ? ` --model ${chosen}` : ''}\``;
  const locally = async <Result>(task: { embed: string[] } | { query: string; rerank: string[] }) => {
    if (!isInstalled) throw new Error(`the local model is not installed; ${install} fetches it`);
    return askModel<Result>(runtime, { embedder, ...task }).catch((error: Error) => {
      throw new Error(`the local model does not load; ${install} mends that (${oneLine(error.message, 150)})`);
    });
  };
  return {
    name: `${where} ${embedder}`,
    embed: (texts) => (where === 'local' ? locally({ embed: texts }) : embedRemotely(home, where, embedder, texts)),
    rerank: mayRerank && isInstalled ? (query, texts) => locally({ query, rerank: texts }) : undefined,
  };
}
