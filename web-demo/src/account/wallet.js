// What only an account's owner needs. It is loaded on demand.

export { encode as encodeQr } from 'uqr';
export { PATHS } from '#pkg/wallet/keys.js';
export { Wallet } from '#pkg/wallet/wallet.js';
