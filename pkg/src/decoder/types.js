// The decoder's types. tests/types.test.js holds the actions to the Rust table.

/** @typedef {string | Uint8Array | ArrayBuffer} Input Hex or bytes. */

/** @typedef {"mainnet" | "testnet" | "regtest"} Network */

/**
 * Other names for a network, a node's among them. All the test chains share their addresses.
 * @typedef {"main" | "test" | "testnet3" | "testnet4" | "test4" | "chipnet" | "chip" | "scalenet"
 *   | "scale"} ChainName
 */

/**
 * @typedef {object} NetworkOptions
 * @property {Network | ChainName | undefined} [network] Which addresses are read and written. Mainnet by default.
 */

/**
 * For each input, the locking script that it spends, or null if that is unknown.
 * @typedef {readonly (Input | { script: Input } | null | undefined)[]} SpentOutputs
 */

/** @typedef {NetworkOptions & { spent?: SpentOutputs | undefined }} TransactionOptions */

/**
 * `spent` has txids as its keys.
 * @typedef {NetworkOptions & { spent?: Record<string, SpentOutputs> | undefined }} BlockOptions
 */

/**
 * Bytes, or a `WebAssembly.Module`: a type that Node's declarations lack.
 * @typedef {Uint8Array | ArrayBuffer | object} WasmModule
 */

/** @typedef {string | URL | Request | Response | WasmModule} WasmSource */

/**
 * Bad UTF-8 shows as U+FFFD, and the bytes are then beside it, as in `textHex`.
 * @template {string} Name
 * @typedef {{ [_ in Name]: string } & { [_ in `${Name}Hex`]?: string }} TextField
 */

/**
 * Each action's fields. Txids are in display order, and addresses are CashAddr.
 * @typedef {object} ActionFields
 * @property {TextField<"name">} setName
 * @property {TextField<"text">} post
 * @property {{ parent: string } & TextField<"text">} reply
 * @property {{ post: string }} like
 * @property {TextField<"text">} setProfile
 * @property {{ address: string }} follow
 * @property {{ address: string }} unfollow
 * @property {TextField<"url">} setProfilePic
 * @property {{ post: string } & TextField<"text">} repost
 * @property {TextField<"topic" | "text">} topicMessage
 * @property {TextField<"topic">} topicFollow
 * @property {TextField<"topic">} topicUnfollow
 * @property {{ post: string } & TextField<"topic" | "text">} topicRepost
 * @property {{ pollType: number, optionCount: number } & TextField<"question">} pollCreate
 * @property {{ poll: string } & TextField<"text">} pollOption
 * @property {{ target: string } & TextField<"text">} pollVote
 * @property {{ address: string }} mute
 * @property {{ address: string }} unmute
 * @property {{ address: string } & TextField<"text">} linkRequest
 * @property {{ request: string } & TextField<"text">} linkAccept
 * @property {{ accept: string } & TextField<"text">} linkRevoke
 * @property {{ address: string } & TextField<"text">} send
 * @property {{ address: string } & TextField<"alias">} setAlias
 * @property {{ items: SaleItem[] }} tokenSell
 * @property {{ sale: string, items: SaleItem[] }} tokenOffer
 * @property {{ target: string, signatures: SaleSignature[] }} tokenSignature
 * @property {{ post: string, tokenTxid: string, tokenVout: number }} tokenPin
 */

/** @typedef {keyof ActionFields} ActionName */

/**
 * The actions whose `text` may be left out.
 * @typedef {"repost" | "topicRepost" | "pollVote" | "linkRequest" | "linkAccept" | "linkRevoke"
 *   | "send"} Commented
 */

/**
 * A decoded action, or with `Name` one kind of them. `code` is as in `6d02`.
 * @template {ActionName} [Name=ActionName]
 * @typedef {{ [N in Name]: { vout: number, code: string, action: N } & ActionFields[N] }[Name]} Action
 */

/**
 * What `encodeAction` takes. A decoded action is one.
 * @typedef {{ [N in ActionName]: { action: N } & (N extends Commented
 *   ? Omit<ActionFields[N], "text"> & { text?: string }
 *   : ActionFields[N]) }[ActionName]} ActionInput
 */

/**
 * An input (1) of a token sale, or tokens (even) or satoshis (odd) for the signer (2, 3), a P2PKH
 * address (4, 5) or a P2SH one (6, 7). Amounts are decimal.
 * @typedef {{ type: 1, txid: string, vout: number }
 *   | { type: 2 | 3, amount: string }
 *   | { type: 4 | 5 | 6 | 7, address: string, amount: string }} SaleItem
 */

/** @typedef {{ signature: string, pubkey: string | null }} SaleSignature In hex. */

/**
 * A Memo output that holds no action. `code` is null if the script ends before one.
 * @typedef {{ vout: number, code: string | null, message: string } & (
 *   | { error: "unknownAction", pushes: string[] }
 *   | { error: "malformedScript" | "pushCount" | "fieldLength" | "emptyText" }
 * )} Rejection
 */

/**
 * @typedef {object} DecodedScript
 * @property {Action[]} actions
 * @property {Rejection[]} errors
 */

/**
 * @typedef {object} DecodedTransaction
 * @property {string} txid
 * @property {string | null} signer The author's address.
 * @property {boolean} verified Whether the spent outputs settle the signer. If not, it may be forged.
 * @property {Action[]} actions
 * @property {Rejection[]} errors
 */

/**
 * `index` counts the block's transactions from 0; `offset` and `size` are in its bytes.
 * @typedef {DecodedTransaction & { index: number, offset: number, size: number }} BlockTransaction
 */

/**
 * @typedef {object} DecodedBlock
 * @property {string} hash
 * @property {string} previous
 * @property {number} time The miner's timestamp, in Unix milliseconds.
 * @property {number} transactionCount Memo or not.
 * @property {BlockTransaction[]} transactions Those with a Memo output, in block order.
 */

/**
 * @typedef {object} ParsedAddress
 * @property {string} address Lower-case CashAddr with its prefix, as the decoder writes it.
 * @property {"p2pkh" | "p2sh"} type
 * @property {string} hash In hex.
 * @property {string} script The locking script that pays it, in hex.
 */

/**
 * A `text` is pushed even when empty, and an `optionalText` need not be. `items` and `signatures`
 * take all remaining pushes, and the others one each.
 * @typedef {"nonEmptyText" | "text" | "optionalText" | "wireTxid" | "displayTxid" | "address"
 *   | "byte" | "vout" | "items" | "signatures"} FieldKind
 */

/**
 * @typedef {object} ActionLayout
 * @property {ActionName} action
 * @property {string} code
 * @property {number | null} textLimit The bytes that its texts may have together.
 * @property {{ name: string, kind: FieldKind }[]} fields In wire order.
 */

/**
 * @typedef {"invalidInput" | "invalidHex" | "tooLarge" | "truncated" | "nonMinimalSize"
 *   | "trailingBytes" | "invalidOption" | "invalidAddress" | "unknownAction" | "invalidField"
 *   | "emptyText" | "textTooLong" | "scriptTooLong" | "notInitialized" | "loadFailed"
 *   | "invalidProof" | "internal" | "notSlp" | "forbiddenOpcode" | "unknownTokenType"
 *   | "missingField" | "wrongSize" | "wrongValue" | "extraField" | "badNft"} ErrorCode
 */

export {};
