- title: orders-db primary stopped with a full WAL volume
  days_ago: 446
  at: "03:25"
  minutes: 88
  severity: SEV1
  error_signature: "PANIC: could not write to file pg_wal: No space left on device"
  description: >-
    The primary shut down when pg_wal filled its disk. The analytics connector had crashed three days before, and its
    inactive replication slot had retained 610 GB of WAL since.
  impact: No orders could be placed for 71 minutes; about 520 were lost.
  root_causes:
    - An inactive replication slot retained WAL without limit. max_slot_wal_keep_size is not set, and the disk warning went to an unread channel.
  timeline: |
    +2 detection PostgresDown paged.
    +31 investigation pg_wal held 610 GB, all behind the analytics slot.
    +71 fix Grew the volume, started the primary and dropped the slot.
    +88 resolution Replicas had caught up and orders were flowing.
  runbooks: |
    +71 free-wal-disk worked
  responders: {Tomas: database, Odile: incident commander}
  action_items:
    - {text: Page at 85% disk on the primary, owner: Database, due_in: 3, done: true}
    - {text: Keep a ballast file on the data volume, owner: Database, due_in: 14, done: true}

- title: Migration locks the orders table
  days_ago: 379
  at: "10:42"
  minutes: 27
  severity: SEV1
  error_signature: canceling statement due to statement timeout
  description: >-
    An ALTER TABLE waited for its exclusive lock behind a long report, and every later query on orders queued behind
    the migration. The database's CPU was idle while requests timed out.
  impact: Checkout and order history were down for 19 minutes; about 1,100 orders were lost.
  root_causes:
    - The migration ran without lock_timeout, so its wait for the lock blocked all other queries on the table.
  timeline: |
    +2 detection CheckoutSuccessRateLow paged.
    +13 investigation 380 sessions were blocked by one ALTER TABLE.
    +19 fix Cancelled the migration.
    +27 resolution No locks were waiting.
  runbooks: |
    +19 end-blocking-queries worked
  action_items:
    - {text: Set lock_timeout in the migration template, owner: Database, due_in: 14, done: true}

- title: Primary host lost and no automatic failover
  days_ago: 319
  at: "23:48"
  minutes: 41
  severity: SEV1
  error_signature: "could not connect to server: No route to host"
  description: >-
    The host under the orders-db primary failed shortly before midnight. Patroni did not promote a standby, because it
    had been left paused after an upgrade the week before.
  impact: Writes failed for 26 minutes; about 330 orders were lost. No committed data was lost.
  root_causes:
    - Patroni was left in maintenance mode. Nothing alerts on a paused cluster, and the upgrade checklist had no step to resume it.
  timeline: |
    +1 detection PostgresDown paged.
    +15 investigation patronictl showed maintenance mode on.
    +26 fix Fenced the old host and promoted the synchronous standby.
    +41 resolution All poolers pointed at the new primary.
  runbooks: |
    +26 promote-database-replica worked
  responders: {Tomas: database, Kofi: incident commander}
  action_items:
    - {text: Alert when Patroni is paused for over an hour, owner: Database, due_in: 7, done: true}

- title: WAL disk at 91% behind an abandoned replication slot
  days_ago: 271
  at: "16:10"
  minutes: 35
  severity: SEV3
  error_signature: PostgresDiskFilling pg_wal
  description: >-
    pg_wal on the orders-db primary was filling the disk at 9 GB an hour. A trial of a reporting tool had ended and
    left an inactive replication slot behind.
  impact: No customer was affected. The disk was about seven hours from full.
  root_causes:
    - An inactive replication slot retained WAL without limit. max_slot_wal_keep_size is not set, and slots have no recorded owner.
  timeline: |
    +0 detection PostgresDiskFilling paged.
    +24 fix Dropped the slot, once the Data team had confirmed that it was unused.
    +35 resolution The disk was at 44%.
  runbooks: |
    +24 free-wal-disk worked
  action_items:
    - {text: Set max_slot_wal_keep_size on the primary, owner: Database, due_in: 30}

- title: Index build blocks writes to order_items
  days_ago: 161
  at: "14:33"
  minutes: 18
  severity: SEV2
  error_signature: canceling statement due to statement timeout
  description: >-
    A migration ran CREATE INDEX without CONCURRENTLY. It got its lock at once, so lock_timeout did not help, and
    inserts queued behind the migration until they timed out.
  impact: New orders failed for 11 minutes; about 600 were lost.
  root_causes:
    - The migration held a table lock for the whole index build. No check in CI rejects a blocking statement.
  timeline: |
    +2 detection CheckoutSuccessRateLow paged.
    +11 fix Cancelled the migration.
    +18 resolution No locks were waiting.
  runbooks: |
    +11 end-blocking-queries worked
  action_items:
    - {text: Lint migrations for blocking statements in CI, owner: Platform, due_in: 30, done: true}

- title: WAL disk filling while the analytics connector is down
  days_ago: 87
  at: "01:15"
  minutes: 44
  severity: SEV3
  error_signature: PostgresDiskFilling pg_wal
  description: >-
    The analytics connector's password expired, its replication slot went inactive, and pg_wal grew until the
    orders-db primary's disk reached 88%.
  impact: No customer was affected. Sales reports were 30 hours out of date.
  root_causes:
    - An inactive replication slot retained WAL without limit. max_slot_wal_keep_size is still not set.
  timeline: |
    +0 detection PostgresDiskFilling paged.
    +20 fix Renewed the connector's password and restarted it.
    +44 resolution The slot had caught up and the disk was at 52%.
  runbooks: |
    +20 free-wal-disk worked
  action_items:
    - {text: Alert on a slot that is inactive for an hour, owner: Data, due_in: 14, done: true}

- title: Manual cleanup holds row locks on orders
  days_ago: 40
  at: "12:18"
  minutes: 23
  severity: SEV3
  error_signature: canceling statement due to lock timeout
  description: >-
    Changes to recent orders timed out. An UPDATE of 90,000 rows, run from a console to correct tax codes, had been
    left uncommitted over lunch.
  impact: 140 cancellations and address changes failed over 17 minutes. New orders were not affected.
  root_causes:
    - Console sessions have no idle transaction timeout, and there is no tool for correcting data in batches.
  timeline: |
    +7 detection OrderUpdateErrors paged.
    +17 fix Ended the console session, which rolled the change back.
    +23 resolution Updates were succeeding.
  runbooks: |
    +17 end-blocking-queries worked
  action_items:
    - {text: Time out idle transactions for console roles, owner: Database, due_in: 14, done: true}

- title: "PostgresReplicationDelay: orders-db-3 is 94 seconds behind"
  days_ago: 15
  at: "02:37"
  minutes: 12
  severity: SEV4
  description: Replay delay on orders-db-3 has been above 60 seconds for five minutes.
