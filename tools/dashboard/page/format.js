// Figures as the reader's locale writes them. What is unknown is a dash, and never 0.

export const DASH = '–';

export const number = (value, decimals = 0) =>
  value == null ? DASH : value.toLocaleString(undefined, {maximumFractionDigits: decimals});

export const compact = value => value.toLocaleString(undefined, {notation: 'compact', maximumSignificantDigits: 3});

export function weight(kilograms) {
  if (kilograms == null) return DASH;
  return kilograms >= 1000 ? `${number(kilograms / 1000, 1)} t` : `${number(kilograms, kilograms < 10 ? 1 : 0)} kg`;
}

export const percent = share => (share == null ? DASH : `${Math.round(100 * share)}%`);

export const plural = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

// Dates are the site's own, so they are never moved into the reader's time zone.
export const day = (date, withYear = false) =>
  new Date(date).toLocaleDateString(undefined,
    {day: 'numeric', month: 'short', year: withYear ? 'numeric' : undefined, timeZone: 'UTC'});

export const moment = item => `${day(item.date)}, ${item.time.slice(0, 5)}`;

export function duration(seconds) {
  if (seconds == null) return DASH;
  if (seconds >= 3600) return `${number(seconds / 3600, 1)} h`;
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, '0')}`;
}

export const blockName = block => block ?? 'No block';

// Block 2 comes before Block 10.
const collator = new Intl.Collator(undefined, {numeric: true, sensitivity: 'base'});
export const byBlock = (a, b) => collator.compare(blockName(a.block), blockName(b.block));

export const place = ({block, row, side}) =>
  [block, row && `row\u00a0${row}`, side].filter(Boolean).join(' · ');

// The sum is unknown if any part is.
export const sum = values => (values.includes(null) ? null : values.reduce((a, b) => a + b, 0));

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item)?.toLowerCase();
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

export const SIDES = ['left', 'right', 'north', 'south', 'east', 'west'];
