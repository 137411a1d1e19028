import {action, card, dialog, h, heading, put, select, table} from './dom.js';
import {DASH, duration, moment, number, plural} from './format.js';
import {address, get} from './server.js';

const PAGE_SIZE = 30;
const STILLS_SHOWN = 12;

const fileOf = recording => address(`recordings/${recording.id}`);

const saveLink = (recording, text) => h('a', {href: fileOf(recording), download: recording.path.split('/').at(-1)}, text);

const player = recording =>
  h('video', {src: `${fileOf(recording)}#t=${recording.offset ?? 0}`, controls: true, playsinline: true, preload: 'metadata'});

// A pass's video, from the moment that it began and on through its segments.
export function recordingsOf(recordings) {
  if (!recordings.length) return h('p.note', 'It has no recording, or that was deleted to make room.');

  const screen = h('div');
  const play = ([current, ...rest], autoplay) => {
    const video = Object.assign(player(current), {autoplay, onended: () => rest.length && play(rest, true)});
    put(screen, video);
  };
  const annotated = recordings.filter(recording => recording.kind === 'annotated');
  if (annotated.length) play(annotated, false);
  return [screen, h('p.note.links', 'Download: ', recordings.map(recording => saveLink(recording, `${recording.kind} ${recording.time}`)))];
}

function recordingList(camera, first) {
  const element = h('div');
  const draw = (recordings, hasMore) => put(element, table([
    ['Started', recording => [moment(recording), h('small.narrow', recording.camera)]],
    ['Camera', recording => recording.camera, '.wide'],
    ['Kind', recording => recording.kind, '.wide'],
    ['Length', recording => (recording.seconds === null ? 'Recording' : duration(recording.seconds)), '.number'],
    ['Size', recording => (recording.bytes === null ? DASH : `${number(recording.bytes / 1e6, 1)} MB`), '.number.wide'],
    ['', recording => [
      recording.kind === 'annotated' &&
        h('button.quiet', {onclick: () => dialog(`${recording.camera}, ${moment(recording)}`, player(recording))}, 'Play'),
      saveLink(recording, 'Save')], '.number.links'],
  ], recordings), hasMore && h('button.more', {onclick: action(async () => {
    const older = await get('recordings', {camera, limit: PAGE_SIZE, offset: recordings.length});
    draw([...recordings, ...older], older.length === PAGE_SIZE);
  })}, 'Show older'));
  return first.length ? draw(first, first.length === PAGE_SIZE) : h('p.note', 'Nothing has been recorded.');
}

function stillList({folder, names}) {
  if (!names.length) return h('p.note', 'Press “Save still” under a camera where the model misses fruit, to collect pictures for fine-tuning.');
  return [
    h('p.note', `${plural(names.length, 'clean picture')} with model-labelled drafts, as a YOLO data set in `, h('code', folder), '. Correct the labels before training.'),
    h('div.stills', names.slice(0, STILLS_SHOWN).map(name => {
      const picture = address(`stills/${encodeURIComponent(name)}`);
      return h('figure', h('img', {src: picture, alt: name, loading: 'lazy'}),
        h('figcaption.links', h('a', {href: picture, download: true}, 'Picture'), h('a', {href: picture.replace(/jpg$/, 'txt'), download: true}, 'Labels')));
    })),
  ];
}

export async function showMedia({camera}, show) {
  const [recordings, stills, cameras] = await Promise.all([get('recordings', {camera, limit: PAGE_SIZE}), get('stills'), get('cameras')]);
  const names = new Set([...cameras.map(({name}) => name), ...recordings.map(recording => recording.camera)]);

  return h('div.stack', heading('Video', 'The oldest recordings make room for new ones; counts are always kept'),
    card('Stills', null, stillList(stills)),
    card('Recordings', select('camera', [['', 'All cameras'], ...[...names].map(name => [name, name])], camera,
      {'aria-label': 'Camera', onchange: ({target}) => show({camera: target.value})}), recordingList(camera, recordings)));
}
