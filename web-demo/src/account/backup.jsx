// Leads the owner of a new account to write its seed phrase down.

import { useContext, useState } from 'preact/hooks';
import { link } from '../routes.js';
import { toast } from '../ui/announce.js';
import { CloseDialog, openDialog } from '../ui/dialog.jsx';
import { EXACT, Field } from '../ui/fields.jsx';
import { useFocus, useSubmit } from '../ui/hooks.js';
import { Button, Card, Failure, Notice, SubmitButton } from '../ui/widgets.jsx';
import { account, markBackedUp } from './session.js';

const WORDS_ASKED = 3;

export function BackupReminder() {
  if (account.value?.isBackedUp !== false) return null;
  return (
    <Notice tone="warning">
      Only this browser has your account. <a href={link('wallet')}>Write down its seed phrase</a>.
    </Notice>
  );
}

/** @param {{ mnemonic: string }} props */
export function SeedWords({ mnemonic }) {
  return (
    <ol class="seed" translate={false} aria-label="Seed phrase">
      {mnemonic.split(' ').map((word) => (
        <li>{word}</li>
      ))}
    </ol>
  );
}

/**
 * The words are in a dialog, since this page is the one that its owner shows to a payer.
 *
 * @param {{ mnemonic: string }} props
 */
export function BackupCard({ mnemonic }) {
  return (
    <Card title="Back up your account" class="attention tight">
      <p>
        Its seed phrase is the only way back to it and its coins, if this browser’s data is lost.
      </p>
      <div class="row">
        <Button
          class="primary"
          onClick={() => openDialog('Your seed phrase', <Backup mnemonic={mnemonic} />)}
        >
          Show the seed phrase
        </Button>
      </div>
    </Card>
  );
}

/** @param {{ mnemonic: string }} props */
function Backup({ mnemonic }) {
  const [isChecking, setChecking] = useState(false);
  if (isChecking) return <Check words={mnemonic.split(' ')} onBack={() => setChecking(false)} />;
  return (
    <>
      <p>Put these words on paper, in this order, and show them to nobody.</p>
      <SeedWords mnemonic={mnemonic} />
      <div class="row">
        <Button class="primary" onClick={() => setChecking(true)}>
          I have written them down
        </Button>
      </div>
    </>
  );
}

/** @param {{ words: string[], onBack: () => void }} props */
function Check({ words, onBack }) {
  const share = words.length / WORDS_ASKED;
  const [places] = useState(() =>
    Array.from({ length: WORDS_ASKED }, (_, part) => Math.floor(share * (part + Math.random()))),
  );
  const [typed, setTyped] = useState(/** @type {Record<number, string>} */ ({}));
  const [first, close] = [useFocus(), useContext(CloseDialog)];
  const { onSubmit, error } = useSubmit(() => {
    const wrong = places.find((place) => typed[place]?.trim().toLowerCase() !== words[place]);
    if (wrong !== undefined)
      throw new Error(
        `that is not word ${wrong + 1}: look at the words again, and put your copy right`,
      );
    close();
    document.querySelector('main')?.focus();
    markBackedUp();
    toast('Your seed phrase is backed up');
  });
  return (
    <form class="stack" onSubmit={onSubmit}>
      <p>Type these words from your copy.</p>
      <div class="pair">
        {places.map((place, index) => (
          <Field
            key={place}
            label={`Word ${place + 1}`}
            {...EXACT}
            ref={index === 0 ? first : undefined}
            value={typed[place] ?? ''}
            onValue={(word) => setTyped({ ...typed, [place]: word })}
          />
        ))}
      </div>
      <Failure error={error} />
      <div class="row">
        <SubmitButton isWaiting={false}>Check</SubmitButton>
        <Button onClick={onBack}>Show the words again</Button>
      </div>
    </form>
  );
}
