SELECT a.txid, a.vout, a.height, a.position, a.time, a.action, a.author,
    coalesce(a.data ->> 'text', a.data ->> 'question', '') AS text,
    decode(coalesce(a.data ->> 'textHex', a.data ->> 'questionHex'), 'hex') AS text_bytes,
    a.data ->> 'topic' AS topic,
    parent.txid AS parent,
    original.txid AS repost_of
FROM actions a
LEFT JOIN actions parent
    ON a.action = 'reply' AND (parent.data ->> 'key') COLLATE "C" = (a.data ->> 'referenceKey') COLLATE "C"
LEFT JOIN actions original
    ON a.action <> 'reply' AND (original.data ->> 'key') COLLATE "C" = (a.data ->> 'referenceKey') COLLATE "C"
WHERE a.action IN ('post', 'reply', 'topicMessage', 'repost', 'topicRepost', 'pollCreate')
    -- A poll is no post where its txid names another output.
    AND (a.action <> 'pollCreate' OR a.data ->> 'key' IS NOT NULL)
