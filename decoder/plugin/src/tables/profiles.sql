SELECT author AS address,
    nullif(max(data ->> 'name'), '') AS name,
    nullif(max(data ->> 'text'), '') AS profile,
    nullif(max(data ->> 'url'), '') AS picture,
    max(height) AS height
FROM (
    SELECT DISTINCT ON (author, action) author, data, height
    FROM actions
    WHERE action IN ('setName', 'setProfile', 'setProfilePic')
    ORDER BY author, action, height DESC, position DESC, vout DESC
) latest
GROUP BY author
