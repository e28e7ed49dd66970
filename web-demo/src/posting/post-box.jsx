// The text boxes above a list and under a post.

import { address } from '../account/session.js';
import { canPost, status } from '../host/connection.js';
import { Field } from '../ui/fields.jsx';
import { draftOf } from './draft.js';
import { OrderForm } from './order-form.jsx';
import { publishing } from './orders.js';
import { PollButton } from './poll-form.jsx';

/** @import { ActionInput } from '#pkg/slim.js' */

/** @param {{ topic?: string }} props */
export function PostBox({ topic }) {
  return topic === undefined ? (
    <Box
      name="post"
      label="Write a post"
      verb="Post"
      done="Posted"
      action={(text) => ({ action: 'post', text })}
      extra={<PollButton />}
    />
  ) : (
    <Box
      name={`topic-${topic}`}
      label="Write in this topic"
      verb="Post"
      done="Posted"
      action={(text) => ({ action: 'topicMessage', topic, text })}
    />
  );
}

/** @param {{ parent: string }} props */
export function ReplyBox({ parent }) {
  return (
    <Box
      name={`reply-${parent}`}
      label="Write a reply"
      verb="Reply"
      done="Replied"
      action={(text) => ({ action: 'reply', parent, text })}
    />
  );
}

/** @param {{ name: string, label: string, verb: string, done: string, action: (text: string) => ActionInput, extra?: import('preact').ComponentChildren }} props */
function Box({ name, label, action, ...form }) {
  const draft = draftOf(name, { text: '' });
  const text = draft.fields.text.trim();
  if (!status.value) return null;
  return (
    <div class={canPost.value && address.value ? 'post-box card stack tight' : undefined}>
      <OrderForm
        {...form}
        order={() => (text ? publishing(action(text)) : null)}
        draft={draft}
        isQuiet
      >
        <Field
          label={label}
          isLabelHidden
          placeholder={label}
          rows={2}
          dir="auto"
          {...draft.bind('text')}
        />
      </OrderForm>
    </div>
  );
}
