import 'uplot/dist/uPlot.min.css';
import { type ReactNode, useEffect, useRef } from 'react';
import UPlot from 'uplot';
import { useIsDark } from './theme.ts';

const HEIGHT = 200;

export interface PlotTheme {
  color(name: string): string;
  axis: UPlot.Axis;
}

export type PlotOptions = Omit<UPlot.Options, 'width' | 'height'>;

interface PlotProps {
  /** What the chart shows, for those who cannot see it. */
  label: string;
  data: UPlot.AlignedData;
  /** A new function, like new data, draws the chart afresh. */
  options(theme: PlotTheme): PlotOptions;
}

/** A canvas cannot read CSS variables, so each is resolved through the element's own colour. */
function themeOf(container: HTMLElement): PlotTheme {
  const color = (name: string): string => {
    container.style.color = `var(--color-${name})`;
    return getComputedStyle(container).color;
  };
  const grid = { stroke: color('line'), width: 1 };
  return { color, axis: { stroke: color('soft'), font: '11px "Inter Variable"', grid, ticks: { show: false } } };
}

/** A chart as wide as its container, in the page's colours. */
export function Plot({ label, data, options }: PlotProps): ReactNode {
  const container = useRef<HTMLDivElement>(null);
  const isDark = useIsDark();
  // biome-ignore lint/correctness/useExhaustiveDependencies: the colours are read from the page, and change with the theme
  useEffect(() => {
    const element = container.current;
    if (!element) return;
    const size = () => ({ width: element.clientWidth, height: HEIGHT });
    const plot = new UPlot({ ...size(), legend: { show: false }, ...options(themeOf(element)) }, data, element);
    const observer = new ResizeObserver(() => plot.setSize(size()));
    observer.observe(element);
    return () => {
      observer.disconnect();
      plot.destroy();
    };
  }, [data, options, isDark]);
  return <div ref={container} role="img" aria-label={label} className="overflow-hidden" style={{ height: HEIGHT }} />;
}
