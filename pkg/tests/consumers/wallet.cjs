const { Wallet } = require('memo-decoder/wallet');

const options = { host: 'http://127.0.0.1:1', network: 'mainnet' };
Wallet.fromMnemonic(`${'abandon '.repeat(11)}about`, options).then((it) => console.log(it.address));
