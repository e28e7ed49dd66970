// The only way that the page makes elements. Strings become text nodes, never markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: Event) => unknown)>} Attributes */

const SVG = 'http://www.w3.org/2000/svg';

/**
 * A function under `onclick` and the like is a listener; `--name` is a CSS property.
 *
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) continue;
    if (typeof value === 'function') element.addEventListener(name.slice('on'.length), value);
    else if (name.startsWith('--')) element.style.setProperty(name, String(value));
    else element.setAttribute(name, value === true ? '' : String(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  // An absent child keeps its place, so that `patch` still pairs up those after it.
  element.replaceChildren(...children.map((child) => child || new Comment()));
}

/**
 * Like `fill`, but keeps the nodes that are still right, and with them focus and selection.
 * Listeners are not compared, so one that changes needs an attribute that changes with it.
 *
 * @param {Element} element
 * @param {...Child} children
 */
export function patch(element, ...children) {
  patchChildren(element, h('div', {}, ...children));
}

/**
 * @param {Element} shown
 * @param {Element} wanted
 */
function patchChildren(shown, wanted) {
  const [before, after] = [[...shown.childNodes], [...wanted.childNodes]];
  for (const [index, next] of after.entries()) {
    const node = before[index];
    if (!node) shown.append(next);
    else if (node.isEqualNode(next)) continue;
    else if (node instanceof HTMLElement && next instanceof HTMLElement && isReusable(node, next)) {
      copyAttributes(node, next);
      patchChildren(node, next);
    } else node.replaceWith(next);
  }
  for (const surplus of before.slice(after.length)) surplus.remove();
}

/**
 * @param {HTMLElement} shown
 * @param {HTMLElement} wanted
 */
function isReusable(shown, wanted) {
  return shown.tagName === wanted.tagName && shown.tagName !== 'BUTTON';
}

/**
 * @param {HTMLElement} shown
 * @param {HTMLElement} wanted
 */
function copyAttributes(shown, wanted) {
  for (const name of shown.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    // The CSP allows styles through the object model only.
    if (name === 'style') shown.style.cssText = value;
    else if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`index.html has no #${id}`);
  return element;
}

/** @param {string} name One of the symbols in index.html. */
export function icon(name) {
  const [svg, use] = [document.createElementNS(SVG, 'svg'), document.createElementNS(SVG, 'use')];
  svg.setAttribute('class', 'icon');
  svg.setAttribute('aria-hidden', 'true');
  use.setAttribute('href', `#icon-${name}`);
  svg.append(use);
  return svg;
}
