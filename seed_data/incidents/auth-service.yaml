- title: Logins fail after a Redis session store failover
  days_ago: 538
  at: "07:55"
  minutes: 63
  severity: SEV1
  error_signature: READONLY You can't write against a read only replica
  description: >-
    Sentinel promoted a new Redis primary after a network blip, but auth-service kept its connections to the old one,
    now a replica. Existing sessions could be read; no new session could be written.
  impact: All logins failed for 52 minutes; about 14,000 attempts were refused.
  root_causes:
    - The Redis client looks up the primary only at start, and does not reconnect on a READONLY error.
  timeline: |
    +14 detection Support reported that customers could not log in.
    +40 investigation The pods were connected to a replica.
    +52 fix Dropped client connections on the old primary.
    +63 resolution Login success was at 99%.
  runbooks: |
    +52 fail-over-session-store worked
  responders: {Leila: on-call, Kofi: incident commander}
  action_items:
    - {text: Page on login success rate, owner: Identity, due_in: 7, done: true}

- title: Session writes refused after Redis was patched
  days_ago: 468
  at: "21:10"
  minutes: 29
  severity: SEV2
  error_signature: READONLY You can't write against a read only replica
  description: >-
    A planned restart moved the Redis session store's primary. Half of the auth-service pods stayed connected to the
    demoted node, and logins through them failed.
  impact: 48% of logins failed for 20 minutes.
  root_causes:
    - The Redis client does not reconnect on a READONLY error, and the patching procedure did not drop old connections.
  timeline: |
    +3 detection LoginSuccessRateLow paged.
    +20 fix Dropped client connections on the old primary.
    +29 resolution Login success was at 99%.
  runbooks: |
    +20 fail-over-session-store worked
  action_items:
    - {text: Drop client connections as part of Redis patching, owner: Platform, due_in: 14, done: true}

- title: Logins fail as Redis Sentinels disagree on the primary
  days_ago: 401
  at: "13:27"
  minutes: 31
  severity: SEV2
  error_signature: READONLY You can't write against a read only replica
  description: >-
    After a brief partition between zones one Sentinel still named the old primary of the session store. The
    auth-service pods that asked it wrote sessions to a replica.
  impact: 35% of logins failed for 22 minutes.
  root_causes:
    - The Redis client trusts the first Sentinel that answers, and does not reconnect on a READONLY error.
  timeline: |
    +3 detection LoginSuccessRateLow paged.
    +22 fix Forced a Sentinel failover and dropped stale connections.
    +31 resolution All three Sentinels agreed, and logins recovered.
  runbooks: |
    +22 fail-over-session-store worked

- title: Redis snapshot stall sets off a failover, and logins fail
  days_ago: 333
  at: "18:45"
  minutes: 19
  severity: SEV2
  error_signature: READONLY You can't write against a read only replica
  description: >-
    Forking for a snapshot froze the session store's primary for six seconds, and Sentinel replaced it. Once more
    auth-service went on writing to the demoted Redis node.
  impact: All logins failed for 11 minutes in the evening peak.
  root_causes:
    - Snapshots ran on the primary, and the Redis client still does not reconnect on a READONLY error.
  timeline: |
    +2 detection LoginSuccessRateLow paged.
    +11 fix Dropped client connections on the old primary.
    +19 resolution Login success was at 99%.
  runbooks: |
    +11 fail-over-session-store worked
  action_items:
    - {text: Move sessions to managed Redis with a single endpoint, owner: Identity, due_in: 90, done: true}

- title: Logins fail during the session store migration rehearsal
  days_ago: 262
  at: "09:05"
  minutes: 14
  severity: SEV3
  error_signature: READONLY You can't write against a read only replica
  description: >-
    Attaching the managed Redis as a replica loaded the old primary enough to cause a Sentinel failover. Session writes
    from auth-service failed until its connections were dropped. The Sentinel cluster was retired two weeks later.
  impact: 60% of logins failed for 7 minutes.
  root_causes:
    - The first sync was not throttled, and the Redis client does not reconnect on a READONLY error.
  timeline: |
    +1 detection LoginSuccessRateLow paged.
    +7 fix Dropped client connections on the old primary.
    +14 resolution Login success was at 99%.
  runbooks: |
    +7 fail-over-session-store worked
  action_items:
    - {text: Rewrite the session store runbook for managed Redis, due_in: 30}

- title: Fresh tokens rejected after signing key rotation
  days_ago: 172
  at: "00:05"
  minutes: 54
  severity: SEV2
  error_signature: "JWT verification failed: unknown kid"
  description: >-
    The scheduled rotation began signing with a new key at once. Other services cache the key set for an hour, so
    customers logged in successfully and then got 401 from everything else.
  impact: About 2,300 customers who logged in over 39 minutes were thrown out again.
  root_causes:
    - Rotation activates a key at the moment it publishes it, with no overlap for the verifiers' caches.
  timeline: |
    +8 detection GatewayUnauthorizedSpike paged.
    +39 fix Signed with the previous key again and published both.
    +54 resolution The 401 rate was at baseline.
  runbooks: |
    +39 republish-signing-keys worked
  action_items:
    - {text: Publish a signing key a day before using it, owner: Identity, due_in: 30, done: true}

- title: Credential stuffing saturates password hashing
  days_ago: 111
  at: "04:12"
  minutes: 83
  severity: SEV2
  error_signature: LoginLatencyHigh
  description: >-
    Login attempts rose from 30 to 2,400 a second, from 18,000 residential addresses. Hashing took all of
    auth-service's CPU, and real customers waited over ten seconds.
  impact: 40% of real logins timed out for an hour. 212 accounts were entered and had their passwords reset.
  root_causes:
    - Logins are rate-limited by address only, which a distributed attack stays under.
  timeline: |
    +5 detection LoginLatencyHigh paged.
    +26 mitigation Blocked the three busiest networks; the traffic moved within minutes.
    +64 fix Challenged the tool's TLS fingerprint on the login path.
    +83 resolution Login latency was under 300 ms.
  runbooks: |
    +64 block-abusive-traffic worked Match the fingerprint; blocking networks did not hold.
  responders: {Leila: on-call, Anders: security}
  action_items:
    - {text: Challenge all logins when the failure ratio passes 50%, owner: Identity, due_in: 21, done: true}

- title: App users logged out by a stricter audience check
  days_ago: 28
  at: "11:02"
  minutes: 36
  severity: SEV2
  error_signature: "JWT verification failed: invalid audience"
  description: >-
    The 401 alert suggested another key rotation, but the keys were in order. Release 3.18 required an audience claim
    that refresh tokens from older versions of the mobile app do not carry.
  impact: About 9,800 app users were logged out over 24 minutes.
  root_causes:
    - The check was enforced without first running in report-only mode, and no test uses tokens from old app versions.
  timeline: |
    +6 detection GatewayUnauthorizedSpike paged.
    +13 investigation Republished the keys, with no change.
    +24 fix Rolled back to 3.17.
    +36 resolution The 401 rate was at baseline.
  runbooks: |
    +13 republish-signing-keys failed The key ids already matched.
    +24 roll-back-deploy worked
  action_items:
    - {text: Test against tokens from every supported app version, owner: Identity, due_in: 21}
