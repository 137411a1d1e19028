import {h, put, svg} from './dom.js';
import {day} from './format.js';

const COLOURS = ['#2f8a5b', '#dd7f2b', '#3f7fc1', '#c4506b', '#8667b8', '#2aa0a4', '#a08b1f', '#7d8a84'];
const DAY = 86400000;

export const colour = index => COLOURS[index % COLOURS.length];

// Drawn at its real size, and again when that changes, so that its text is never scaled.
function responsive(height, label, draw) {
  const holder = h('div.chart', {style: {height: `${height}px`}});
  new ResizeObserver(() => {
    const width = holder.clientWidth;
    if (width) put(holder, svg('svg', {width, height, role: 'img', 'aria-label': label}, draw(width)));
  }).observe(holder);
  return holder;
}

// From 0 in round steps to just past the highest value.
function steps(highest) {
  const rough = Math.max(highest, 4) / 4;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find(factor => unit * factor >= rough);
  return Array.from({length: Math.max(Math.ceil(highest / step), 1) + 1}, (_, index) => index * step);
}

const peak = values => values.reduce((a, b) => Math.max(a, b), 0);

function dateAxis(first, last, width, x, y) {
  const days = (last - first) / DAY;
  const stride = Math.max(Math.ceil(days / Math.floor(width / 90)), 1);
  return Array.from({length: Math.floor(days / stride) + 1}, (_, index) => {
    const time = first + index * stride * DAY;
    return svg('text', {x: x(time), y, 'text-anchor': 'middle'}, day(time));
  });
}

// Each series is {name, colour, points: [{date, value, hollow}]}.
export function lineChart(series, format) {
  const height = 260, left = 56, right = 26, top = 12, bottom = 28;
  const points = series.flatMap(line => line.points);
  const times = points.map(point => Date.parse(point.date));
  const first = -times.reduce((a, b) => Math.max(a, -b), -Infinity), last = peak(times);
  const ticks = steps(peak(points.map(point => point.value)));
  const y = value => top + (height - top - bottom) * (1 - value / ticks.at(-1));

  const draw = chosen => responsive(height, 'Trend by date', width => {
    const x = time => left + 12 + (width - left - right - 12) * (last > first ? (time - first) / (last - first) : 0.5);
    const at = point => ({cx: x(Date.parse(point.date)), cy: y(point.value)});
    return [
      ticks.map(tick => [
        svg('line', {class: 'grid', x1: left, x2: width, y1: y(tick), y2: y(tick)}),
        svg('text', {x: left - 8, y: y(tick) + 4, 'text-anchor': 'end'}, format(tick))]),
      dateAxis(first, last, width, x, height - 6),
      series.map(line => svg('g', {style: {color: line.colour}, opacity: chosen && chosen !== line ? 0.08 : 1, class: line.points.length > 30 ? 'dense' : null},
        svg('polyline', {points: line.points.map(point => Object.values(at(point))).join(' ')}),
        line.points.map(point => svg('circle', {...at(point), r: 4, class: point.hollow ? 'hollow' : null},
          svg('title', {}, `${line.name}, ${day(point.date)}: ${format(point.value)}${point.hollow ? ', extrapolated' : ''}`))))),
    ];
  });
  const chart = h('div', draw(null));
  const choose = line => ({currentTarget: button}) => {
    const isOn = button.ariaPressed !== 'true';
    for (const other of button.parentNode.children) other.ariaPressed = other === button && isOn ? 'true' : null;
    put(chart, draw(isOn && line));
  };
  return [chart, h('p.legend',
    series.map(line => h('button', {onclick: choose(line), title: 'Pick out this line'}, h('i', {style: {background: line.colour}}), line.name)),
    points.some(point => point.hollow) && h('span', h('i.hollow'), 'Extrapolated from the rows seen'))];
}

// A column for each row, in a part for each side. What was not seen is an outline.
export function rowChart(rows, tint) {
  const height = 132, bottom = 20;
  const tallest = peak(rows.map(row => row.parts.reduce((a, b) => a + b, 0) * (row.parts.length === 1 ? 2 : 1))) || 1;

  return responsive(height, 'Fruit by row', width => {
    const pitch = Math.min(width / rows.length, 110), bar = Math.min(Math.max(pitch * 0.72, 1), 48);
    const labelEvery = Math.ceil(8 * (peak(rows.map(row => row.name.length)) + 1) / pitch);
    return rows.map((row, index) => {
      const x = index * pitch + (pitch - bar) / 2;
      let floor = height - bottom;
      const part = (value, kind) => {
        const size = Math.max((height - bottom - 2) * value / tallest, 2);
        floor -= size;
        return svg('rect', {x, y: floor, width: bar, height: size - 1, rx: Math.min(2, bar / 4), class: kind});
      };
      return svg('g', {style: {color: tint}}, svg('title', {}, row.title),
        row.parts.map((value, side) => part(value, side ? 'second' : 'first')),
        row.parts.length < 2 && part(row.parts[0] ?? tallest, 'unseen'),
        index % labelEvery === 0 && svg('text', {x: x + bar / 2, y: height - 4, 'text-anchor': 'middle'}, row.name));
    });
  });
}

export const meter = (share, tint) =>
  h('div.meter', h('i', {style: {width: `${100 * share}%`, background: tint}}));
