/** Decodes each row, and then encodes and decodes each of its actions again. */
export function exercise(memo, rows) {
  const again = (action) => {
    try {
      const script = memo.encodeAction(action);
      return { script: memo.toHex(script), action: memo.decodeScript(script).actions[0] };
    } catch (error) {
      return { error: error.code };
    }
  };
  return rows.map(({ kind, hex }) => {
    const decoded = kind === 'tx' ? memo.decodeTransaction(hex) : memo.decodeScript(hex);
    return { decoded, encoded: decoded.actions.map(again) };
  });
}

export async function fetchAndExercise(memo) {
  const response = await fetch('/rows.json');
  return JSON.stringify(exercise(memo, await response.json()));
}
