// The JSON API, and things that are asked of it again and again.

export function address(path, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
  // A page that was opened with a password in its address may not fetch relative ones.
  return `${new URL(`api/${path}`, location.origin + location.pathname)}${query && `?${query}`}`;
}

async function call(url, options = {}) {
  const banner = document.getElementById('unreachable');
  const response = await fetch(url, {signal: AbortSignal.timeout(15000), ...options}).catch(() => null);
  banner.hidden = response !== null;
  if (!response) throw new Error('The box is not answering.');

  const answer = await response.json();
  if (!response.ok) throw new Error(`${answer.error[0].toUpperCase()}${answer.error.slice(1)}.`);
  return answer;
}

export const get = (path, parameters) => call(address(path, parameters));

export const send = (method, path, values = {}) =>
  call(address(path), {method, headers: {'Content-Type': 'application/json'}, body: JSON.stringify(values)});

// Calls `work` after each pause, for as long as `element` is on the page.
export async function repeat(element, milliseconds, work) {
  for (;;) {
    await new Promise(resolve => setTimeout(resolve, milliseconds));
    if (!element.isConnected) return;
    if (!document.hidden) await work().catch(() => {});  // the banner says so
  }
}

// Keeps the pictures in `element` live: one at a time, and only those on the screen, so that a slow
// network or a busy box lowers the rate and builds no queue.
export function keepLive(element) {
  repeat(element, 150, async () => {
    for (const image of element.querySelectorAll('img[data-camera]')) {
      const {top, bottom} = image.getBoundingClientRect();
      if (bottom <= 0 || top > innerHeight) continue;
      image.src = address('picture', {camera: image.dataset.camera, at: Date.now()});
      await image.decode().catch(() => {});
    }
  });
}
