// A wallet for one Memo account. Its key never leaves the process.

import './index.js';

export * from './wallet/types.js';
export { MemoError } from './slim.js';
export { WalletError } from './wallet/error.js';
export { PATHS } from './wallet/keys.js';
export { Wallet } from './wallet/wallet.js';
