import {action, card, dialog, download, field, form, h, heading, input, select, table, toast} from './dom.js';
import {DASH, blockName, byBlock, day, groupBy, number, plural} from './format.js';
import {address, get, send} from './server.js';
import {describeFit} from './yield.js';

const amount = (label, name, value, attributes) =>
  input(label, name, value, {type: 'number', min: 0, step: 'any', inputmode: 'decimal', ...attributes});

function editBlock(block, show) {
  const sheet = dialog(block.block ?? 'New block', form(async ({grams, ...values}) => {
    await send('PATCH', 'blocks', {block: block.block, ...values, fruit_mass: grams && grams / 1000});
    sheet.close();
    await show();
  },
  h('div.fields', !block.block && input('Name', 'block', '', {required: true}),
    input('Kind of fruit', 'fruit', block.fruit, {placeholder: 'As counted'}),
    amount('Rows', 'rows', block.rows, {min: 1, step: 1}), amount('Hectares', 'hectares', block.hectares),
    amount('One fruit, in grams', 'grams', block.fruit_mass && Number((block.fruit_mass * 1000).toFixed(1)), {max: 15000})),
  h('p.note', 'Whatever the site file says of this block takes over again at the next start.'),
  h('button.primary', 'Save')));
}

// A hand count is of whole trees, so it is set against both sides' passes.
function handCountForm(allRows, show) {
  const rows = allRows.filter(row => !row.side_missing).sort(byBlock);
  if (!rows.length) return h('p.note', 'A hand count needs a row that was driven along both sides.');

  const seen = h('input', {name: 'seen', type: 'number', min: 1, step: 'any', required: true});
  const suggest = () => {
    const {choice, trees, all} = Object.fromEntries(new FormData(element));
    seen.value = trees > 0 && Number(all) >= trees ? Math.round(rows[choice].seen * trees / all) : '';
  };
  const element = form(async ({choice, counted}) => {
    const {block, row, date} = rows[choice];
    await send('POST', 'hand-counts', {block, row, date, counted, seen: seen.value});
    toast('The block’s yield now takes this hand count into account.');
    await show();
  },
  h('div.fields',
    field('Row', select('choice', rows.map((row, index) => [index, `${blockName(row.block)} · row ${row.row}`]), 0, {onchange: suggest})),
    amount('Trees counted', 'trees', '', {oninput: suggest}), amount('Trees in the row', 'all', '', {oninput: suggest}),
    amount('Fruit counted by hand', 'counted', '', {min: 1, required: true}), field('Seen by the camera', seen)),
  h('p.note', 'The camera’s figure is filled in as those trees’ share of the row. If you drove past just them, type both sides’ sum instead.'),
  h('button.primary', 'Add hand count'));
  return element;
}

export async function showBlocks(parameters, show) {
  const [blocks, crop, counts] = await Promise.all([get('blocks'), get('yield'), get('hand-counts')]);
  const yields = groupBy(crop.blocks, block => block.block);
  const fitOf = block => {
    const [own] = yields.get(block.block.toLowerCase()) ?? [];
    if (!own?.hand_counts) return h('span.muted', 'The cameras’ own');
    return [describeFit(own), h('small', own.hand_counts > 1 ? `95% interval, ${plural(own.hand_counts, 'hand count')}` : 'One hand count gives no interval')];
  };
  const remove = count => action(async () => {
    if (!confirm(`Delete the hand count of ${number(count.counted)} fruit?`)) return;
    await send('DELETE', `hand-counts/${count.id}`);
    await show();
  });

  return h('div.stack',
    heading('Blocks', 'What turns a count into a yield', h('button', {onclick: () => editBlock({}, show)}, 'Add block')),
    blocks.length > 0 && h('section.card', table([
      ['Block', block => [block.block, h('small', block.fruit)]],
      ['Rows', block => number(block.rows), '.number'],
      ['Hectares', block => number(block.hectares, 3), '.number.wide'],
      ['One fruit', block => (block.fruit_mass ? `${number(1000 * block.fruit_mass, 1)} g` : DASH), '.number.wide'],
      ['Occlusion factor', fitOf],
      ['', block => h('button.quiet', {onclick: () => editBlock(block, show)}, 'Edit'), '.number'],
    ], blocks.sort(byBlock))),
    card('Hand counts', counts.length > 0 && download('CSV', address('hand-counts.csv')),
      h('p.note', 'Leaves hide fruit. Count every fruit on a few trees, in several rows, and the block’s yield is scaled to match.'),
      handCountForm(crop.rows, show),
      counts.length > 0 && table([
        ['Date', count => day(count.date), '.wide'],
        ['Place', count => `${blockName(count.block)}${count.row ? ` · row ${count.row}` : ''}`],
        ['By hand', count => number(count.counted), '.number'],
        ['Seen', count => number(count.seen), '.number'],
        ['Ratio', count => number(count.counted / count.seen, 2), '.number.wide'],
        ['', count => h('button.quiet', {onclick: remove(count)}, 'Delete'), '.number'],
      ], counts)));
}
