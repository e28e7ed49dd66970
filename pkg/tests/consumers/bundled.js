import * as memo from 'memo-decoder';
import { fetchAndExercise } from './exercise.js';

fetchAndExercise(memo).then(console.log);
