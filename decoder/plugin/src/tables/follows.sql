SELECT follower, followee, txid, height, time
FROM (
    SELECT DISTINCT ON (1, 2) author AS follower, (data ->> 'address') COLLATE "C" AS followee, action, txid, height, time
    FROM actions
    WHERE action IN ('follow', 'unfollow')
    ORDER BY 1, 2, height DESC, position DESC, vout DESC
) latest
WHERE action = 'follow'
