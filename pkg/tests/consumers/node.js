import { readFileSync } from 'node:fs';
import * as memo from 'memo-decoder';
import { exercise } from './exercise.js';

console.log(JSON.stringify(exercise(memo, JSON.parse(readFileSync('rows.json', 'utf8')))));
