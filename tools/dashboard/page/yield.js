import {colour, lineChart, meter, rowChart} from './charts.js';
import {badge, card, download, empty, facts, h, heading, table} from './dom.js';
import {DASH, blockName, byBlock, compact, day, groupBy, number, percent, place, plural, sum, weight} from './format.js';
import {address, get, repeat} from './server.js';

const figure = (label, value, note) => h('div.figure', h('span', label), h('strong', value), h('small', note));

function summary({blocks, rows}, described) {
  const total = key => sum(blocks.map(block => block[key]));
  const sized = blocks.every(block => block.rows);
  const unseen = described.filter(({block}) => !blocks.some(seen => seen.block?.toLowerCase() === block.toLowerCase()));
  const lopsided = rows.filter(row => row.side_missing).length;
  const extrapolated = blocks.some(block => block.extrapolated);
  const whole = total('whole_kilograms') === null ? number(total('whole_fruit')) : weight(total('whole_kilograms'));
  const sides = sized && sum([...blocks, ...unseen].map(block => 2 * block.rows));

  return h('div.figures',
    figure('Fruit in the rows seen', number(total('fruit')), `${plural(rows.length, 'row')} in ${plural(blocks.length, 'block')}`),
    figure('Their weight', weight(total('kilograms')),
      total('kilograms') === null ? h('a', {href: '#blocks'}, 'Give each block a fruit weight') : 'At the set weight of one fruit'),
    figure('Whole blocks', sized && extrapolated ? `≈ ${whole}` : whole,
      !sized ? h('a', {href: '#blocks'}, 'Say how many rows each block has')
        : [extrapolated ? badge('warn', 'Extrapolated') : 'Every row was seen',
          unseen.length > 0 && ` without ${plural(unseen.length, 'unseen block')}`]),
    figure('Seen', sized ? percent(Math.min(total('sides') / sides, 1)) : plural(total('sides'), 'side'),
      lopsided ? `${plural(lopsided, 'row')} from one side only` : 'Each row from both sides'));
}

function trend({trend: points, date}) {
  const weighed = points.every(point => point.kilograms !== null);
  const valueOf = point => (weighed ? point.whole_kilograms ?? point.kilograms : point.whole_fruit ?? point.fruit);
  const series = [...groupBy(points, point => point.block).values()].map((own, index) => ({
    name: blockName(own[0].block) + (own[0].whole_fruit === null ? ' (rows seen)' : ''),
    colour: colour(index),
    points: own.map(point => ({date: point.date, value: valueOf(point), hollow: point.extrapolated})),
  }));
  return card(weighed ? 'Weight through the season' : 'Fruit through the season',
    download('CSV', address('yield/trend.csv', {date})), lineChart(series, weighed ? weight : compact));
}

// Each part is {name, fruit, kilograms, tint}.
function shares(parts) {
  const most = Math.max(...parts.map(part => part.fruit), 1);
  return h('div.shares', parts.sort((a, b) => b.fruit - a.fruit).map(({name, fruit, kilograms, tint}) =>
    h('div', h('p', h('b', name), h('span.muted', number(fruit), kilograms !== null && ` · ${weight(kilograms)}`)),
      meter(fruit / most, tint))));
}

function breakdown({blocks, kinds, date}) {
  const byKind = [...groupBy(kinds, part => part.kind).values()].map(own => ({
    name: own[0].kind === 'fruit' ? 'unnamed' : own[0].kind, tint: 'var(--muted)',
    fruit: sum(own.map(part => part.fruit)), kilograms: sum(own.map(part => part.kilograms)),
  }));
  return h('div.column',
    card('By block', download('CSV', address('yield/blocks.csv', {date})),
      shares(blocks.map((block, index) => ({...block, name: blockName(block.block), tint: colour(index)})))),
    card('By kind', download('CSV', address('yield/kinds.csv', {date})), shares(byKind)));
}

// Numbered rows that were never seen take their places among the rest.
function columnsOf(block, rows) {
  const columns = rows.map(row => ({
    name: row.row, parts: row.passes.map(pass => pass.fruit),
    title: `Row ${row.row}: ${number(row.fruit)} fruit${row.side_missing ? ', from one side only' : ''}`,
  }));
  if (!(block.rows <= 500 && rows.every(({row}) => /^[1-9]\d*$/.test(row) && row <= block.rows))) return columns;
  const byName = new Map(columns.map(column => [column.name, column]));
  return Array.from({length: block.rows}, (_, index) => String(index + 1))
    .map(name => byName.get(name) ?? {name, parts: [], title: `Row ${name}: not seen`});
}

