// What the reader gives the inspector: hex or a file, and how to read it.

import { link } from '../routes.js';
import { fill, h, icon } from '../ui/dom.js';
import { count } from '../ui/format.js';
import { button, copyButton, labelled, select } from '../ui/widgets.js';
import { NETWORKS, networkNamed } from '../vocabulary.js';
import { EXAMPLES } from './examples.js';
import { fileBytes } from './inspect.js';
import { toBytes, toHex } from '../../memo-decoder/slim.js';

/** @import { Shape } from './inspect.js' */

const SHAPES = { '': 'Detect', transaction: 'Transaction', script: 'Script', block: 'Block' };
/** More than this makes a text box crawl, and a link that few programs pass on. */
const MOST_CHARACTERS = 60_000;
const UNKNOWN_OUTPUT = '-';

export class InspectorForm {
  #hex = h('textarea', {
    class: 'mono',
    rows: 3,
    spellcheck: 'false',
    autocapitalize: 'off',
    placeholder: 'Paste hex, or drop a file here',
  });
  #spent = h('textarea', { class: 'mono', rows: 2, spellcheck: 'false', autocapitalize: 'off' });
  #shape = select(SHAPES);
  #network = select(NETWORKS);
  #spentTitle = h('summary');
  #held = h('div', { class: 'row' });
  #share = copyButton('link', () => new URL(this.link, location.href).href);
  /** @type {(() => Uint8Array) | null} Input that is too long for the text box. */
  #large = null;
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    const picker = h('input', { type: 'file', class: 'spoken' });
    const examples = EXAMPLES.map(({ label, ...example }) => {
      const onclick = () => {
        this.set({ ...example, network: 'regtest' });
      };
      return h('button', { type: 'button', class: 'button chip', onclick }, label);
    });
    this.element = h(
      'section',
      { class: 'drop-zone card stack tight' },
      labelled('Transaction, script or block', this.#hex),
      this.#held,
      h(
        'div',
        { class: 'row', role: 'group', 'aria-label': 'Examples' },
        h('span', { class: 'muted small' }, 'Try'),
        ...examples,
      ),
      h(
        'div',
        { class: 'pair' },
        labelled('Read as', this.#shape),
        labelled('Network', this.#network),
      ),
      h(
        'div',
        { class: 'row' },
        h('label', { class: 'button' }, icon('file'), 'Open a file', picker),
        this.#share,
      ),
      h(
        'details',
        { class: 'small' },
        this.#spentTitle,
        labelled(
          `The locking script that each input spends, one a line; ${UNKNOWN_OUTPUT} if unknown`,
          this.#spent,
        ),
      ),
    );
    this.#listen(picker);
  }

  /** @param {{ hex?: string, spent?: string, network?: string, as?: string }} values As in `link`. */
  set({ hex = '', spent = '', network, as = '' }) {
    this.#spent.value = spent.replaceAll(',', '\n');
    this.#network.value = networkNamed(network);
    this.#shape.value = Object.hasOwn(SHAPES, as) ? as : '';
    this.#setText(hex);
  }

  /** Null if there is nothing to inspect. It throws on bad hex. */
  read() {
    const bytes = this.#large?.() ?? (this.#hex.value.trim() ? toBytes(this.#hex.value) : null);
    const shape = /** @type {Shape | ''} */ (this.#shape.value) || null;
    const spent = this.#spentLines().map((line) => (line === UNKNOWN_OUTPUT ? null : line));
    return (
      bytes && { bytes, shape, options: { network: networkNamed(this.#network.value), spent } }
    );
  }

  get link() {
    const hex = this.#hex.value.trim();
    const [network, spent, as] = [
      this.#network.value,
      this.#spentLines().join(','),
      this.#shape.value,
    ];
    return link('inspect', hex ? { network, as, hex, spent } : {});
  }

  /** @param {boolean} isInvalid */
  set invalid(isInvalid) {
    this.#hex.setAttribute('aria-invalid', String(isInvalid));
  }

  #spentLines() {
    return this.#spent.value
      .split('\n')
      .map((line) => line.trim())
      .filter(Boolean);
  }

  /** @param {HTMLInputElement} picker */
  #listen(picker) {
    for (const control of [this.#spent, this.#shape, this.#network]) {
      control.addEventListener('input', () => {
        this.#changed();
      });
    }
    this.#hex.addEventListener('input', () => {
      // They belong to the transaction that was there before.
      this.#spent.value = '';
      this.#hold(null);
    });
    this.#hex.addEventListener('paste', (event) => {
      const text = event.clipboardData?.getData('text') ?? '';
      if (text.length <= MOST_CHARACTERS) return;
      event.preventDefault();
      this.set({ hex: text, network: this.#network.value });
    });
    picker.addEventListener('change', () => {
      const [file] = picker.files ?? [];
      if (file) void this.#open(file);
      picker.value = '';
    });
  }

  /**
   * Anywhere on the page, since a file that missed would replace it.
   *
   * @param {AbortSignal} signal
   */
  acceptDrops(signal) {
    /** @param {DragEvent} event */
    const onDrag = (event) => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      this.element.classList.toggle('dragging', event.type === 'dragover');
      const [file] = event.dataTransfer.files;
      if (file && event.type === 'drop') void this.#open(file);
    };
    for (const type of /** @type {const} */ (['dragover', 'dragleave', 'drop'])) {
      document.addEventListener(type, onDrag, { signal });
    }
  }

  /** @param {File} file */
  async #open(file) {
    this.#spent.value = '';
    try {
      const bytes = fileBytes(new Uint8Array(await file.arrayBuffer()));
      if (bytes.length === 0) throw new Error(`${file.name} is empty`);
      if (2 * bytes.length <= MOST_CHARACTERS) this.#setText(toHex(bytes));
      else this.#hold(() => bytes, `${file.name}, ${count(bytes.length, 'byte')}`);
    } catch (error) {
      this.#hold(() => {
        throw error;
      }, file.name);
    }
  }

  /** @param {string} text */
  #setText(text) {
    if (text.length > MOST_CHARACTERS) {
      this.#hold(() => toBytes(text), `${count(text.length, 'character')} of text`);
      return;
    }
    this.#hex.value = text;
    this.#hold(null);
  }

  /**
   * @param {(() => Uint8Array) | null} large
   * @param {string} [description]
   */
  #hold(large, description) {
    this.#large = large;
    if (large) this.#hex.value = '';
    const clear = button(() => {
      this.#setText('');
      this.#hex.focus();
    }, 'Clear');
    fill(this.#held, h('span', {}, `Reading ${description ?? ''}`), clear);
    this.#held.hidden = !large;
    this.#changed();
  }

  #changed() {
    const given = this.#spentLines().length;
    this.#spentTitle.textContent = `Spent outputs: ${given > 0 ? `${given} given` : 'none given'}`;
    this.#share.hidden = this.#hex.value.trim() === '';
    this.#onChange();
  }
}
