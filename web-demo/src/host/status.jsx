// How the host is doing: in the bar, above the posts, and beside them.

import { useState } from 'preact/hooks';
import { count, duration, explain, number } from '../ui/format.js';
import { Card, Facts, Gauge, Notice } from '../ui/widgets.jsx';
import { NETWORKS, networkNamed } from '../vocabulary.js';
import { hostUrl, isPaused, state, status } from './connection.js';
import { HostForm } from './host-form.jsx';

/** @import { HostStatus } from '#pkg/client.js' */
/** @import { Tone } from '../ui/widgets.jsx' */

/** @type {Record<string, [Tone, string]>} */
const LABELS = {
  connecting: ['', 'Connecting'],
  lost: ['danger', 'Offline'],
  absent: ['', 'No host'],
  paused: ['', 'Paused'],
  ok: ['good', 'Live'],
  starting: ['warning', 'Starting'],
  catchingUp: ['warning', 'Syncing'],
  nodeUnreachable: ['danger', 'No node'],
  noPeers: ['danger', 'No peers'],
};

function condition() {
  if (state.value === 'lost' || !status.value) return state.value;
  if (status.value.status !== 'ok') return status.value.status;
  if (state.value !== 'live') return state.value;
  return isPaused.value ? 'paused' : 'ok';
}

export function ConnectionBadge() {
  const lacksPeers = condition() === 'nodeUnreachable' && status.value?.source === 'p2p';
  const [tone, label] = LABELS[lacksPeers ? 'noPeers' : condition()] ?? ['danger', 'Stuck'];
  return <span class={`badge connection ${tone}`}>{label}</span>;
}

export function HostProblem() {
  const heard = status.value;
  if (state.value === 'lost') {
    const what = heard
      ? 'The connection to the host is lost, so this may be out of date.'
      : `${hostUrl.value} does not answer.`;
    return (
      <div class="trouble">
        <Notice tone="danger">{what} Trying again…</Notice>
      </div>
    );
  }
  if (!heard) return null;
  if (heard.status === 'ok')
    return heard.backfill ? <Backfill {...heard.backfill} error={heard.backfillError} /> : null;
  return (
    <div class="trouble">
      {heard.status === 'catchingUp' && heard.nodeHeight !== null ? (
        <Progress {...heard} nodeHeight={heard.nodeHeight} />
      ) : (
        <Notice tone="warning">The feed may be behind. {explain(heard.reason)}</Notice>
      )}
    </div>
  );
}

/** @param {HostStatus & { nodeHeight: number }} props */
function Progress({ height, nodeHeight, startHeight }) {
  const before = (startHeight ?? 0) - 1;
  const [value, max] = [(height ?? before) - before, nodeHeight - before];
  const text = `${number(value)} of ${count(max, 'block')}`;
  return (
    <div class="card stack tight">
      <p class="row apart">
        <strong>The host is catching up with the chain</strong>
        <span class="muted">{text}</span>
      </p>
      <Gauge
        role="progressbar"
        label="Blocks indexed"
        value={Math.min(value, max)}
        max={max}
        text={text}
      />
    </div>
  );
}

/** @param {NonNullable<HostStatus['backfill']> & { error: string | null | undefined }} props */
function Backfill({ from, to, height, error }) {
  const [first] = useState({ height, time: Date.now() });
  const text = `${number(height - from)} of ${count(to - from, 'block')}`;
  const left =
    height > first.height &&
    height < to &&
    ((Date.now() - first.time) * (to - height)) / (height - first.height);
  return (
    <div class="backfill card stack tight">
      <p class="row apart">
        <strong>The host is filling in history</strong>
        <span class="muted">
          {text}
          {left && `, about ${duration(left)} left`}
        </span>
      </p>
      <Gauge
        role="progressbar"
        label="Older blocks fetched"
        value={height - from}
        max={to - from}
        text={text}
      />
      <p class="muted small">
        Until it is done, posts, names and follows from before block {number(to + 1)} are missing.{' '}
        {error && explain(error)}
      </p>
    </div>
  );
}

export function ReadOnlyNotice() {
  return (
    <Notice>
      This host does not broadcast, so you can read here and not post. Its operator can turn that on
      with <code>BROADCAST=true</code>, or you can change to another host.
    </Notice>
  );
}

export function HostCard() {
  const heard = status.value;
  const known = (/** @type {number | null} */ height) =>
    height === null ? 'None yet' : number(height);
  return (
    <Card title="Host" class="host tight">
      {heard && (
        <Facts
          class="figures"
          rows={[
            ['Network', heard.network ? NETWORKS[networkNamed(heard.network)] : 'Unknown'],
            ['Indexed block', known(heard.height)],
            [heard.source === 'p2p' ? 'Network’s block' : 'Node’s block', known(heard.nodeHeight)],
            ['Final block', known(heard.finalHeight)],
            ['Pending transactions', number(heard.mempool.pending)],
            ['Plugin', `${heard.plugin.name} ${heard.plugin.version}`],
          ]}
        />
      )}
      <details class="small">
        <summary>Change host: {new URL(hostUrl.value).host}</summary>
        <HostForm />
      </details>
    </Card>
  );
}
