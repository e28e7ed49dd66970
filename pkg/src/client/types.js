// The client's types. tests/types.test.js holds the replies to the host's OpenAPI document.
// Times are Unix milliseconds and amounts are satoshis. Counts are of mined actions only.

/** @import { Action, ActionName, ChainName, DecodedTransaction, Network } from "../decoder/types.js" */
/** @import { SlpHolding, SlpVerdict } from "./token-types.js" */
/** @import { Mined } from "../verify/types.js" */
/** @import { ApiError } from "./http.js" */
/** @import { LiveFeed } from "./feed.js" */

/** @typedef {(url: URL, init: { signal: AbortSignal | null, method?: string, headers?: Record<string, string>, body?: string }) => Promise<Response>} Fetch */

/**
 * @typedef {object} ClientOptions
 * @property {string | undefined} [viewer] The address whose mutes and likes apply.
 * @property {Fetch} [fetch] In place of the global one.
 * @property {boolean | "drop" | undefined} [verify] Holds each post, and each event's action, to its proof.
 *   `true` sets `proof` and `verified` by the outcome, and `"drop"` also leaves out what is not proven.
 * @property {Network | ChainName | undefined} [network] For `verify`. Without it, mainnet, unless the host is on this machine.
 * @property {number | undefined} [minDifficulty] For `verify`, to raise the floor.
 */

/**
 * @typedef {object} RequestOptions
 * @property {string | undefined} [viewer] In place of the client's.
 * @property {AbortSignal | undefined} [signal]
 */

/**
 * `limit` is a page's size, from 1 to 100, and `cursor` is where to start.
 * @typedef {RequestOptions & { limit?: number | undefined, cursor?: string | undefined }} ListOptions
 */

/**
 * By the `time` that each item shows, with `until` left out. Each is Unix milliseconds, a `Date`, or RFC 3339.
 * @typedef {{ since?: number | string | Date | undefined, until?: number | string | Date | undefined }} TimeRange
 */

/** @typedef {ListOptions & TimeRange} TimedListOptions */

/** @typedef {"day" | "week" | "month"} Period */

/** @typedef {"badRequest" | "notFound" | "unavailable" | "network" | "badResponse"} ApiErrorCode */

/**
 * @template Item
 * @typedef {{ items: Item[], next: string | null }} Page
 */

/** @typedef {"pending" | "confirmed" | "final"} Status */

/**
 * While pending, `height` is null and `time` is when the host first saw it.
 * @typedef {{ status: Status, height: number | null, time: number }} Timing
 */

/**
 * @typedef {object} Author
 * @property {string} address
 * @property {string | null} name
 * @property {string | null} picture As its owner wrote it: it may have any scheme, or be no URL.
 * @property {string[]} pending Which of `name`, `picture` and `profile` are not mined yet.
 */

/** @typedef {{ txid: string, vout: number, author: Author, verified: boolean } & Timing} Stamp */

/**
 * Another post in brief. `author` and `text` are null if it is unknown or muted, and in events.
 * @typedef {{ txid: string, author: Author | null, text: string | null, muted: boolean }} Reference
 */

/**
 * @typedef {Stamp & {
 *   action: "post" | "reply" | "topicMessage" | "repost" | "topicRepost" | "pollCreate",
 *   text: string,
 *   textHex?: string | null,
 *   truncated?: boolean,
 *   topic: string | null,
 *   parent: Reference | null,
 *   repostOf: Reference | null,
 *   poll: Poll | null,
 *   counts: { likes: number, replies: number, reposts: number },
 *   tips: number,
 *   liked: boolean | null,
 *   proof?: Finding,
 * }} Post
 */

/**
 * What `verify` has found. `unavailable` means that the host gave no proof.
 * @typedef {{ status: "valid" | "invalid" | "unavailable", reason: string | null, mined: Mined | null }} Finding
 */

/**
 * @typedef {object} Proof
 * @property {string} txid
 * @property {string} transaction
 * @property {string[]} parents
 * @property {{ height: number, hash: string, header: string, index: number, branch: string[] } | null} block
 */

/** @typedef {{ items: Proof[], problems: { txid: string, code: string, detail: string }[] }} Proofs */

/** @typedef {Post & { ancestors: Post[] }} PostInContext */

/** @typedef {{ pollType: number, optionCount: number, options: PollOption[], unassignedVotes: number }} Poll */

/** @typedef {Timing & { txid: string, text: string, votes: number }} PollOption */

/** @typedef {Stamp & { option: string | null, text: string }} Vote */

/** @typedef {Stamp & { satoshis: number | null }} Like */

/** @typedef {Stamp & { address: string, recipient: Author | null, satoshis: number | null, text: string }} Send */

/** @typedef {"reply" | "like" | "repost" | "vote" | "follow" | "send" | "mention"} NotificationType */

/**
 * @typedef {Stamp & {
 *   type: NotificationType,
 *   target: Reference | null,
 *   text: string | null,
 *   satoshis: number | null,
 * }} Notification
 */

/**
 * @typedef {Author & {
 *   profile: string | null,
 *   counts: { followers: number, following: number, posts: number, replies: number },
 *   tips: number,
 *   viewer: { follows: boolean, followedBy: boolean, mutes: boolean, alias: string | null } | null,
 * }} Account
 */

/** @typedef {Timing & { txid: string, account: Author, alias?: string | null }} Link A follow, mute or alias. */

/**
 * @typedef {object} Topic
 * @property {string} name
 * @property {{ posts: number, followers: number }} counts
 * @property {Timing} active
 * @property {boolean | null} followed By the viewer.
 */

