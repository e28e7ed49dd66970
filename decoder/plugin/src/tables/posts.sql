WITH named AS NOT MATERIALIZED (SELECT (data ->> 'key') COLLATE "C" AS key, txid FROM actions)
SELECT a.txid, a.vout, a.height, a.position, a.time, a.action, a.author,
    coalesce(a.data ->> 'text', a.data ->> 'question', '') AS text,
    decode(coalesce(a.data ->> 'textHex', a.data ->> 'questionHex'), 'hex') AS text_bytes,
    a.data ->> 'topic' AS topic,
    decode(a.data ->> 'topicHex', 'hex') AS topic_bytes,
    parent.txid AS parent,
    original.txid AS repost_of
FROM actions a
LEFT JOIN named parent ON a.action = 'reply' AND parent.key = (a.data ->> 'referenceKey') COLLATE "C"
LEFT JOIN named original ON a.action <> 'reply' AND original.key = (a.data ->> 'referenceKey') COLLATE "C"
WHERE a.action IN ('post', 'reply', 'topicMessage', 'repost', 'topicRepost', 'pollCreate')
    -- A poll is no post where its txid names another output.
    AND (a.action <> 'pollCreate' OR a.data ->> 'key' IS NOT NULL)
