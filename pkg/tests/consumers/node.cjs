const memo = require('memo-decoder');
const rows = require('./rows.json');

import('./exercise.js').then(({ exercise }) => console.log(JSON.stringify(exercise(memo, rows))));
