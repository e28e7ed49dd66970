/** @type {Record<string, string>} */
export const EXAMPLES = {
  'Newest posts': `{
  posts_newest(limit: 10) {
    tx_hash
    seen
    status
    text
    lock {
      address
      profile { name { name } }
    }
    likes { address tip }
    replies { text }
  }
}`,
  'A room': `{
  room(name: "memo") {
    posts(newest: true, limit: 10) { seen address text }
  }
}`,
  Polls: `{
  polls(limit: 5) {
    text
    poll { options { text votes } }
  }
}`,
  Blocks: `{
  blocks(newest: true, limit: 3) {
    height
    hash
    timestamp
    tx_count
  }
}`,
  'Live posts': `subscription {
  posts { status address text }
}`,
};
