/** @import { Page } from "./types.js" */

/**
 * A list that the host serves in pages. Nothing is fetched until it is asked for, and each
 * iteration starts again.
 * @template Item
 * @template [Extra=object] What each page has besides its items.
 */
export class List {
  #fetchPage;
  #atomUrl;

  /**
   * @param {(cursor: string | undefined) => Promise<Page<Item> & Extra>} fetchPage
   * @param {() => URL} [atomUrl]
   */
  constructor(fetchPage, atomUrl) {
    this.#atomUrl = atomUrl;
    this.#fetchPage = fetchPage;
  }

  /**
   * For a list of posts, where a feed reader finds it.
   * @returns {string | undefined}
   */
  get atomUrl() {
    return this.#atomUrl?.().href;
  }

  /**
   * One page. It may be short or empty and still have a `next`.
   * @param {string} [cursor] An earlier page's `next`.
   * @returns {Promise<Page<Item> & Extra>}
   */
  page(cursor) {
    return this.#fetchPage(cursor);
  }

  /** @returns {AsyncGenerator<Page<Item> & Extra, void, undefined>} */
  async *pages() {
    let page = await this.page();
    yield page;
    while (page.next) yield (page = await this.page(page.next));
  }

  /** @returns {AsyncGenerator<Item, void, undefined>} */
  async *[Symbol.asyncIterator]() {
    for await (const page of this.pages()) yield* page.items;
  }
}
