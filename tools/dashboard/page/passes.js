import {action, badge, dialog, download, empty, facts, form, h, heading, input, put, select, suggesting, table, toast} from './dom.js';
import {DASH, SIDES, duration, moment, number, place} from './format.js';
import {recordingsOf} from './media.js';
import {address, get, repeat, send} from './server.js';

const PAGE_SIZE = 50;

function status(pass) {
  if (pass.discarded) return badge('plain', 'Discarded');
  if (!pass.finished) return badge('plain', 'Unfinished');
  if (!pass.row) return badge('plain', 'No row');
  return pass.complete ? badge('good', 'Complete') : badge('warn', 'Incomplete');
}

function explain(pass) {
  if (pass.discarded) return 'It is kept, but is no part of the yield.';
  if (!pass.finished) return 'It is still going, or its pipeline was killed before the end of the row.';
  if (!pass.row) return 'Give it a row, and it can count toward the yield.';
  if (!pass.complete) return 'The camera lost part of the row, or was stopped, so it is no part of the yield.';
  return 'It stands for this side of the row until a later pass does.';
}

async function openPass(pass, blocks, show) {
  const recordings = await get(`recordings/of-pass/${pass.id}`);
  const change = async (values, news) => {
    await send('PATCH', `passes/${pass.id}`, values);
    sheet.close();
    toast(news);
    await show();
  };
  const button = (text, values, news) => h('button', {type: 'button', onclick: action(() => change(values, news))}, text);

  const sheet = dialog(place(pass) || 'Unlabelled pass',
    h('p.muted', status(pass), ' ', explain(pass)),
    facts([['Seen', number(pass.total)], ['Length', duration(pass.seconds)], ['Camera', pass.camera], ['Started', moment(pass)]]),
    recordingsOf(recordings),
    form(values => change(values, 'The pass is relabelled.'),
      h('div.fields',
        suggesting('Block', 'block', pass.block, blocks), input('Row', 'row', pass.row), suggesting('Side', 'side', pass.side, SIDES),
        input('Kind of fruit', 'fruit', pass.fruit, {placeholder: 'As counted'}),
        input('Date', 'date', pass.date, {type: 'date', required: true})),
      h('div.tools', h('button.primary', 'Save'),
        pass.finished && !pass.complete && button('Count it anyway', {complete: true}, 'The pass counts as complete.'),
        pass.discarded ? button('Restore', {discarded: false}, 'The pass is restored.')
          : button('Discard', {discarded: true}, 'The pass is discarded. You can restore it.'))));
}

export async function showPasses({block, row, date}, show) {
  const filter = {block, row, date};
  const load = offset => get('passes', {...filter, limit: PAGE_SIZE, offset});
  let [passes, described] = await Promise.all([load(0), get('blocks')]);
  const blocks = described.map(each => each.block);
  const list = h('section.card');

  const draw = hasMore => put(list, passes.length === 0 ? empty('No passes', 'Drive one, or import a video with “fruitdet run site.yaml VIDEO”.') : [
    table([
      ['Started', moment, '.wide'],
      ['Place', pass => [place(pass) || DASH, h('small.narrow', moment(pass))]],
      ['Camera', pass => pass.camera, '.wide'],
      ['Length', pass => duration(pass.seconds), '.number.wide'],
      ['Seen', pass => number(pass.total), '.number'],
      ['Status', status],
      ['', pass => h('button.quiet', {onclick: action(() => openPass(pass, blocks, show))}, 'View'), '.number'],
    ], passes),
    hasMore && h('button.more', {onclick: action(async () => {
      const older = await load(passes.length);
      passes = [...passes, ...older];
      draw(older.length === PAGE_SIZE);
    })}, 'Show older'),
  ]);
  draw(passes.length === PAGE_SIZE);
  repeat(list, 3000, async () => {
    if (passes.length > PAGE_SIZE || document.querySelector('dialog')) return;
    const latest = await load(0);
    if (JSON.stringify(latest) === JSON.stringify(passes)) return;
    passes = latest;
    draw(passes.length === PAGE_SIZE);
  });

  const onchange = ({target}) => show({[target.name]: target.value});
  return h('div.stack',
    heading('Passes', 'One drive along one side of a row',
      select('block', [['', 'All blocks'], ...blocks.map(name => [name, name])], block, {onchange, 'aria-label': 'Block'}),
      h('input.short', {name: 'row', value: row, placeholder: 'Row', onchange, 'aria-label': 'Row'}),
      h('input', {name: 'date', type: 'date', value: date, 'aria-label': 'Date', onchange: event => event.target.value.startsWith('0') || onchange(event)}),
      download('CSV', address('passes.csv', filter))),
    list);
}
