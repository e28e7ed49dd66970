import { toast } from './announce.js';
import { Icon } from './icon.jsx';
import { Button } from './widgets.jsx';

/** @param {{ what: string, text: string, class?: string }} props */
export function CopyButton({ what, text, class: more = '' }) {
  const copy = async () => {
    const isCopied = isSecureContext
      ? await navigator.clipboard.writeText(text).then(
          () => true,
          () => copyBySelection(text),
        )
      : copyBySelection(text);
    toast(isCopied ? `Copied the ${what}` : 'The browser did not allow copying');
  };
  return (
    <Button class={more} onClick={copy}>
      <Icon name="copy" />
      Copy {what}
    </Button>
  );
}

/**
 * A host on a local network is plain HTTP, where there is no clipboard API.
 *
 * @param {string} text
 */
function copyBySelection(text) {
  /** @param {ClipboardEvent} event */
  const supply = (event) => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  };
  document.addEventListener('copy', supply);
  const isCopied = document.execCommand('copy');
  document.removeEventListener('copy', supply);
  return isCopied;
}