const rowTable = rows => table([
  ['Row', row => h('a', {href: `#passes?${new URLSearchParams({block: row.block ?? '', row: row.row})}`}, row.row)],
  ['Passes', row => [row.passes.map(pass => `${pass.side ?? 'a side'}, ${day(pass.date)}`).join(' + '), ' ',
    row.side_missing && badge('warn', 'Side missing')]],
  ['Fruit', row => number(row.fruit), '.number'],
  ['Weight', row => weight(row.kilograms), '.number'],
], rows);

export function describeFit(block) {
  if (!block?.hand_counts) return null;
  return `×${number(block.fitted_factor, 2)}${block.fitted_margin === null ? '' : ` ± ${number(block.fitted_margin, 2)}`}`;
}

function blockCard(block, rows, tint) {
  const whole = block.whole_kilograms === null ? number(block.whole_fruit) : weight(block.whole_kilograms);
  const doubt = block.fitted_margin === null ? '' : ` ± ${percent(block.fitted_margin / block.fitted_factor)}`;
  const details = h('details', {ontoggle: () => details.querySelector('table') || details.append(rowTable(rows))},
    h('summary', plural(rows.length, 'row')));

  return card([h('i.dot', {style: {background: tint}}), blockName(block.block)],
    [block.extrapolated && badge('warn', 'Extrapolated'), h('span.muted', day(block.date))],
    facts([
      ['Fruit', number(block.fruit) + doubt],
      ['Weight', weight(block.kilograms)],
      ['Whole block', block.extrapolated ? `≈ ${whole}` : whole],
      ['Per hectare', block.tonnes_per_hectare === null ? DASH : `${block.extrapolated ? '≈ ' : ''}${number(block.tonnes_per_hectare, 1)} t`],
    ]),
    rowChart(columnsOf(block, rows), tint),
    block.rows && meter(block.share_seen, tint),
    h('p.note',
      block.rows ? `${percent(block.share_seen)} seen: ${block.sides} of ${2 * block.rows} row sides. ` : `${plural(block.sides, 'row side')} seen. `,
      block.hand_counts ? `Scaled ${describeFit(block)} by ${plural(block.hand_counts, 'hand count')}.`
        : h('a', {href: '#blocks'}, 'Not yet checked against a hand count.')),
    details);
}

function fixedCameras(levels) {
  const cameras = [...groupBy(levels, level => level.camera).values()];
  const series = cameras.map((own, index) => ({
    name: own[0].camera, colour: colour(index + 2), points: own.map(({date, level}) => ({date, value: level})),
  }));
  return card('Fixed cameras', download('CSV', address('levels.csv')),
    h('p.note', 'The steady number of fruit in view by daylight. It is no part of the yield above.'),
    levels.some(level => level.date !== levels[0].date) && lineChart(series, compact),
    table([
      ['Camera', level => [level.camera, h('small', place(level))]],
      ['Date', level => day(level.date)],
      ['In view', level => number(level.level), '.number'],
      ['Scaled', level => number(level.fruit), '.number.wide'],
      ['Weight', level => weight(level.kilograms), '.number'],
    ], cameras.map(own => own.at(-1))));
}

export async function showYield({date}, show) {
  const load = () => Promise.all([get('yield', {date}), get('levels'), get('blocks')]);
  const loaded = await load();
  const seen = JSON.stringify(loaded);
  const [crop, allLevels, described] = loaded;
  crop.blocks.sort(byBlock);
  crop.trend.sort(byBlock);
  const levels = allLevels.filter(level => !date || level.date <= date);
  const rows = groupBy(crop.rows, row => row.block);

  const page = h('div.stack',
    heading('Yield', `The latest complete passes, as of ${day(crop.date, true)}`,
      h('input', {type: 'date', value: crop.date, 'aria-label': 'As of', onchange: event => event.target.value >= '2000' && show({date: event.target.value})}),
      download('Rows as CSV', address('yield/rows.csv', {date}))),
    crop.blocks.length ? [
      summary(crop, described),
      h('div.split', trend(crop), breakdown(crop)),
      h('div.grid', crop.blocks.map((block, index) => blockCard(block, rows.get(block.block?.toLowerCase()), colour(index)))),
    ] : empty('No yield yet', 'It appears once a pass with a row has been driven to its end, or a video has been imported.'),
    levels.length > 0 && fixedCameras(levels));

  repeat(page, 30000, async () => {
    const isInUse = page.contains(document.activeElement) || page.querySelector('details[open]');
    if (!isInUse && JSON.stringify(await load()) !== seen) await show();
  });
  return page;
}
