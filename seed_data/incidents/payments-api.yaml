- title: payments-api 502s while the settlement export ran
  days_ago: 410
  at: "02:10"
  minutes: 74
  severity: SEV2
  error_signature: 502 upstream timeout
  description: >-
    The gateway returned 502 upstream timeout for POST /v1/charges. The payments-api pods were healthy and nearly idle,
    with every request thread waiting for a database connection from the PgBouncer pool.
  impact: 31% of charge attempts failed for 62 minutes; about 410 orders were lost.
  root_causes:
    - The settlement export opened a transaction for each merchant and exhausted the connection pool. Batch jobs share the pool with live traffic and have no connection limit.
  timeline: |
    +9 detection PaymentsHighErrorRate paged at 28% 502s.
    +18 investigation A rolling restart cleared the errors for three minutes, then they returned.
    +47 investigation SHOW POOLS gave 212 waiting clients; the export held 76 of 80 connections.
    +62 fix Suspended the settlement export and ended its sessions.
    +74 resolution The 502 rate stayed below 0.1% for ten minutes.
  runbooks: |
    +18 restart-payments-pods partial Errors came back as soon as the new pods were warm.
    +62 free-payments-connection-pool worked
  responders: {Imani: on-call, Tomas: database}
  logs: |
    +1 edge-gateway ERROR 502 upstream timeout upstream=payments-api path=/v1/charges duration=30.0s
  action_items:
    - {text: Limit the settlement export to 8 connections, owner: Payments, due_in: 14, done: true}
    - {text: Add PgBouncer waiting clients to the payments dashboard, owner: Database, due_in: 21, done: true}

- title: Charges time out with 502 as the card processor slows
  days_ago: 301
  at: "17:42"
  minutes: 58
  severity: SEV1
  error_signature: 502 upstream timeout
  description: >-
    Card authorizations hung until the gateway gave up with 502 upstream timeout. It looked like pool exhaustion, but
    PgBouncer had no waiting clients and wallet payments went through. The primary processor was taking 40 seconds to answer.
  impact: 78% of card payments failed for 41 minutes in the evening peak; about 3,900 orders were lost.
  root_causes:
    - The primary card processor degraded. Calls to it had a 60-second timeout and no circuit breaker, so nothing moved traffic to the backup.
  timeline: |
    +3 detection PaymentsHighErrorRate paged at 70% 502s.
    +14 investigation No clients were waiting for the pool, which ruled out the database.
    +29 investigation Traces showed 40 seconds spent in the processor's authorize call.
    +41 mitigation Routed all authorizations to the backup processor.
    +58 resolution The approval rate was back at 93%.
  runbooks: |
    +41 fail-over-card-processor worked
  responders: {Wen: on-call, Odile: incident commander}
  action_items:
    - {text: Cut the processor timeout to 8 seconds and add a circuit breaker, owner: Payments, due_in: 21, done: true}

- title: payments-api 502 upstream timeout during a bulk refund
  days_ago: 236
  at: "11:20"
  minutes: 49
  severity: SEV2
  error_signature: 502 upstream timeout
  description: >-
    Charges failed with 502 upstream timeout minutes after Support began refunding a recalled product. CPU on
    payments-api was low; PgBouncer showed the connection pool full and 340 clients waiting.
  impact: 44% of charge attempts failed for 36 minutes; about 1,250 orders were lost.
  root_causes:
    - The bulk refund job kept a transaction open across each processor call and exhausted the connection pool. Batch jobs share the pool with live traffic, and only the settlement export had been given a connection limit.
  timeline: |
    +4 detection PaymentsHighErrorRate paged at 39% 502s.
    +11 investigation Restarted the pods, with no change.
    +28 investigation pg_stat_activity showed 71 sessions of bulk-refund idle in transaction.
    +36 fix Paused the bulk refund job and ended its sessions.
    +49 resolution Errors were at baseline, and 58 half-finished authorizations were reconciled.
  runbooks: |
    +11 restart-payments-pods failed No change; the refund job runs in its own pod.
    +36 free-payments-connection-pool worked
  responders: {Rafael: on-call, Tomas: database}
  chat: |
    +20 Rafael: Restart did nothing. Has anything been started by hand?
    +25 Tomas: Support kicked off 9,000 refunds just before the page. Checking its sessions.
  action_items:
    - {text: Commit before calling the processor in the bulk refund job, owner: Payments, due_in: 14, done: true}
    - {text: Alert when PgBouncer has waiting clients for a minute, owner: Database, due_in: 14, done: true}

