import { canPost } from '../host/connection.js';
import { openDialog } from '../ui/dialog.jsx';
import { Field, Select } from '../ui/fields.jsx';
import { Icon } from '../ui/icon.jsx';
import { Button } from '../ui/widgets.jsx';
import { draftOf } from './draft.js';
import { OrderForm } from './order-form.jsx';

const TYPES = { 1: 'One option', 2: 'Several options' };

export function PollButton() {
  return canPost.value ? (
    <Button onClick={() => openDialog('Make a poll', <PollForm />)}>
      <Icon name="poll" />
      Make a poll
    </Button>
  ) : null;
}

function PollForm() {
  const draft = draftOf('poll', { question: '', type: '1', options: ['', ''] });
  const { type, options: typed } = draft.fields;
  const [question, options] = [
    draft.fields.question.trim(),
    typed.map((it) => it.trim()).filter(Boolean),
  ];
  // A further box appears once all are in use.
  const boxes = typed.every((it) => it.trim()) ? [...typed, ''] : typed;
  return (
    <OrderForm
      order={() =>
        question && options.length >= 2
          ? { kind: 'poll', question, options, pollType: Number(type) }
          : null
      }
      verb="Publish the poll"
      done="Published the poll"
      draft={draft}
    >
      <Field label="Question" rows={2} dir="auto" {...draft.bind('question')} />
      {boxes.map((option, index) => (
        <Field
          key={index}
          label={`Option ${index + 1}${index < 2 ? '' : ' (optional)'}`}
          dir="auto"
          autocomplete="off"
          value={option}
          onValue={(text) => draft.set({ options: boxes.with(index, text) })}
        />
      ))}
      <Select label="A voter may choose" choices={TYPES} {...draft.bind('type')} />
    </OrderForm>
  );
}
