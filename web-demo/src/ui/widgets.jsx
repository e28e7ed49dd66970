// Small parts that several views share.

import { Fragment } from 'preact';
import { explain } from './format.js';

/** @import { ComponentChildren as Children } from 'preact' */
/** @typedef {'' | 'good' | 'warning' | 'danger'} Tone */

/** @param {{ tone?: Tone, title?: string, children: Children }} props */
export function Badge({ tone = '', title, children }) {
  return (
    <span class={`badge ${tone}`} title={title}>
      {children}
    </span>
  );
}

/** @param {{ tone?: Tone, children: Children }} props */
export function Notice({ tone = '', children }) {
  return <p class={`notice ${tone}`}>{children}</p>;
}

/** @param {{ error: unknown }} props Of something that the user has just asked for. */
export function Failure({ error }) {
  return error ? (
    <p class="notice danger" role="alert">
      {explain(error)}
    </p>
  ) : null;
}

/** @param {{ title: string, aside?: Children, class?: string, children: Children }} props */
export function Card({ title, aside, class: more = '', children }) {
  return (
    <section class={`card stack ${more}`}>
      <div class="row apart">
        <h2>{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

/** @param {{ title: string, children: Children }} props */
export function Heading({ title, children }) {
  return (
    <div class="heading">
      <h1>{title}</h1>
      <p class="muted">{children}</p>
    </div>
  );
}

/** @param {{ rows: [string, Children][], class?: string }} props */
export function Facts({ rows, class: more = '' }) {
  return (
    <dl class={`facts ${more}`}>
      {rows.map(([term, value]) => (
        <Fragment key={term}>
          <dt>{term}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}

/** @param {{ onClick: () => unknown, class?: string, label?: string, title?: string, children: Children }} props */
export function Button({ onClick, class: more = '', label, title, children }) {
  return (
    <button
      type="button"
      class={`button ${more}`}
      aria-label={label}
      title={title}
      onClick={onClick}
    >
      {children}
    </button>
  );
}

/**
 * It is never `disabled`, which would drop the keyboard's focus.
 *
 * @param {{ isWaiting: boolean, describedBy?: string, children: Children }} props
 */
export function SubmitButton({ isWaiting, describedBy, children }) {
  return (
    <button class="button primary" aria-disabled={isWaiting} aria-describedby={describedBy}>
      {children}
    </button>
  );
}

/** @param {{ label: string, links: [text: string, href: string, isCurrent: boolean][], class?: string }} props */
export function Tabs({ label, links, class: more = '' }) {
  return (
    <nav class="row" aria-label={label}>
      {links.map(([text, href, isCurrent]) => (
        <a
          key={text}
          class={`button ${more}`}
          href={href}
          aria-current={isCurrent ? 'page' : undefined}
        >
          {text}
        </a>
      ))}
    </nav>
  );
}

/** @param {{ role: 'meter' | 'progressbar', label: string, value: number, max: number, text: string }} props */
export function Gauge({ role, label, value, max, text }) {
  return (
    <div
      class={value > max ? 'gauge danger' : 'gauge'}
      role={role}
      aria-label={label}
      aria-valuemin={0}
      aria-valuemax={max}
      aria-valuenow={Math.min(value, max)}
      aria-valuetext={text}
      style={{ '--share': max > 0 ? Math.min(value / max, 1) : 0 }}
    />
  );
}
