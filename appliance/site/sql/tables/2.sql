-- Format 2: a withdrawal that waits for an admin is a revocation at one door.

INSERT INTO revocations (key, kind, subject, item, at, door, lifted, revision)
SELECT left(md5(gen_random_uuid()::text), 20), 'withdrawal', person_key, 'withdrawn',
    extract(epoch FROM now()), door, false, 1
FROM site.withdrawals JOIN hands ON key = hand_key
GROUP BY person_key, door;

DROP TABLE site.withdrawals;

-- One row that cannot be read would stop every door's sync.
ALTER TABLE revocations ADD CONSTRAINT readable CHECK (
    at BETWEEN 0 AND 2.5e11 AND day BETWEEN '0001-01-01' AND '9999-12-31' AND uses >= 0
    AND length(key || subject || coalesce(item, '')) <= 200
    AND (kind <> 'withdrawal' OR coalesce(item, '') IN ('withdrawn', 'declined'))
);
