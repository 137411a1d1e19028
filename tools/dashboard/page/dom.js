// The page's building blocks. Text only ever enters the document as text nodes.

const SVG = 'http://www.w3.org/2000/svg';

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (name === 'style') Object.assign(element.style, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? '' : value);
  }
  return put(element, children);
}

// Children may be nested in arrays, and false or null ones are left out.
export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(child => child != null && child !== false));
  return element;
}

// h('p.note', {title: 'x'}, 'text'); the attributes may be left out.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return fill(element, attributes, children);
}

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS(SVG, tag), attributes, children);

export const heading = (title, subtitle, ...tools) =>
  h('header.heading', h('div', h('h1', title), h('p.muted', subtitle)), h('div.tools', tools));

export const card = (title, tools, ...content) =>
  h('section.card', h('header', h('h2', title), h('div.tools', tools)), content);

export const badge = (tone, text) => h(`span.badge.${tone}`, text);

export const empty = (title, text) => h('div.empty', h('h2', title), h('p.muted', text));

export const download = (text, href) => h('a.button', {href, download: true}, text);

export const facts = pairs =>
  h('dl.facts', pairs.filter(Boolean).map(([name, value]) => h('div', h('dt', name), h('dd', value))));

// Each column is [title, a function from an item to its cell, classes].
export function table(columns, items) {
  return h('div.scroll', h('table',
    h('thead', h('tr', columns.map(([title, , kind = '']) => h(`th${kind}`, title)))),
    h('tbody', items.map(item =>
      h('tr', columns.map(([, cell, kind = '']) => h(`td${kind}`, cell(item))))))));
}

export const field = (label, control) => h('label.field', h('span', label), control);

export const input = (label, name, value, attributes = {}) =>
  field(label, h('input', {name, value, autocomplete: 'off', ...attributes}));

// Each option is [value, text].
export const select = (name, options, chosen, attributes = {}) =>
  h('select', {name, ...attributes},
    options.map(([value, text]) => h('option', {value, selected: value === chosen}, text)));

let suggestionLists = 0;

// Free text, with suggestions.
export function suggesting(label, name, value, suggestions) {
  const id = `suggestions-${++suggestionLists}`;
  const result = input(label, name, value, {list: id});
  result.append(h('datalist', {id}, suggestions.map(text => h('option', {value: text}))));
  return result;
}

let toastTimer;

export function toast(text, tone = 'good') {
  const element = put(document.getElementById('toast'), text);
  Object.assign(element, {className: tone, hidden: false});
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => { element.hidden = true; }, 5000);
}

// A click handler that shows what went wrong, and takes no second click meanwhile.
export const action = work => async event => {
  const button = event.submitter ?? event.currentTarget;
  const problem = button.closest('form')?.querySelector('.problem');
  event.preventDefault();
  button.disabled = true;
  try {
    await work(event);
    if (problem) put(problem);
  } catch (error) {
    if (problem) put(problem, error.message);
    else toast(error.message, 'bad');
  } finally {
    button.disabled = false;
  }
};

// `submit` gets the values by name.
export const form = (submit, ...content) =>
  h('form', {onsubmit: action(event => submit(Object.fromEntries(new FormData(event.target))))},
    content, h('p.problem', {role: 'alert'}));

export function dialog(title, ...content) {
  const element = h('dialog', {onclose: () => element.remove()},
    h('header', h('h2', title), h('button.quiet', {onclick: () => element.close()}, 'Close')), content);
  document.body.append(element);
  element.showModal();
  return element;
}
