import {showBlocks} from './blocks.js';
import {needsAttention, showCameras} from './cameras.js';
import {empty, put} from './dom.js';
import {showDrive} from './drive.js';
import {plural} from './format.js';
import {showMedia} from './media.js';
import {showPasses} from './passes.js';
import {get, repeat} from './server.js';
import {showYield} from './yield.js';

// Each takes the address's parameters and a function that shows it again, and returns its content.
const PAGES = {
  yield: showYield, cameras: showCameras, drive: showDrive, passes: showPasses, blocks: showBlocks,
  media: showMedia,
};

const main = document.querySelector('main');
let turn = 0;

// `changes` are to the address's parameters, so that any view can be bookmarked.
async function show(changes) {
  const [asked, query] = location.hash.slice(1).split('?');
  const name = Object.hasOwn(PAGES, asked) ? asked : 'yield';
  const parameters = {...Object.fromEntries(new URLSearchParams(query)), ...changes};
  const mine = ++turn;

  if (changes) history.replaceState(null, '', `#${name}?${new URLSearchParams(parameters)}`);
  for (const link of document.querySelectorAll('nav a'))
    link.ariaCurrent = link.hash === `#${name}` ? 'page' : null;

  const content = await PAGES[name](parameters, show).catch(error => {
    const notice = empty('This page could not be loaded', error.message);
    repeat(notice, 5000, show);
    return notice;
  });
  if (mine !== turn) return;
  put(main, content).dataset.page = name;
}

async function showHealth() {
  const [site, cameras] = await Promise.all([get('site'), get('cameras')]);
  const ailing = cameras.filter(needsAttention).length;
  const health = document.getElementById('health');

  put(document.getElementById('site'), site.name ?? 'fruitdet');
  document.title = site.name ? `${site.name} – fruitdet` : 'fruitdet';
  for (const element of [health, ...document.querySelectorAll('nav .live')]) element.hidden = !cameras.length;
  health.className = ailing ? 'bad' : 'good';
  put(health, ailing ? `${plural(ailing, 'camera')} to check` : `${plural(cameras.length, 'camera')}, all well`);
}

addEventListener('hashchange', () => {
  document.querySelector('dialog')?.close();
  show().then(() => scrollTo(0, 0));
});
show();
repeat(main, 5000, showHealth);
showHealth();
