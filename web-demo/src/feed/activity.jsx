// All that an account has done, and its links to other accounts.

import { link } from '../routes.js';
import { abbreviate, capitalize, count, words } from '../ui/format.js';
import { UserText } from '../ui/user-text.jsx';
import { Badge } from '../ui/widgets.jsx';
import { Entry, actionKey } from './entry.jsx';
import { LiveList } from './live-list.jsx';
import { TopicLink } from './topics.jsx';

/** @import { AccountAction, AccountLink } from '#pkg/client.js' */

const LINK_TONES = /** @type {const} */ ({ requested: '', active: 'good', revoked: 'danger' });

/** @param {{ address: string }} props */
export function ActionList({ address }) {
  return (
    <LiveList
      from={(api, options) => api.accountActions(address, options)}
      keyOf={actionKey}
      order="newest"
      empty="This account has done nothing yet."
    >
      {(action) => <ActionEntry action={action} />}
    </LiveList>
  );
}

/** @param {{ action: AccountAction }} props */
function ActionEntry({ action }) {
  /** @type {Record<string, unknown>} */
  const fields = action;
  const text = fields.text ?? fields.name ?? fields.question ?? fields.alias ?? fields.url;
  const isAboutPost = 'parent' in action || 'post' in action || 'poll' in action;
  return (
    <Entry action={action} kind="Action by">
      <p class="row">
        <strong>{words(action.action)}</strong>
        {'topic' in action && <TopicLink name={action.topic} />}
        {'address' in action && (
          <a class="mono" href={link('account', { address: action.address })}>
            {abbreviate(action.address)}
          </a>
        )}
        {isAboutPost && action.reference && (
          <a href={link('post', { txid: action.reference })}>The post</a>
        )}
        {!!action.satoshis && <Badge tone="good">{count(action.satoshis, 'sat')}</Badge>}
        <a class="small" href={link('inspect', { txid: action.txid })}>
          Inspect
        </a>
      </p>
      {typeof text === 'string' && <UserText text={text} />}
    </Entry>
  );
}

/** @param {{ address: string }} props */
export function LinkList({ address }) {
  return (
    <LiveList
      from={(api, options) => api.links(address, options)}
      keyOf={(it) => `${it.request} ${it.parent}`}
      order="newest"
      empty="No links to other accounts."
    >
      {(it) => <LinkEntry tie={it} />}
    </LiveList>
  );
}

/** @param {{ tie: AccountLink }} props */
function LinkEntry({ tie }) {
  const { account, state, request, accept, revoke } = tie;
  return (
    <Entry action={{ ...tie, txid: request, author: account }} kind="Link with">
      <p class="row">
        <strong>{account.address === tie.parent ? 'Parent' : 'Child'}</strong>
        <Badge tone={tie.pending ? 'warning' : LINK_TONES[state]}>
          {capitalize(state)}
          {tie.pending && ', pending'}
        </Badge>
        {Object.entries({ request, accept, revoke }).map(
          ([step, txid]) =>
            txid && (
              <a key={step} class="small" href={link('inspect', { txid })}>
                The {step}
              </a>
            ),
        )}
      </p>
    </Entry>
  );
}
