// A post, between its ancestors and its replies.

import { ApiError } from '#pkg/client.js';
import { useLive } from '../host/live.js';
import { ReplyBox } from '../posting/post-box.jsx';
import { explain } from '../ui/format.js';
import { Notice } from '../ui/widgets.jsx';
import { actionKey } from './entry.jsx';
import { LiveList } from './live-list.jsx';
import { PostEntry } from './post.jsx';

/** @import { Post } from '#pkg/client.js' */

/** Deeper replies are indented no further, and say what they answer. */
const DEEPEST_INDENT = 4;
const GONE =
  'The host has no such post. It was retracted, has not arrived yet, or is by someone whom you mute.';

/** @param {import('../routes.js').Route} props */
export function Thread({ query }) {
  const txid = query.get('txid') ?? '';
  const { value: post, error } = useLive((api, signal) => api.post(txid, { signal }));
  const isGone = error instanceof ApiError && error.code === 'notFound';
  return (
    <>
      <h1>Thread</h1>
      <div role="status">
        {!post && !!error && <Notice tone="warning">{isGone ? GONE : explain(error)}</Notice>}
      </div>
      {post && (
        <>
          <ol class="list card flush">
            {[...post.ancestors, post].map((it, index) => (
              <li key={it.txid}>
                <PostEntry
                  post={it}
                  showsParent={index === 0}
                  class={it === post ? 'subject' : ''}
                />
              </li>
            ))}
          </ol>
          <ReplyBox parent={post.txid} />
          <section class="stack tight">
            <h2>Replies</h2>
            <LiveList
              from={(api, options) => api.thread(txid, options)}
              keyOf={actionKey}
              order="tree"
              empty="No replies yet."
            >
              {(reply, all) => {
                const depth = depthOf(reply, all);
                return (
                  <PostEntry post={reply} showsParent={depth > 0} class="reply" depth={depth} />
                );
              }}
            </LiveList>
          </section>
        </>
      )}
    </>
  );
}

/**
 * @param {Post} reply
 * @param {Post[]} replies
 */
function depthOf(reply, replies) {
  const above = (/** @type {Post} */ post) =>
    replies.find(({ txid }) => txid === post.parent?.txid);
  let depth = 0;
  for (let post = above(reply); post && depth < DEEPEST_INDENT; post = above(post)) depth++;
  return depth;
}
