// The page's one modal dialog. It belongs to no row, so a list may change under it.

import { signal } from '@preact/signals';
import { createContext } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Icon } from './icon.jsx';
import { Button } from './widgets.jsx';

/** @typedef {{ id: number, title: string, content: import('preact').ComponentChildren }} Opened */

const opened = signal(/** @type {Opened | null} */ (null));
let lastId = 0;

/** Closes the dialog that a component is in, if it is in one. */
export const CloseDialog = createContext(() => {});

/**
 * @param {Opened['title']} title
 * @param {Opened['content']} content
 */
export function openDialog(title, content) {
  opened.value = { id: ++lastId, title, content };
}

export function closeDialog() {
  document.querySelector('dialog')?.close();
}

export function DialogSlot() {
  return opened.value && <Dialog key={opened.value.id} {...opened.value} />;
}

/** @param {Opened} props */
function Dialog({ id, title, content }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => {
    dialog.current?.showModal();
    /** @type {HTMLElement | null | undefined} */ (
      dialog.current?.querySelector('input, textarea, .primary')
    )?.focus();
  }, []);
  // The browser's own closing gives the focus back to the opener.
  const close = () => dialog.current?.close();
  const onClose = () => {
    if (opened.value?.id === id) opened.value = null;
  };
  return (
    <dialog ref={dialog} class="card" aria-labelledby="dialog-title" onClose={onClose}>
      <div class="stack">
        <div class="row apart">
          <h2 id="dialog-title">{title}</h2>
          <Button class="square" label="Close" onClick={close}>
            <Icon name="close" />
          </Button>
        </div>
        <CloseDialog.Provider value={close}>{content}</CloseDialog.Provider>
      </div>
    </dialog>
  );
}
