import {cameraPicture, follow} from './cameras.js';
import {action, badge, empty, field, form, h, heading, put, select, suggesting, toast} from './dom.js';
import {SIDES, duration, number, place} from './format.js';
import {get, send} from './server.js';

// A phone that sleeps or reloads must not forget the row.
const memoryKey = camera => `fruitdet-place-${camera.name}`;
const recall = camera => JSON.parse(localStorage.getItem(memoryKey(camera))) ?? camera;
const remember = (camera, {block, row, side}) => localStorage.setItem(memoryKey(camera), JSON.stringify({block, row, side}));

function startForm(camera, blocks, update) {
  const last = recall(camera);
  const row = h('input', {name: 'row', value: last.row, required: true, autocomplete: 'off', 'aria-label': 'Row'});
  const step = (by, text, label) => h('button', {type: 'button', 'aria-label': label, onclick: () => {
    row.value = row.value ? row.value.replace(/\d+(?=\D*$)/, digits => Math.max(Number(digits) + by, 0)) : '1';
  }}, text);
  const sides = [...new Set([last.side ?? SIDES[0], ...SIDES])].map(side => [side, side]);

  return form(async values => {
    update(await send('POST', 'passes/start', {camera: camera.name, ...values}));
    remember(camera, values);
  },
  h('div.fields', suggesting('Block', 'block', last.block, blocks), field('Side', select('side', sides, last.side))),
  h('div.field', h('span', 'Row'), h('div.stepper', step(-1, '−', 'Row before'), row, step(1, '+', 'Next row'))),
  h('button.primary.large', 'Start pass'));
}

function driveCard(first, blocks) {
  const [picture, updatePicture] = cameraPicture();
  const tally = h('div.tally');
  const controls = h('div');
  let latest = null;

  const end = complete => action(async () => {
    remember(latest, latest);
    update(await send('POST', 'passes/end', {camera: first.name, complete}));
    if (latest.last_complete) toast(`Pass saved, with ${number(latest.last_total)} fruit.`);
    else toast(`${complete ? 'The camera missed part of the row, or never moved. ' : ''}This pass will not count.`, 'bad');
  });
  const ending = h('div.stack', h('button.danger.large', {onclick: end(true)}, 'End pass'),
    h('button.quiet', {onclick: end(false)}, 'Cancel this pass'));

  function update(camera) {
    if (camera.driven !== latest?.driven) put(controls, camera.driven ? ending : startForm(camera, blocks, update));
    latest = camera;
    updatePicture(camera);
    put(tally, camera.driven && [
      h('strong', number(camera.total ?? 0)),
      h('p', `${place(camera)} · ${duration(camera.pass_seconds)}`),
      !camera.complete && badge('bad', 'Part of the row was missed'),
    ]);
  }
  return [h('section.card.camera.drive', picture, h('header', h('h2', first.name)), tally, controls), update];
}

export async function showDrive() {
  const [cameras, blocks] = await Promise.all([get('cameras'), get('blocks')]);
  const moving = cameras.filter(camera => camera.makes_passes);
  return h('div.stack', heading('Drive', 'Start before the first tree, and end after the last'),
    moving.length ? follow(moving, camera => driveCard(camera, blocks.map(({block}) => block)))
      : empty('No moving cameras', 'A live camera appears here unless its mode is fixed.'));
}
