// The child process that runs the local models. A separate process gives their memory back to the system when it ends,
// and a crash in their native code cannot take a daemon with it.
import { createRequire } from 'node:module';

/** A request from local-models.ts: texts to embed, or texts to score against a query. */
export type Task = { embedder: string; mayDownload?: boolean } & (
  | { embed: string[] }
  | { query: string; rerank: string[] }
);

/** A message back to the parent: a task's result, its failure, or the progress of a download. */
export type Report = { result: unknown } | { error: string } | { file: string; loaded: number; total: number };

type Tensor = { data: Float32Array };

/** The part of @huggingface/transformers that is used here. The package is not installed at build time. */
interface Transformers {
  env: { cacheDir: string; allowRemoteModels: boolean; remoteHost: string };
  pipeline(task: string, model: string, options: object): Promise<(text: string, options: object) => Promise<Tensor>>;
  AutoTokenizer: {
    from_pretrained(model: string, options: object): Promise<(text: string[], options: object) => object>;
  };
  AutoModelForSequenceClassification: {
    from_pretrained(model: string, options: object): Promise<(input: object) => Promise<{ logits: Tensor }>>;
  };
}

const RERANKER = 'cross-encoder/ms-marco-MiniLM-L6-v2';

const [library = '', cacheDir = ''] = process.argv.slice(2);
const report = (message: Report) => process.send?.(message);
const progressOptions = {
  progress_callback({
    status,
    name,
    file,
    loaded,
    total,
  }: {
    status: string;
    name: string;
    file: string;
    loaded: number;
    total: number;
  }) {
    if (status === 'progress' && file.endsWith('.onnx')) report({ file: name, loaded, total });
  },
};

function load({ mayDownload = false }: Task): Transformers {
  const transformers = createRequire(library)(library) as Transformers;
  Object.assign(transformers.env, { cacheDir, allowRemoteModels: mayDownload });
  if (process.env.HF_ENDPOINT) transformers.env.remoteHost = process.env.HF_ENDPOINT;
  return transformers;
}

async function loadReranker(task: Task) {
  const { AutoTokenizer, AutoModelForSequenceClassification } = load(task);
  // The 8-bit weights, which are twice as fast and run on any processor.
  const options = { ...(task.mayDownload && progressOptions), dtype: 'fp32', model_file_name: 'model_quint8_avx2' };
  return {
    tokenize: await AutoTokenizer.from_pretrained(RERANKER, {}),
    model: await AutoModelForSequenceClassification.from_pretrained(RERANKER, options),
  };
}

const embedders = new Map<string, Awaited<ReturnType<Transformers['pipeline']>>>();
let reranker: Awaited<ReturnType<typeof loadReranker>> | undefined;

/** One text at a time: padding a batch costs more on a CPU than batching saves, and it changes 8-bit results. */
async function perform(task: Task): Promise<unknown[]> {
  const results: unknown[] = [];
  if ('embed' in task) {
    const options = { ...(task.mayDownload && progressOptions), dtype: 'q8' };
    const embed =
      embedders.get(task.embedder) ?? (await load(task).pipeline('feature-extraction', task.embedder, options));
    embedders.set(task.embedder, embed);
    for (const text of task.embed) results.push([...(await embed(text, { pooling: 'mean', normalize: true })).data]);
    return results;
  }
  reranker ??= await loadReranker(task);
  for (const text of task.rerank) {
    const input = reranker.tokenize([task.query], { text_pair: [text], truncation: true, max_length: 320 });
    results.push((await reranker.model(input)).logits.data[0]);
  }
  return results;
}

process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
process.on('message', (task: Task) =>
  perform(task).then(
    (result) => report({ result }),
    (error: Error) => report({ error: error.message }),
  ),
);