- title: Customers charged twice after a retry change
  days_ago: 181
  at: "13:05"
  minutes: 132
  severity: SEV1
  error_signature: duplicate capture for order
  description: >-
    Support saw a run of complaints about double charges. Release 7.41 made a new idempotency key for each retry, so
    the processor took a retried capture for a new one. No alert fired, because every request succeeded.
  impact: 286 customers were charged twice, 19,400 euros in all. All were refunded the same day.
  root_causes:
    - The idempotency key was generated inside the retry loop. No test retries a capture, and nothing compares captures with orders until the nightly reconciliation.
  timeline: |
    +81 detection Support escalated eleven tickets about double charges.
    +96 investigation Every duplicate had two keys and came after release 7.41.
    +104 mitigation Rolled back to 7.40.
    +132 resolution No new duplicates; refunds were queued.
  runbooks: |
    +104 roll-back-deploy worked
  responders: {Imani: on-call, Odile: incident commander}
  action_items:
    - {text: Derive the idempotency key from the order id, owner: Payments, due_in: 3, done: true}
    - {text: Alert on more than one capture for an order, owner: Payments, due_in: 21, done: true}

- title: 502 upstream timeout on payments-api during the ledger backfill
  days_ago: 131
  at: "09:35"
  minutes: 38
  severity: SEV2
  error_signature: 502 upstream timeout
  description: >-
    The gateway logged 502 upstream timeout for charges and saved-card lookups. A one-off backfill of ledger entries
    had started with 64 workers, and payments-api requests queued for the PgBouncer connection pool.
  impact: 37% of charge attempts failed for 24 minutes; about 690 orders were lost.
  root_causes:
    - The ledger backfill exhausted the connection pool. Batch jobs share the pool with live traffic, and a new job starts with no connection limit.
  timeline: |
    +2 detection PgBouncerClientsWaiting paged, a minute before the error rate alert.
    +7 investigation Restarted the pods; waiting clients rose as they reconnected.
    +19 investigation Found 64 sessions of ledger-backfill holding connections.
    +24 fix Stopped the backfill and ended its sessions.
    +38 resolution The 502 rate stayed below 0.1% for ten minutes.
  runbooks: |
    +7 restart-payments-pods failed Reconnecting pods made the queue longer.
    +24 free-payments-connection-pool worked
  responders: {Wen: on-call}
  logs: |
    +0 pgbouncer WARNING payments: closing because: query_wait_timeout (age=30s)
    +1 edge-gateway ERROR 502 upstream timeout upstream=payments-api path=/v1/cards duration=30.0s
  action_items:
    - {text: Give batch jobs a connection pool of their own, owner: Database, due_in: 30}
    - {text: Rerun the ledger backfill with 4 workers, owner: Payments, due_in: 7, done: true}

- title: Card processor refuses authorizations in its European region
  days_ago: 96
  at: "19:12"
  minutes: 33
  severity: SEV2
  error_signature: ProcessorUnavailable 503
  description: >-
    The circuit breaker opened on a burst of 503 answers from the primary card processor. Payments failed fast, as
    designed, but stayed failed until someone moved them to the backup.
  impact: 64% of card payments failed for 14 minutes; about 980 orders were lost.
  root_causes:
    - The primary card processor had a regional outage. An open circuit breaker does not route to the backup by itself.
  timeline: |
    +2 detection ProcessorCircuitOpen paged.
    +14 mitigation Routed authorizations to the backup processor.
    +33 resolution Approvals held at 91% on the backup.
  runbooks: |
    +14 fail-over-card-processor worked
  action_items:
    - {text: Route to the backup processor automatically when the breaker opens, owner: Payments, due_in: 45}

- title: Payments in yen rejected as invalid amounts
  days_ago: 74
  at: "06:50"
  minutes: 67
  severity: SEV2
  error_signature: "InvalidAmountException: too many decimal places"
  description: >-
    After release 8.12 every charge in yen or won failed validation. The new money library formats all amounts with
    two decimals. The overall error rate stayed under the paging threshold.
  impact: All 520 payment attempts from Japan and Korea failed over 55 minutes.
  root_causes:
    - The money library's upgrade changed its default scale. The contract tests hold no zero-decimal currency, and no alert looks at one currency.
  timeline: |
    +38 detection The regional sales dashboard showed no orders from Japan.
    +55 fix Rolled back to 8.11.
    +67 resolution Test charges in yen and won succeeded.
  runbooks: |
    +55 roll-back-deploy worked
  action_items:
    - {text: Add zero-decimal currencies to the contract tests, owner: Payments, due_in: 7, done: true}
    - {text: Alert on approval rate by currency, due_in: 30}

