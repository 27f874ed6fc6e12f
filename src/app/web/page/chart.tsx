import { useEffect, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import { DAY, SECOND } from '../../../base/text/quantity.ts';
import { formatInstant } from './format.ts';
import { Table } from './parts.tsx';

const HEIGHT = 220;
const A_DAY = DAY / SECOND;

export const RANGES = { '7 days': 7, '30 days': 30, '90 days': 90, 'A year': 365 };

interface ChartProps {
  label: string;
  shape: 'bars' | 'line';
  points: [date: string, value: number | null][];
  format(value: number): string;
  /** Drawn as a line, unless it is so far up that it would flatten the rest. */
  cap?: number;
  /** The steps between the marks of the axis, if not tens. */
  steps?: number[] | undefined;
}

function draw(box: HTMLElement, { label, shape, points, format, cap, steps }: ChartProps): uPlot {
  const colour = (name: string) => () => getComputedStyle(box).getPropertyValue(`--${name}`);
  const days = points.map(([date]) => Date.parse(date) / SECOND);
  const values = points.map(([, value]) => value);
  const most = Math.max(0, ...values.map(Number));
  const line = cap !== undefined && cap <= 4 * most ? cap : undefined;
  const day = (seconds: number | null) => (seconds === null ? '' : formatInstant(seconds * SECOND, 'shortDay'));
  const axis = { stroke: colour('quiet'), ticks: { show: false }, font: `12px ${getComputedStyle(box).fontFamily}` };
  const look =
    shape === 'bars'
      ? { fill: colour('accent'), width: 0, paths: uPlot.paths.bars?.({ size: [0.75, 48] }), points: { show: false } }
      : { fill: colour('wash'), stroke: colour('accent'), width: 2 };
  const options: uPlot.Options = {
    width: box.clientWidth,
    height: HEIGHT,
    cursor: { y: false, drag: { x: false, y: false } },
    scales: {
      x: { time: false, range: () => [Math.min(...days) - A_DAY / 2, Math.max(...days) + A_DAY / 2] },
      y: { range: [0, 1.08 * Math.max(most, line ?? 0) || 1] },
    },
    axes: [
      {
        ...axis,
        size: 30,
        space: 64,
        grid: { show: false },
        incrs: [1, 2, 7, 14, 30, 61, 122].map((count) => count * A_DAY),
        values: (_plot, marks) => marks.map(day),
      },
      {
        ...axis,
        size: 60,
        space: 40,
        grid: { stroke: colour('line'), width: 1 },
        ...(steps && { incrs: steps }),
        values: (_plot, marks) => marks.map(format),
      },
    ],
    series: [
      { label: 'Day', value: (_plot, seconds) => day(seconds) || '–' },
      { ...look, label, value: (_plot, value) => (value === null ? '–' : format(value)) },
    ],
  };
  const data: uPlot.AlignedData = [days, values];
  if (line !== undefined) {
    options.series.push({
      label: 'Cap',
      stroke: colour('warn'),
      dash: [6, 6],
      points: { show: false },
      // From edge to edge, since a single day has no second point to draw to.
      paths: (plot) => ({
        stroke: new Path2D(`M${plot.bbox.left} ${plot.valToPos(line, 'y', true)}h${plot.bbox.width}`),
      }),
      value: () => format(line),
    });
    data.push(days.map(() => line));
  }
  return new uPlot(options, data, box);
}

/** A chart by day. The same figures are in a table below it, for a keyboard or a screen reader. */
export function Chart(props: ChartProps) {
  const { label, points, format, cap } = props;
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = box.current as HTMLDivElement;
    const plot = draw(element, props);
    const sizes = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: HEIGHT }));
    const theme = matchMedia('(prefers-color-scheme: dark)');
    const repaint = () => plot.redraw();
    sizes.observe(element);
    theme.addEventListener('change', repaint);
    return () => {
      theme.removeEventListener('change', repaint);
      sizes.disconnect();
      plot.destroy();
    };
  }, [JSON.stringify([label, cap, points])]);
  return (
    <>
      <div ref={box} class="chart" role="img" aria-label={`${label} by day`} />
      <details>
        <summary>As a table</summary>
        <Table
          head={['Day', label]}
          rows={points.map(([date, value]) => [date, value === null ? 'unknown' : format(value)]).reverse()}
        />
      </details>
    </>
  );
}

/** For an axis of whole things, and for one of bytes. */
export const WHOLE_STEPS = Array.from({ length: 10 }, (_, power) => [1, 2, 5].map((step) => step * 10 ** power)).flat();
export const BYTE_STEPS = Array.from({ length: 36 }, (_, power) => 2 ** power);
