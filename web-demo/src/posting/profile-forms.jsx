// Setting a name, a profile and a picture. Each is an action of its own.

import { canPost } from '../host/connection.js';
import { openDialog } from '../ui/dialog.jsx';
import { Field } from '../ui/fields.jsx';
import { webUrl } from '../ui/user-text.jsx';
import { Button } from '../ui/widgets.jsx';
import { draftOf } from './draft.js';
import { OrderForm } from './order-form.jsx';
import { publishing } from './orders.js';

/** @import { Account } from '#pkg/client.js' */
/** @typedef {{ label: string, control: Record<string, unknown>, action: (text: string) => import('#pkg/slim.js').ActionInput }} Part */

/** @type {Record<'name' | 'profile' | 'picture', Part>} */
const PARTS = {
  name: {
    label: 'Name',
    control: { dir: 'auto' },
    action: (name) => ({ action: 'setName', name }),
  },
  profile: {
    label: 'About you',
    control: { dir: 'auto', rows: 3 },
    action: (text) => ({ action: 'setProfile', text }),
  },
  picture: {
    label: 'Web address of the picture',
    control: { inputMode: 'url', spellcheck: false, autocapitalize: 'off' },
    action(url) {
      if (url && !webUrl(url)) throw new Error('give a whole address, which starts with https://');
      return { action: 'setProfilePic', url };
    },
  },
};

/** @param {{ account: Account }} props */
export function ProfileButtons({ account }) {
  if (!canPost.value) return null;
  const parts = /** @type {(keyof typeof PARTS)[]} */ (Object.keys(PARTS));
  return (
    <div class="row">
      {parts.map((part) => (
        <Button
          key={part}
          onClick={() =>
            openDialog(`Set your ${part}`, <PartForm part={part} current={account[part] ?? ''} />)
          }
        >
          Set {part}
        </Button>
      ))}
    </div>
  );
}

/** @param {{ part: keyof typeof PARTS, current: string }} props */
function PartForm({ part, current }) {
  const { label, control, action } = PARTS[part];
  const draft = draftOf(part, { text: current });
  const text = draft.fields.text.trim();
  return (
    <OrderForm
      order={() => (text === current ? null : publishing(action(text)))}
      verb="Save"
      done={`Saved your ${part}`}
      draft={draft}
    >
      <Field
        label={label}
        autocomplete="off"
        hint={current && 'Leave it empty to clear it. What it was stays on the chain.'}
        {...control}
        {...draft.bind('text')}
      />
    </OrderForm>
  );
}
