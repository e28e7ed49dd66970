/** @import * as Api from "./types.js" */
/** @import * as Tokens from "./token-types.js" */
/** @import { Wanted } from "../verify/types.js" */
/** @import { Query } from "./http.js" */
import { readActions } from './actions.js';
import { Checker } from './checker.js';
import { LiveFeed } from './feed.js';
import { ApiError, Http, isRefusal } from './http.js';
import { List } from './list.js';

/** A host's `/v1`. Methods are named as its OpenAPI operations, and lists run newest first. */
export class MemoClient {
  #http;
  #viewer;
  /** @type {Checker | undefined} */
  #checker;

  /**
   * @param {string | URL} host As in `http://127.0.0.1:5021`.
   * @param {Api.ClientOptions} [options]
   */
  constructor(host, { viewer, fetch = globalThis.fetch, ...checks } = {}) {
    this.#http = new Http(host, fetch);
    this.#viewer = viewer;
    if (![undefined, false, true, 'drop'].includes(checks.verify))
      throw new TypeError(`expected verify to be true, false or "drop", found "${checks.verify}"`);
    if (checks.verify) {
      const load = () => import('../verify.js');
      const isLocal = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(host).hostname);
      this.#checker = new Checker((txids, signal) => this.proofs(txids, { signal }), load, {
        ...checks,
        isLocal,
      });
    }
  }

  /**
   * Follows the host's events until it is closed.
   * @param {Api.Filters} [filters]
   * @param {Api.FeedOptions} [options]
   * @returns {LiveFeed}
   */
  live(filters, options) {
    const query = { ...filters, viewer: filters?.viewer ?? this.#viewer };
    return new LiveFeed(
      (lastEventId, signal) => this.#http.open(['events'], { ...query, lastEventId }, signal),
      options,
      this.#checker,
    );
  }

  /**
   * Each action once and in order, with a checkpoint to store. It reconnects until the loop is left.
   * @param {Api.Filters} [filters]
   * @param {Api.ActionOptions} [options]
   * @returns {AsyncGenerator<Api.ActionStep, void, undefined>}
   */
  actions(filters, options = {}) {
    const query = { ...filters, viewer: filters?.viewer ?? this.#viewer };
    return readActions(
      {
        open: (start, signal) => this.#http.open(['events'], { ...query, ...start }, signal),
        findGone: (txids, signal) => this.#findGone(txids, signal),
        checker: this.#checker,
      },
      options,
    );
  }

  /**
   * Totals, and counts for each day.
   * @param {Api.RequestOptions & Api.TimeRange} [options]
   * @returns {Promise<Api.Stats>}
   */
  stats(options) {
    return this.#get(['stats'], options);
  }

  /**
   * The host's height, its node's, and its plugin.
   * @param {Api.RequestOptions} [options]
   * @returns {Promise<Api.HostStatus>}
   */
  status(options) {
    return this.#get(['status'], options);
  }

  /**
   * A post with its ancestors.
   * @param {string} txid
   * @param {Api.RequestOptions} [options]
   * @returns {Promise<Api.PostInContext>}
   */
  post(txid, options) {
    return this.#getPost('posts', txid, options);
  }

  /**
   * An account. One that has done nothing is empty, not missing.
   * @param {string} address
   * @param {Api.RequestOptions} [options]
   * @returns {Promise<Api.Account>}
   */
  account(address, options) {
    return this.#get(['accounts', address], options);
  }

  /**
   * A topic with its counts.
   * @param {string} topic
   * @param {Api.RequestOptions} [options]
   * @returns {Promise<Api.Topic>}
   */
  topic(topic, options) {
    return this.#get(...topicRoute(topic, [], options));
  }

  /**
   * A poll with its tally.
   * @param {string} txid
   * @param {Api.RequestOptions} [options]
   * @returns {Promise<Api.Post>}
   */
  poll(txid, options) {
    return this.#getPost('polls', txid, options);
  }

  /**
   * A Memo transaction, whose `raw` and `spent` suit `decodeTransaction`. With `wait`, the host
   * gives it up to so many seconds, 30 at most, to reach `status`.
   * @param {string} txid
   * @param {Api.RequestOptions & { wait?: number, status?: Api.Status }} [options]
   * @returns {Promise<Api.Transaction>}
   */
  transaction(txid, options) {
    return this.#get(['transactions', txid], options);
  }

  /**
   * The first page of posts, people and topics at once.
   * @param {string} q
   * @param {Api.RequestOptions & { limit?: number }} [options]
   * @returns {Promise<Api.SearchResults>}
   */
  async search(q, options) {
    /** @type {Api.SearchResults} */
    const found = await this.#get(['search'], { ...options, q });
    found.posts.items = await this.#checked(found.posts.items, options);
    return found;
  }

  /**
   * Posts, topic messages, reposts and polls; no replies.
   * @param {Api.TimedListOptions} [options]
   * @returns {List<Api.Post>}
   */
  recentPosts(options) {
    return this.#listPosts(['posts'], options);
  }

  /**
   * The posts of a period with the most likes or tips.
   * @param {Api.TimedListOptions & { by?: "likes" | "tips", period?: Api.Period }} [options]
   * @returns {List<Api.Post>}
   */
  topPosts(options) {
    return this.#listPosts(['posts', 'top'], options);
  }

  /**
   * All replies under a post, each followed by its own, oldest first.
   * @param {string} txid
   * @param {Api.TimedListOptions} [options]
   * @returns {List<Api.Post>}
   */
  thread(txid, options) {
    return this.#listPosts(['posts', txid, 'thread'], options);
  }

  /**
   * A post's likes, repeats included.
   * @param {string} txid
   * @param {Api.TimedListOptions} [options]
   * @returns {List<Api.Like>}
   */
  likes(txid, options) {
    return this.#list(['posts', txid, 'likes'], options);
  }

  /**
   * The mined likes that paid a post's author.
   * @param {string} txid
   * @param {Api.TimedListOptions} [options]
   * @returns {List<Api.Like>}
   */
  tips(txid, options) {
    return this.#list(['posts', txid, 'tips'], options);
  }

  /**
   * A post's reposts.
   * @param {string} txid
   * @param {Api.TimedListOptions} [options]
   * @returns {List<Api.Post>}
   */
  reposts(txid, options) {
    return this.#listPosts(['posts', txid, 'reposts'], options, { repostOf: txid });
  }

  /**
   * An account's posts.
   * @param {string} address
   * @param {Api.TimedListOptions & { replies?: "exclude" | "include" | "only", linked?: boolean }} [options]
   * @returns {List<Api.Post>}
   */
  accountPosts(address, options) {
    return this.#listPosts(
      ['accounts', address, 'posts'],
      options,
      options?.linked ? {} : { author: address },
    );
  }

  /**
   * All that an account has done.
   * @param {string} address
   * @param {Api.TimedListOptions & Pick<Api.Filters, "action">} [options]
   * @returns {List<Api.AccountAction>}
   */
  accountActions(address, options) {
    return this.#list(['accounts', address, 'actions'], options);
  }

  /**
   * The requests to link an account as a child or a parent, each with its state.
   * @param {string} address
   * @param {Api.TimedListOptions} [options]
   * @returns {List<Api.AccountLink>}
   */
  links(address, options) {
    return this.#list(['accounts', address, 'links'], options);
  }

  /**
   * SLP tokens. This and the other methods for tokens need `tokens` among the host's `capabilities`.
   * @param {Api.ListOptions & { ticker?: string | undefined, group?: string | undefined }} [options]
   * @returns {List<Tokens.Token, Tokens.TokenReach>}
   */
  tokens(options) {
    return this.#list(['tokens'], options);
  }

  /**
   * A token with its supply.
   * @param {string} id
   * @param {Api.RequestOptions} [options]
   * @returns {Promise<Tokens.Token>}
   */
  token(id, options) {
    return this.#get(['tokens', id], options);
  }

  /**
   * Who holds a token, the largest mined balance first.
   * @param {string} id
   * @param {Api.ListOptions} [options]
   * @returns {List<Tokens.Holder>}
   */
  holders(id, options) {
    return this.#list(['tokens', id, 'holders'], options);
  }

  /**
   * The transactions that made, moved or burned a token.
   * @param {string} id
   * @param {Api.ListOptions} [options]
   * @returns {List<Tokens.TokenTransaction>}
   */
  tokenTransactions(id, options) {
    return this.#list(['tokens', id, 'transactions'], options);
  }

  /**
   * What an address holds of each token, in order of their ids.
   * @param {string} address
   * @param {Api.ListOptions} [options]
   * @returns {List<Tokens.TokenBalance, Tokens.TokenReach>}
   */
  accountTokens(address, options) {
    return this.#list(['accounts', address, 'tokens'], options);
  }

  /**
   * Listings of tokens for sale, in every state unless `state` names some.
   * @param {Api.TimedListOptions & { state?: Tokens.SaleState | readonly Tokens.SaleState[] | undefined, token?: string | undefined, seller?: string | undefined }} [options]
   * @returns {List<Tokens.Sale>}
   */
  sales(options) {
    return this.#list(['sales'], options);
  }

  /**
   * A sale with its signatures and pins, and a page of its offers.
   * @param {string} txid
   * @param {Api.ListOptions} [options]
   * @returns {Promise<Tokens.SaleDetail>}
   */
  sale(txid, options) {
    return this.#get(['sales', txid], options);
  }

  /**
   * The tokens that are pinned to a post.
   * @param {string} txid
   * @param {Api.TimedListOptions} [options]
   * @returns {List<Tokens.Pin>}
   */
  pins(txid, options) {
    return this.#list(['posts', txid, 'pins'], options);
  }

  /**
   * The accounts with the most followers, tips or posts.
   * @param {Api.ListOptions & { by?: "followers" | "tips" | "posts" }} [options]
   * @returns {List<Api.Account>}
   */
  topAccounts(options) {
    return this.#list(['accounts', 'top'], options);
  }

  /**
   * The tags of a period with the most posts.
   * @param {Api.TimedListOptions & { period?: Api.Period }} [options]
   * @returns {List<Api.Tag>}
   */
  topTags(options) {
    return this.#list(['tags', 'top'], options);
  }

  /**
   * The posts and replies that have a tag.
   * @param {string} tag With or without its `#`.
   * @param {Api.TimedListOptions} [options]
   * @returns {List<Api.Post>}
   */
  tagPosts(tag, options) {
    return this.#listPosts(['tags', tag, 'posts'], options);
  }

  /**
   * Posts by those whom an account follows.
   * @param {string} address
   * @param {Api.TimedListOptions} [options]
   * @returns {List<Api.Post>}
   */
  followingFeed(address, options) {
    return this.#listPosts(['accounts', address, 'feed'], options);
  }

  /**
   * What others did to an account and its posts.
   * @param {string} address
   * @param {Api.TimedListOptions & { type?: readonly Api.NotificationType[] }} [options]
   * @returns {List<Api.Notification>}
   */
  notifications(address, options) {
    return this.#list(['accounts', address, 'notifications'], options);
  }

  /**
   * Who follows an account.
   * @param {string} address
   * @param {Api.TimedListOptions} [options]
   * @returns {List<Api.Link>}
   */
  followers(address, options) {
    return this.#list(['accounts', address, 'followers'], options);
  }

  /**
   * Whom an account follows.
   * @param {string} address
   * @param {Api.TimedListOptions} [options]
   * @returns {List<Api.Link>}
   */
  following(address, options) {
    return this.#list(['accounts', address, 'following'], options);
  }

  /**
   * Whom an account mutes.
   * @param {string} address
   * @param {Api.TimedListOptions} [options]
   * @returns {List<Api.Link>}
   */
  mutes(address, options) {
    return this.#list(['accounts', address, 'mutes'], options);
  }

  /**
   * The labels that an account has given to others.
   * @param {string} address
   * @param {Api.TimedListOptions} [options]
   * @returns {List<Api.Link>}
   */
  aliases(address, options) {
    return this.#list(['accounts', address, 'aliases'], options);
  }

  /**
   * The topics that an account follows.
   * @param {string} address
   * @param {Api.ListOptions} [options]
   * @returns {List<Api.Topic>}
   */
  followedTopics(address, options) {
    return this.#list(['accounts', address, 'topics'], options);
  }

  /**
   * Payments with a note, from or to an account.
   * @param {string} address
   * @param {Api.TimedListOptions & { direction?: "both" | "sent" | "received" }} [options]
   * @returns {List<Api.Send>}
   */
  sends(address, options) {
    return this.#list(['accounts', address, 'sends'], options);
  }

  /**
   * Topics, the most recently active first.
   * @param {Api.ListOptions} [options]
   * @returns {List<Api.Topic>}
   */
  topics(options) {
    return this.#list(['topics'], options);
  }

  /**
   * A topic's posts.
   * @param {string} topic
   * @param {Api.TimedListOptions} [options]
   * @returns {List<Api.Post>}
   */
  topicPosts(topic, options) {
    return this.#listPosts(...topicRoute(topic, ['posts'], options), { topic });
  }

  /**
   * Who follows a topic.
   * @param {string} topic
   * @param {Api.TimedListOptions} [options]
   * @returns {List<Api.Link>}
   */
  topicFollowers(topic, options) {
    return this.#list(...topicRoute(topic, ['followers'], options));
  }

  /**
   * Polls with their tallies.
   * @param {Api.TimedListOptions} [options]
   * @returns {List<Api.Post>}
   */
  polls(options) {
    return this.#listPosts(['polls'], options);
  }

  /**
   * A poll's votes, uncounted repeats included.
   * @param {string} txid
   * @param {Api.TimedListOptions} [options]
   * @returns {List<Api.Vote>}
   */
  votes(txid, options) {
    return this.#list(['polls', txid, 'votes'], options);
  }

  /**
   * Posts, replies and polls by their text.
   * @param {string} q
   * @param {Api.TimedListOptions} [options]
   * @returns {List<Api.Post>}
   */
  searchPosts(q, options) {
    return this.#listPosts(['search', 'posts'], { ...options, q });
  }

  /**
   * Accounts by their name or profile text.
   * @param {string} q
   * @param {Api.ListOptions} [options]
   * @returns {List<Api.Account>}
   */
  searchPeople(q, options) {
    return this.#list(['search', 'people'], { ...options, q });
  }

  /**
   * Topics by their name.
   * @param {string} q
   * @param {Api.ListOptions} [options]
   * @returns {List<Api.Topic>}
   */
  searchTopics(q, options) {
    return this.#list(['search', 'topics'], { ...options, q });
  }

  /**
   * Sends a signed transaction. A repeat gets the same reply.
   * @param {string} hex
   * @param {Pick<Api.RequestOptions, "signal">} [options]
   * @returns {Promise<{ txid: string, visible: boolean }>}
   */
  async broadcast(hex, { signal } = {}) {
    const reply = await this.#http.json(['broadcast'], {}, signal, { hex });
    return /** @type {{ txid: string, visible: boolean }} */ (reply);
  }

  /**
   * What an address can spend now. `feeRate` is the node's, in satoshis for each byte.
   * @param {string} address
   * @param {Api.ListOptions} [options]
   * @returns {List<Api.Coin, { feeRate: number | null }>}
   */
  coins(address, options) {
    return this.#list(['coins', address], options);
  }

  /**
   * Any transaction. A node without `txindex` may need the `height` of its block.
   * @param {string} txid
   * @param {Api.RequestOptions & { height?: number | null }} [options]
   * @returns {Promise<{ hex: string }>}
   */
  rawTransaction(txid, options) {
    return this.#get(['raw', txid], options);
  }

  /**
   * What `verifyProof` takes.
   * @param {string} txid
   * @param {Api.RequestOptions} [options]
   * @returns {Promise<Api.Proof>}
   */
  proof(txid, options) {
    return this.#get(['proofs', txid], options);
  }

  /**
   * Up to 300 at once. Each is in `items`, or has an entry in `problems`.
   * @param {readonly string[]} txids
   * @param {Pick<Api.RequestOptions, "signal">} [options]
   * @returns {Promise<Api.Proofs>}
   */
  async proofs(txids, { signal } = {}) {
    return /** @type {Api.Proofs} */ (await this.#http.json(['proofs'], {}, signal, { txids }));
  }

  /**
   * @template {Api.Post & { ancestors?: Api.Post[] }} Found
   * @param {string} route
   * @param {string} txid
   * @param {Api.RequestOptions} [options]
   * @returns {Promise<Found>}
   */
  async #getPost(route, txid, options) {
    /** @type {Found} */
    const post = await this.#get([route, txid], options);
    const [checker, ancestors] = [this.#checker, post.ancestors ?? []];
    if (!checker) return post;
    await Promise.all([
      checker.mark([post], 'posts', options?.signal, { txid }),
      checker.mark(ancestors, 'posts', options?.signal),
    ]);
    if (!checker.keeps(post))
      throw new ApiError('badResponse', `this post is not proven: ${post.proof?.reason}`);
    checker.trace(post, ancestors);
    return post.ancestors
      ? { ...post, ancestors: ancestors.filter((it) => checker.keeps(it)) }
      : post;
  }

  /**
   * @param {string[]} path
   * @param {Api.ListOptions & { q?: string }} [options]
   * @param {Wanted} [wanted]
   * @returns {List<Api.Post>}
   */
  #listPosts(path, options, wanted) {
    const query = { ...options, viewer: options?.viewer ?? this.#viewer, signal: undefined };
    return new List(
      async (cursor) => {
        /** @type {Api.Page<Api.Post>} */
        const page = await this.#get(path, { ...options, cursor: cursor ?? options?.cursor });
        return { ...page, items: await this.#checked(page.items, options, wanted) };
      },
      () => this.#http.url(path, { ...query, format: 'atom' }),
    );
  }

  /**
   * Those that are neither pending nor mined, or null while the host cannot tell.
   * @param {string[]} txids
   * @param {AbortSignal} signal
   */
  async #findGone(txids, signal) {
    const { mempool, height, nodeHeight } = await this.status({ signal });
    if (mempool.state !== 'live' || height !== nodeHeight) return null;
    /** @type {Set<string>} */
    const gone = new Set();
    for (const txid of txids) {
      await this.transaction(txid, { signal }).catch((/** @type {unknown} */ error) => {
        if (!isRefusal(error)) throw error;
        gone.add(txid);
      });
    }
    return gone;
  }

  /**
   * @param {Api.Post[]} posts
   * @param {Api.RequestOptions} [options]
   * @param {Wanted} [wanted]
   */
  async #checked(posts, options, wanted) {
    const checker = this.#checker;
    await checker?.mark(posts, 'posts', options?.signal, wanted);
    return checker ? posts.filter((it) => checker.keeps(it)) : posts;
  }

  /**
   * @template Body
   * @param {string[]} path
   * @param {Api.RequestOptions & { q?: string, cursor?: string | undefined }} [options]
   * @returns {Promise<Body>}
   */
  async #get(path, { signal, viewer = this.#viewer, ...parameters } = {}) {
    /** @type {Query} */
    const query = { ...parameters, viewer };
    return /** @type {Body} */ (await this.#http.json(path, query, signal));
  }

  /**
   * @template Item, Extra
   * @param {string[]} path
   * @param {Api.ListOptions & { q?: string }} [options]
   * @returns {List<Item, Extra>}
   */
  #list(path, options) {
    return new List((cursor = options?.cursor) => this.#get(path, { ...options, cursor }));
  }
}

/**
 * A URL resolves `.` and `..` away however they are escaped, so those names go in the query.
 * @param {string} topic
 * @param {string[]} rest
 * @param {Api.ListOptions} [options]
 * @returns {[string[], Api.ListOptions & { name?: string }]}
 */
function topicRoute(topic, rest, options = {}) {
  return topic === '.' || topic === '..'
    ? [['topics', '-', ...rest], { ...options, name: topic }]
    : [['topics', topic, ...rest], options];
}
