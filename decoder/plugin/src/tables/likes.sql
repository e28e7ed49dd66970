WITH named AS NOT MATERIALIZED (SELECT (data ->> 'key') COLLATE "C" AS key, txid, author, height, position FROM actions)
SELECT a.txid, a.vout, a.height, a.position, a.time, a.author,
    post.txid AS post,
    post.author AS post_author,
    CASE
        -- A payment that several likes share goes to the first whose post is known to be the payee's.
        WHEN a.data ? 'sharesPayments' AND EXISTS (
            SELECT FROM actions other
            JOIN named its_post ON its_post.key = (other.data ->> 'referenceKey') COLLATE "C"
            WHERE other.txid = a.txid AND other.data ? 'sharesPayments' AND its_post.author = post.author
                AND (greatest(ARRAY[its_post.height, its_post.position], ARRAY[a.height, a.position]), other.vout)
                    < (greatest(ARRAY[post.height, post.position], ARRAY[a.height, a.position]), a.vout)
        ) THEN 0
        ELSE coalesce((a.data -> 'payments' ->> post.author)::bigint, 0)
    END AS tip
FROM actions a
LEFT JOIN named post ON post.key = (a.data ->> 'referenceKey') COLLATE "C"
WHERE a.action = 'like'
