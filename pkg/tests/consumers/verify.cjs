const { MemoClient } = require('memo-decoder/client');

const txid = 'ab'.repeat(32);
const items = [{ txid, vout: 0, transaction: '00' }];
const fetch = async () => Response.json({ items, problems: [] });
const isLoaded = () => require.resolve('memo-decoder/verify') in require.cache;
const [memo, before] = [new MemoClient('http://127.0.0.1:1', { verify: true, fetch }), isLoaded()];
memo
  .recentPosts()
  .page()
  .then((page) => console.log(`${before} ${page.items[0].proof.status} ${isLoaded()}`));
