import {action, badge, empty, facts, h, heading, put, toast} from './dom.js';
import {DASH, duration, number, percent, place} from './format.js';
import {address, get, keepLive, repeat, send} from './server.js';

const STATES = {
  connecting: ['plain', 'Connecting'], online: ['good', 'Live'], offline: ['bad', 'Offline'],
  finished: ['plain', 'Finished'], failed: ['bad', 'Failed'],
};

const troubles = camera => [
  camera.trouble && `${camera.trouble}${camera.silence === null ? '' : ` (last picture ${duration(camera.silence)} ago)`}`,
  camera.recording_trouble && `Not recording: ${camera.recording_trouble}`,
  camera.publishing_trouble && `${number(camera.records_waiting)} records are waiting: ${camera.publishing_trouble}`,
].filter(Boolean);

export const needsAttention = camera => troubles(camera).length > 0;

// Returns the element, and a function that brings it up to date.
export function cameraPicture() {
  const image = h('img', {alt: ''});
  const tags = h('div.tags');
  const element = h('div.picture', image, tags);
  return [element, camera => {
    const isLive = camera.state === 'online';
    if (isLive) image.dataset.camera = camera.name;
    else delete image.dataset.camera;
    if (camera.frames && !image.src) image.src = address('picture', {camera: camera.name, at: Date.now()});
    element.classList.toggle('stale', !isLive);
    put(tags, camera.recording && badge('plain', 'Recording'), badge(...STATES[camera.state]));
  }];
}

// Shows `build(camera)`'s element for each camera, and calls its function every second.
export function follow(cameras, build) {
  const views = new Map(cameras.map(camera => [camera.name, build(camera)]));
  const element = h('div.grid', [...views.values()].map(([view]) => view));
  const update = latest => latest.forEach(camera => views.get(camera.name)?.[1](camera));
  update(cameras);
  repeat(element, 1000, async () => update(await get('cameras')));
  keepLive(element);
  return element;
}

function cameraCard({name}) {
  const [picture, updatePicture] = cameraPicture();
  const where = h('p.muted');
  const readings = h('div');
  const save = h('button', {onclick: action(async () => {
    await send('POST', 'stills', {camera: name});
    toast('Saved a still with draft labels. It is under Video.');
  })}, 'Save still');
  const recent = [];

  return [h('section.card.camera', picture, h('header', h('div', h('h2', name), where), save), readings), camera => {
    const isLive = camera.state === 'online';
    if (recent.push(camera) > 10) recent.shift();
    const since = recent.length > 1 ? recent[0] : {frames: 0, skipped_late: 0};
    const frames = camera.frames - since.frames;

    updatePicture(camera);
    save.disabled = !camera.frames;
    put(where, place(camera) || 'No place set');
    put(readings, troubles(camera).map(text => h('p.problem', text)),
      camera.unrecorded_frames > recent[0].unrecorded_frames && h('p.problem', 'Frames are missing from the recording: the box or its disk is too slow.'),
      facts([
        camera.kind === 'moving' ? ['This pass', number(camera.total)]
          : ['Steady count', !isLive || !camera.kind ? DASH : camera.total === null ? 'Unknown' : number(camera.total)],
        ['Frames a second', isLive ? number(camera.frame_rate) : DASH],
        ['Analysed', isLive && frames > 0 ? percent(1 - (camera.skipped_late - since.skipped_late) / frames) : DASH],
        ['Drop-outs', number(camera.drop_outs)],
      ]));
  }];
}

export async function showCameras() {
  const cameras = await get('cameras');
  return h('div.stack', heading('Cameras', 'Counted fruit is boxed in yellow'),
    cameras.length ? follow(cameras, cameraCard) : empty('No live cameras', 'They appear when “fruitdet run” serves this page.'));
}
