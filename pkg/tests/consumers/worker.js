import { fetchAndExercise } from './exercise.js';
import * as memo from './node_modules/memo-decoder/dist/esm/slim.js';

addEventListener('message', async ({ data: module }) => {
  memo.initSync(module);
  postMessage(await fetchAndExercise(memo));
});
