// Prometheus's text format.

export const PROMETHEUS_TYPE = 'text/plain; version=0.0.4; charset=utf-8';

export interface Metric {
  name: string;
  help: string;
  /** A gauge, if left out. */
  type?: 'gauge' | 'counter';
  /** A sample whose value is unknown is left out, since zero would read as a measurement. */
  samples: { value: number | boolean | null | undefined; labels?: Record<string, string> }[];
}

const escaped = (text: string) => text.replaceAll('\\', '\\\\').replaceAll('\n', '\\n');

function labelled(name: string, labels: Record<string, string> = {}): string {
  const pairs = Object.entries(labels).map(([key, value]) => `${key}="${escaped(value).replaceAll('"', '\\"')}"`);
  return pairs.length > 0 ? `${name}{${pairs.join()}}` : name;
}

export function formatMetrics(metrics: Metric[]): string {
  const blocks = metrics.map(({ name, help, type = 'gauge', samples }) => {
    const lines = samples
      .filter(({ value }) => value !== null && Number.isFinite(Number(value)))
      .map(({ value, labels }) => `${labelled(name, labels)} ${Number(value)}\n`);
    return lines.length > 0 ? `# HELP ${name} ${escaped(help)}\n# TYPE ${name} ${type}\n${lines.join('')}` : '';
  });
  return blocks.join('');
}

/** Helpers that make gauges whose names begin with `prefix`: `metric` takes many samples, and `one` a single value. */
export function gauges(prefix: string) {
  const metric = (name: string, help: string, samples: Metric['samples']): Metric => ({
    name: prefix + name,
    help,
    samples,
  });
  const one = (name: string, help: string, value: Metric['samples'][number]['value']) =>
    metric(name, help, [{ value }]);
  return { metric, one };
}
