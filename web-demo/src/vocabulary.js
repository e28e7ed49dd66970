// Words for what the decoder names. The layouts themselves come from the decoder.

export const NETWORKS = { mainnet: 'Mainnet', testnet: 'Testnet', regtest: 'Regtest' };

/**
 * @param {string | null | undefined} name Ours, or a node's name for its chain.
 * @returns {keyof typeof NETWORKS}
 */
export function networkNamed(name) {
  if (name === 'regtest') return name;
  return name && /^(test|chip|scale)/.test(name) ? 'testnet' : 'mainnet';
}

/** @type {Record<string, string>} */
export const ACTION_NOTES = {
  setName: 'Sets the signer’s name. An empty one clears it.',
  post: 'Publishes a post, which is known by its txid.',
  reply: 'Answers a post.',
  like: 'Likes a post. Whatever the transaction pays its author is a tip.',
  setProfile: 'Sets the signer’s profile text. An empty one clears it.',
  follow: 'Follows an account.',
  unfollow: 'Stops following an account.',
  setProfilePic: 'Sets the signer’s picture. An empty URL clears it.',
  repost: 'Shares a post, with or without a comment.',
  topicMessage: 'Publishes a post in a topic.',
  topicFollow: 'Follows a topic.',
  topicUnfollow: 'Stops following a topic.',
  topicRepost: 'Shares a post in a topic, with or without a comment.',
  pollCreate: 'Opens a poll. Each option is an action of its own.',
  pollOption: 'Adds an option to a poll.',
  pollVote: 'Votes for an option, with or without a comment.',
  mute: 'Hides an account from the signer.',
  unmute: 'Stops hiding an account.',
  linkRequest: 'Asks an account to adopt the signer’s key.',
  linkAccept: 'Accepts a request to link two keys.',
  linkRevoke: 'Ends a link between two keys.',
  send: 'Puts a note on a payment that the same transaction makes.',
  setAlias: 'Sets the signer’s own label for an account. An empty one clears it.',
  tokenSell: 'Lists tokens for sale.',
  tokenOffer: 'Bids on a token sale.',
  tokenSignature: 'Publishes signatures for a token sale or offer.',
  tokenPin: 'Pins the tokens in one output to a post.',
};

/** @type {Record<string, string>} */
export const FIELD_NOTES = {
  accept: 'The txid of the acceptance that made the link.',
  address: 'The account that the action is about.',
  alias: 'The label for that account.',
  items: 'The inputs and outputs that the sale proposes, each opened by its type.',
  name: 'The name to show. Anyone may take any name.',
  optionCount: 'How many options the poll will have.',
  parent: 'The txid of the post that this answers.',
  poll: 'The txid of the poll.',
  pollType: '1 allows one choice, 2 several, and 3 is ranked.',
  post: 'The txid of the post.',
  question: 'What the poll asks.',
  request: 'The txid of the link request.',
  sale: 'The txid of the sale.',
  signatures: 'Each signature may be followed by its public key.',
  target: 'The txid of the option, sale or offer.',
  text: 'What the signer wrote.',
  tokenTxid: 'The txid of the transaction that holds the tokens.',
  tokenVout: 'Which of its outputs holds them.',
  topic: 'The topic’s name, which is case-sensitive.',
  url: 'Where the picture is.',
};

/** @type {Record<number, string>} */
export const TOKEN_TYPES = { 1: 'Fungible token', 65: 'NFT', 129: 'Group of NFTs' };
