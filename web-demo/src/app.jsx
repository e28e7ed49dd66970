// Shows the view that the page's address names.

import { useErrorBoundary, useLayoutEffect, useRef } from 'preact/hooks';
import { AccountView } from './account/view.jsx';
import { Bar, Tools } from './bar.jsx';
import { ComposerView } from './composer/view.jsx';
import { loadDecoder } from './decoder.js';
import { FeedView } from './feed/view.jsx';
import { hostUrl } from './host/connection.js';
import { loadSlp } from './inspector/slp.jsx';
import { InspectorView } from './inspector/view.jsx';
import { route } from './routes.js';
import { announcement, toastText } from './ui/announce.js';
import { DialogSlot, closeDialog } from './ui/dialog.jsx';
import { explain } from './ui/format.js';
import { useResult } from './ui/hooks.js';
import { Notice } from './ui/widgets.jsx';

/** @import { Route } from './routes.js' */

/** These need the decoder, and no host. */
const TOOLS = new Map([
  ['inspect', InspectorView],
  ['compose', ComposerView],
]);

const GROWING_MS = 3000;

export function App() {
  const main = useRef(/** @type {HTMLElement | null} */ (null));
  const { page, visit } = route.value;
  const isTool = TOOLS.has(page);
  useHeading(main, visit);
  useScroll(route.value);
  return (
    <>
      <Bar onSkip={() => main.current?.focus()} />
      <main ref={main} tabIndex={-1}>
        <View key={isTool ? visit : `${visit} ${hostUrl.value}`} {...route.value} />
      </main>
      <footer>
        <Tools />
      </footer>
      <DialogSlot />
      <div class="spoken" aria-live="polite">
        {announcement}
      </div>
      <div class="toast" id="toast" aria-live="polite">
        {toastText.value}
      </div>
    </>
  );
}

/** @param {Route} props */
function View(props) {
  const Tool = TOOLS.get(props.page);
  const [crash] = useErrorBoundary(reportError);
  const { value: isReady, error = crash } = useResult(
    async () => Tool && Promise.all([loadDecoder(), Tool === InspectorView && loadSlp()]),
    [],
  );
  if (error) {
    return (
      <div class="stack">
        <h1>This view did not load</h1>
        <Notice tone="danger">{explain(error)}</Notice>
      </div>
    );
  }
  if (Tool) return isReady ? <Tool {...props} /> : null;
  return props.page === 'wallet' ? <AccountView {...props} /> : <FeedView {...props} />;
}

/**
 * Names the tab after the view's heading, and gives a new view's heading the focus, since a screen
 * reader would not notice it otherwise. A heading may come late, and change.
 *
 * @param {{ current: HTMLElement | null }} main
 * @param {number} visit
 */
function useHeading(main, visit) {
  useLayoutEffect(() => {
    // Nothing behind an open dialog can take the focus.
    closeDialog();
    let wantsFocus = visit > 0;
    const update = () => {
      const heading = main.current?.querySelector('h1');
      document.title = heading ? `${heading.textContent} · Memo` : 'Memo';
      if (!heading || !wantsFocus) return;
      wantsFocus = false;
      heading.tabIndex = -1;
      heading.focus({ preventScroll: true });
    };
    const observer = new MutationObserver(update);
    if (main.current)
      observer.observe(main.current, { childList: true, characterData: true, subtree: true });
    update();
    return () => observer.disconnect();
  }, [visit]);
}

/**
 * A list comes after its view, so a place further down is reached once the page has grown.
 *
 * @param {Route} route
 */
function useScroll({ visit, place: { scroll } }) {
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => {
      scrollTo(0, scroll);
      if (scrollY >= scroll - 1) observer.disconnect();
    });
    observer.observe(document.body);
    const timer = setTimeout(() => observer.disconnect(), GROWING_MS);
    return () => {
      observer.disconnect();
      clearTimeout(timer);
    };
  }, [visit]);
}
