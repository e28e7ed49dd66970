// A post's "Verify" dialog: each step of its proof in plain words, and what no proof shows.

import { network } from '../host/connection.js';
import { openDialog } from '../ui/dialog.jsx';
import { abbreviate, capitalize, count, explain, moment, number } from '../ui/format.js';
import { useResult } from '../ui/hooks.js';
import { Icon } from '../ui/icon.jsx';
import { Notice } from '../ui/widgets.jsx';
import { examine } from './examine.js';

/** @import { ComponentChildren as Children } from 'preact' */
/** @import { Post } from '#pkg/client.js' */
/** @import { Action } from '#pkg/slim.js' */
/** @import { Examination } from './examine.js' */

/** @param {Post} post */
export function offerProof(post) {
  openDialog('Verify this post', <ProofView post={post} />);
}

/** @param {{ post: Post }} props */
function ProofView({ post }) {
  const { value: found, error } = useResult(() => examine(post), [post]);
  return (
    <>
      <div role="status">
        {found ? (
          <Verdict {...found} />
        ) : error ? (
          <Notice tone="warning">
            Not verified: the host gave no proof, so this post is only its word. {explain(error)}
          </Notice>
        ) : (
          <p class="muted">Fetching the proof…</p>
        )}
      </div>
      {found && <Steps post={post} {...found} />}
      {found && <Limits />}
    </>
  );
}

/** @type {(action: Action) => string[]} */
const textOf = (it) => ('text' in it ? [it.text] : 'question' in it ? [it.question] : []);

/** @param {Examination} props */
function Verdict({ proven, failure, missing }) {
  if (failure) {
    const signed = proven?.author && proven.actions.flatMap(textOf).join('\n');
    return (
      <Notice tone="danger">
        Do not trust this post: its proof fails.
        {signed && (
          <>
            {' '}
            What <code>{proven.author}</code> signed is: <q dir="auto">{signed}</q>
          </>
        )}
      </Notice>
    );
  }
  if (missing)
    return (
      <Notice tone="warning">
        Its author signed this post, but a part is not verified. {capitalize(missing)}.
      </Notice>
    );
  return (
    <Notice tone="good">
      Verified in this browser: its author signed this post
      {proven?.mined ? ', and it was mined.' : '. It is not mined yet.'} The author is{' '}
      <code>{proven?.author}</code>, whatever name is shown.
    </Notice>
  );
}

/** @param {Examination & { post: Post }} props */
function Steps({ post, proof, proven, failure }) {
  const mined = proven?.mined;
  /** @type {[step: string, title: string, meaning: Children][]} */
  const block = [
    [
      'branch',
      'It is in a block',
      `${count(proof.block?.branch?.length ?? 0, 'hash', 'hashes')} lead from the transaction to the block’s header.`,
    ],
    [
      'header',
      'The block has its work',
      <>
        {mined &&
          `It was mined on ${moment(mined.time)}, at a difficulty of ${mined.difficulty < 1 ? 'under 1' : number(Math.round(mined.difficulty))}. `}
        {network.value === 'mainnet'
          ? 'Faking that takes costly mining.'
          : 'This is a test chain, where anyone can make such a block.'}
      </>,
    ],
  ];
  /** @type {typeof block} */
  const steps = [
    [
      'transaction',
      'The transaction is whole',
      <>
        Its bytes hash to <code>{abbreviate(post.txid)}</code>.
      </>,
    ],
    [
      'parents',
      'It spends the author’s coin',
      'The earlier transaction that it names pays that coin to one key.',
    ],
    [
      'signature',
      'That key signed all of it',
      proven?.author ? (
        <>
          The signature is valid for <code>{proven.author}</code>.
        </>
      ) : (
        'The signature is valid.'
      ),
    ],
    ...(proof.block === null ? [] : block),
    [
      'post',
      'The host shows what was signed',
      'The author, the text and what it refers to are the same as on this page.',
    ],
  ];
  // With no author, there was no coin or signature to pass.
  const failed =
    proven?.author === null
      ? { step: 'parents', reason: 'nobody’s key has signed all of it' }
      : failure;
  const last = failed ? steps.findIndex(([step]) => step === failed.step) : steps.length;
  return (
    <ol class="steps">
      {steps.map(([step, title, meaning], index) => {
        const state = index < last ? 'passed' : index === last ? 'failed' : 'skipped';
        return (
          <li key={step} class={state}>
            <Icon name={state === 'passed' ? 'check' : state === 'failed' ? 'close' : 'minus'} />
            <div>
              <strong>
                <span class="spoken">{capitalize(state)}: </span>
                {title}
              </strong>
              <p class="muted small">
                {state === 'passed'
                  ? meaning
                  : state === 'failed'
                    ? `No: ${failed?.reason}.`
                    : 'Not checked.'}
              </p>
            </div>
          </li>
        );
      })}
    </ol>
  );
}

function Limits() {
  return (
    <div class="limits small">
      <h3>What a proof does not show</h3>
      <ul class="muted">
        <li>That the block is in the best chain.</li>
        <li>That nothing was left out: a host can still hide a post.</li>
        <li>That the name, the picture, the counts or a pending post’s time are right.</li>
        <li>That this page is honest. To be sure, load it from somewhere else than the host.</li>
      </ul>
    </div>
  );
}
