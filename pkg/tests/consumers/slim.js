import { fetchAndExercise } from './exercise.js';
import * as memo from './node_modules/memo-decoder/dist/esm/slim.js';

await memo.init('./node_modules/memo-decoder/dist/memo-decoder.wasm');
console.log(await fetchAndExercise(memo));