- title: payments-api 502 upstream timeout as subscriptions renewed
  days_ago: 58
  at: "03:02"
  minutes: 34
  severity: SEV2
  error_signature: 502 upstream timeout
  description: >-
    Charges failed with 502 upstream timeout when the subscription renewal job picked up two days of work at once.
    The payments-api pods passed their probes while 190 clients waited for the PgBouncer connection pool.
  impact: 52% of charge attempts failed for 21 minutes; about 240 orders were lost and 3,100 renewals were delayed.
  root_causes:
    - The renewal job scales its workers with its backlog and exhausted the connection pool. Batch jobs still share the pool with live traffic.
  timeline: |
    +2 detection PgBouncerClientsWaiting paged.
    +8 investigation Restarted the pods, with no change.
    +16 investigation The renewal job held 74 of 80 connections.
    +21 fix Suspended the renewal job and ended its sessions.
    +34 resolution Errors were at baseline; renewals resumed with 6 workers.
  runbooks: |
    +8 restart-payments-pods failed
    +21 free-payments-connection-pool worked
  responders: {Rafael: on-call}
  logs: |
    +0 payments-api ERROR SQLTransientConnectionException: Connection is not available, request timed out after 30000ms
    +1 edge-gateway ERROR 502 upstream timeout upstream=payments-api path=/v1/charges duration=30.0s
  action_items:
    - {text: Limit the renewal job to 6 workers, owner: Payments, due_in: 7, done: true}

- title: Card processor unavailable after its maintenance overran
  days_ago: 33
  at: "05:00"
  minutes: 26
  severity: SEV3
  error_signature: ProcessorUnavailable 503
  description: >-
    The primary card processor answered 503 past the end of an announced maintenance window, and the circuit breaker
    opened. The announcement had gone to a mailbox that only Finance reads.
  impact: Card payments failed for 11 minutes at low traffic; about 70 orders were lost.
  root_causes:
    - The primary card processor's maintenance overran. An open circuit breaker still does not route to the backup by itself.
  timeline: |
    +2 detection ProcessorCircuitOpen paged.
    +11 mitigation Routed authorizations to the backup processor.
    +26 resolution Approvals held at 92% on the backup.
  runbooks: |
    +11 fail-over-card-processor worked
  action_items:
    - {text: Send the processor's maintenance notices to the on-call calendar, owner: Payments, due_in: 10, done: true}

- title: "payments-api: 502 upstream timeout at checkout"
  days_ago: 19
  at: "18:04"
  minutes: 47
  severity: SEV1
  error_signature: 502 upstream timeout
  description: >-
    In the evening peak the gateway returned 502 upstream timeout for most calls to payments-api. The pods were healthy
    and the card processor was fast, but the PgBouncer connection pool was full, with 610 clients waiting.
  impact: 68% of charge attempts failed for 29 minutes; about 2,700 orders were lost, worth 148,000 euros.
  root_causes:
    - A rerun of the chargeback report held 72 of 80 connections idle in transaction and exhausted the connection pool.
    - Batch jobs still share the pool with live traffic, and no timeout ends an idle transaction.
  timeline: |
    +2 detection PgBouncerClientsWaiting and PaymentsHighErrorRate paged together.
    +6 investigation Declared SEV1. There had been no deploy for five hours, and the processor's probes were clean.
    +10 investigation A rolling restart of payments-api changed nothing.
    +22 investigation pg_stat_activity showed 72 sessions of chargeback-report idle in transaction.
    +25 mitigation Suspended the chargeback report's job, so that it could not reconnect.
    +29 fix Ended the report's sessions; the pool's queue emptied within 40 seconds.
    +47 resolution The 502 rate stayed below 0.1%, and 214 half-finished authorizations were reconciled.
  runbooks: |
    +10 restart-payments-pods failed Cost ten minutes; the pods were never the problem.
    +29 free-payments-connection-pool worked Suspend the job first, or it reconnects.
  responders: {Imani: on-call, Odile: incident commander, Tomas: database}
  chat: |
    +5 Imani: Two thirds of charges are failing. Pods look fine, trying a restart.
    +7 Odile: I have command. Status page is updated.
    +20 Tomas: Pool is full again. Something is sitting idle in transaction.
    +23 Tomas: It is the chargeback report, rerun by hand after it failed last night.
    +31 Imani: Charges are going through. Starting the reconciliation.
  logs: |
    +0 pgbouncer WARNING payments: closing because: query_wait_timeout (age=30s)
    +0 payments-api ERROR SQLTransientConnectionException: Connection is not available, request timed out after 30000ms
    +1 edge-gateway ERROR 502 upstream timeout upstream=payments-api path=/v1/charges duration=30.0s
  action_items:
    - {text: Set idle_in_transaction_session_timeout to 60 seconds for the payments role, owner: Database, due_in: 7, done: true}
    - {text: Run the chargeback report against a replica, owner: Payments, due_in: 14}
    - {text: Link the alert to the connection pool runbook, owner: SRE, due_in: 5, done: true}

- title: "PaymentsHighErrorRate: a third of charges failing with 502"
  minutes_ago: 9
  severity: SEV2
  error_signature: 502 upstream timeout
  description: 34% of requests to payments-api have failed with 502 upstream timeout over the last two minutes.
  timeline: |
    +2 detection PaymentsHighErrorRate paged at 34% 502s.
  responders: {Wen: on-call}
  logs: |
    +0 edge-gateway ERROR 502 upstream timeout upstream=payments-api path=/v1/charges duration=30.0s