/**
 * `request`, `accept` and `revoke` are txids, and `account` is the other of the two. The timing is the request's.
 * @typedef {Timing & {
 *   child: string,
 *   parent: string,
 *   state: "requested" | "active" | "revoked",
 *   pending: boolean,
 *   request: string,
 *   accept: string | null,
 *   revoke: string | null,
 *   account: Author,
 * }} AccountLink
 */

/** @typedef {Action & Stamp & { reference?: string, satoshis?: number, truncated?: boolean }} AccountAction */

/** @typedef {{ name: string, counts: { posts: number } }} Tag */

/**
 * `accounts` are those that acted for the first time.
 * @typedef {{ actions: number, posts: number, replies: number, likes: number, follows: number, accounts: number, tips: number }} Counts
 */

/** @typedef {{ totals: Counts, days: (Counts & { date: string, time: number })[] }} Stats */

/** @typedef {{ posts: Page<Post>, people: Page<Account>, topics: Page<Topic> }} SearchResults */

/**
 * @typedef {DecodedTransaction & Timing & {
 *   raw: string,
 *   spent: ({ satoshis: number, script: string } | null)[],
 *   rejections: { vout: number, error: string, message: string }[],
 *   slp?: SlpVerdict | null,
 *   burns?: { id: string, amount: string, baton: boolean }[],
 * }} Transaction
 */

/**
 * `height` is null while it is pending.
 * @typedef {{ txid: string, vout: number, satoshis: number, height: number | null, token: CashToken | SlpHolding | null }} Coin
 */

/** @typedef {{ category: string, amount: string, nft: { capability: string, commitment: string } | null, slp?: SlpHolding }} CashToken */

/**
 * @typedef {object} HostStatus
 * @property {string} status
 * @property {string | null} reason
 * @property {Network | null} network
 * @property {number | null} startHeight
 * @property {number | null} height
 * @property {string | null} hash
 * @property {number | null} finalHeight
 * @property {number | null} nodeHeight
 * @property {number} [unverifiedTransactions] Mined ones whose authors the node could not prove.
 * @property {"rpc" | "p2p"} [source] A node, or the network's peers.
 * @property {number | null} [peers]
 * @property {{ from: number, to: number, height: number } | null} [backfill] Older blocks that are not served yet.
 * @property {string | null} [backfillError]
 * @property {string[]} [capabilities] What is turned on besides reading: `broadcast`, `coins`, `proofs`, `graphql`, `tokens`.
 * @property {{ state: string, pending: number }} mempool
 * @property {{ name: string, version: string, sha256: string, features?: string[] }} plugin
 */

/**
 * An event must pass every filter, and passes a list by matching any of it.
 * @typedef {object} Filters
 * @property {ActionName | readonly ActionName[] | undefined} [action]
 * @property {string | readonly string[] | undefined} [account] Actions by this address.
 * @property {string | readonly string[] | undefined} [topic]
 * @property {string | readonly string[] | undefined} [tag] Posts and replies with this `#tag`.
 * @property {string | readonly string[] | undefined} [thread] This post and all that is under it.
 * @property {string | readonly string[] | undefined} [following] Actions by those whom it follows.
 * @property {string | readonly string[] | undefined} [notifications] What this address is notified of.
 * @property {string | undefined} [viewer] In place of the client's.
 */

/**
 * `reference` is the txid that the action refers to, and `item` the action as a feed lists it.
 * @typedef {Action & Stamp & { reference?: string, satoshis?: number, item?: Post, proof?: Finding }} ActionEvent
 */

/**
 * @typedef {{ name: Status, data: ActionEvent }
 *   | { name: "retracted", data: ActionEvent }
 *   | { name: "block", data: { height: number, hash: string, time: number } }
 *   | { name: "plugin", data: HostStatus["plugin"] }
 *   | { name: "reset", data: { reason: string, height: number | null, hash: string | null } }
 * } LiveEvent
 */

/** @typedef {"connecting" | "open" | "closed"} FeedState */

/**
 * @typedef {object} FeedOptions
 * @property {() => Promise<Page<Post> | readonly Post[]>} [load] Fetches the posts to start from,
 *   which the filters must cover. It is called on each connection, and after a `reset` or a new plugin.
 * @property {(feed: LiveFeed) => void} [onChange] Called once for events that arrive together.
 * @property {(event: LiveEvent) => void} [onEvent] Called for each event, once it is folded in.
 * @property {string | undefined} [lastEventId] An earlier feed's, to resume from.
 * @property {number} [limit] How many posts, and how many actions, are kept. 5,000 by default.
 */

/**
 * @typedef {object} ActionOptions
 * @property {Status | undefined} [depth] How far an action must have come. `confirmed` by default.
 * @property {string | null | undefined} [checkpoint] That of the last step that was handled.
 * @property {number | undefined} [fromHeight] The first block, if there is no checkpoint. By default, the next one.
 * @property {AbortSignal | undefined} [signal]
 * @property {(error: ApiError) => void} [onRetry] Hears why it is about to connect again.
 */

/**
 * A retraction undoes an earlier `action`. `progress` only moves the checkpoint.
 * @typedef {{ checkpoint: string } & (
 *   | { name: "action", action: ActionEvent }
 *   | { name: "retracted", action: Partial<ActionEvent> & { txid: string, vout: number } }
 *   | { name: "progress", action?: undefined }
 * )} ActionStep
 */

export {};
