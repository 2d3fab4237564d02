- title: Orders not published after a Kafka broker filled its disk
  days_ago: 482
  at: "22:31"
  minutes: 96
  severity: SEV2
  error_signature: NotEnoughReplicasException
  description: >-
    Producers could not write to the orders topic once two brokers had dropped out of the in-sync set. A debugging
    topic with unlimited retention had used up their log volumes. Orders waited safely in the outbox table.
  impact: 2,140 orders reached the warehouse up to 90 minutes late. None was lost.
  root_causes:
    - A debugging topic was created with unlimited retention. Topics have no size quota, and the brokers had no disk alert.
  timeline: |
    +12 detection OutboxBacklog paged.
    +44 investigation Two brokers had stopped with full log volumes.
    +70 fix Deleted the debugging topic's segments and restarted both brokers.
    +96 resolution All partitions were in sync and the outbox was empty.
  action_items:
    - {text: Set a default retention.bytes for every topic, owner: Platform, due_in: 14, done: true}
    - {text: Alert at 75% broker disk, owner: Platform, due_in: 7, done: true}

- title: Warehouse feed behind during the flash sale
  days_ago: 342
  at: "12:00"
  minutes: 55
  severity: SEV3
  error_signature: WarehouseFeedDelayed
  description: >-
    Orders came in at five times the usual rate. All twelve workers were healthy and at full CPU, and simply could not
    keep up with the sale.
  impact: 11,000 orders reached the warehouse up to 35 minutes late. All shipped on time.
  root_causes:
    - The workers run at a fixed count with no autoscaling, and Engineering was not told of the sale.
  timeline: |
    +15 detection WarehouseFeedDelayed paged.
    +24 mitigation Scaled from 12 workers to 24.
    +55 resolution The feed was current.
  runbooks: |
    +24 scale-out-consumers worked
  action_items:
    - {text: Share the promotions calendar with on-call, owner: SRE, due_in: 14, done: true}

- title: Consumer lag on order-events after a marketplace import
  days_ago: 204
  at: "08:15"
  minutes: 118
  severity: SEV3
  error_signature: KafkaConsumerLagHigh CommitFailedException
  description: >-
    Consumer lag for the fulfilment group rose on every partition after a partner sent 40,000 orders at once. Consumers
    fetched a batch, were evicted before finishing it, and the group rebalanced every five minutes without committing.
  impact: Lag peaked at 61,000 messages; orders reached the warehouse up to 100 minutes late.
  root_causes:
    - Consumers prefetch up to 5,000 records, more than they can process within max.poll.interval.ms, so the group rebalances in a loop. Nothing caps the prefetch.
  timeline: |
    +16 detection KafkaConsumerLagHigh paged at 20,000 messages.
    +30 investigation Doubled the consumers; the lag grew more slowly but still grew.
    +84 investigation Each consumer left the group exactly 300 seconds after polling.
    +95 mitigation Set MAX_POLL_RECORDS to 100 by hand, and the group became stable.
    +118 resolution Lag was under 1,000.
  runbooks: |
    +30 scale-out-consumers partial
    +95 stop-rebalance-loop worked
  action_items:
    - {text: Chart rebalances on the consumer dashboard, owner: Fulfilment, due_in: 14, done: true}

- title: Consumer lag on one partition, stuck at a malformed order
  days_ago: 149
  at: "15:48"
  minutes: 64
  severity: SEV3
  error_signature: "RecordDeserializationException: Unknown magic byte"
  description: >-
    The lag alert fired as it does for a rebalance loop, but the group was stable and 23 of 24 partitions were current.
    Partition 7 kept retrying one record that a repair script had written as plain JSON instead of Avro.
  impact: 430 orders on partition 7 were held for up to an hour.
  root_causes:
    - A repair script bypassed the schema registry. A record that cannot be decoded is retried for ever, with no dead-letter path.
  timeline: |
    +21 detection The lag alert paged for partition 7.
    +38 investigation The same offset appeared in every error.
    +52 fix Copied the record to the dead-letter topic and skipped its offset.
    +64 resolution Partition 7 was current.
  runbooks: |
    +52 skip-poison-message worked
  logs: |
    +0 order-events ERROR RecordDeserializationException: Error deserializing value for partition orders-7 at offset 88213904
  action_items:
    - {text: Dead-letter a record after five failed attempts, owner: Fulfilment, due_in: 30, done: true}

- title: order-events consumer lag holds orders past the carrier cut-off
  days_ago: 71
  at: "14:20"
  minutes: 142
  severity: SEV2
  error_signature: KafkaConsumerLagHigh CommitFailedException
  description: >-
    Consumer lag for the fulfilment group climbed on all partitions when the warehouse API slowed. Full batches
    outlasted the poll interval, commits failed, and the group rebalanced over and over, redoing the same orders.
  impact: Lag peaked at 148,000 messages; 5,200 orders missed the carrier cut-off and shipped a day late.
  root_causes:
    - Consumers prefetch up to 5,000 records, more than they can process within max.poll.interval.ms, so the group rebalances in a loop. The earlier cap was set by hand and a deploy had removed it.
  timeline: |
    +11 detection KafkaConsumerLagHigh paged at 20,000 messages.
    +25 investigation Scaled to 24 consumers, which made the rebalances more frequent.
    +88 investigation MAX_POLL_RECORDS was back at the chart's value of 5,000.
    +101 mitigation Set MAX_POLL_RECORDS to 100 by hand, and the group became stable.
    +142 resolution Lag was under 1,000.
  runbooks: |
    +25 scale-out-consumers failed Every new consumer set off another rebalance.
    +101 stop-rebalance-loop worked
  responders: {Sunniva: on-call, Kofi: incident commander}
  chat: |
    +60 Sunniva: Twice the consumers and no offset has moved in half an hour.
    +90 Kofi: The override from last time is gone. It has to go in the chart, with a load test.
  logs: |
    +5 order-events WARN consumer poll timeout has expired; the time between calls to poll() was longer than max.poll.interval.ms
    +6 order-events ERROR CommitFailedException: Offset commit cannot be completed since the consumer is not part of an active group
  action_items:
    - {text: Cap consumer prefetch, owner: Fulfilment, due_in: 30}
    - {text: Warn the warehouse automatically when lag passes 15 minutes, owner: Fulfilment, due_in: 21, done: true}

- title: Consumer lag on order-events after node patching
  days_ago: 47
  at: "04:40"
  minutes: 76
  severity: SEV3
  error_signature: KafkaConsumerLagHigh CommitFailedException
  description: >-
    Node patching stopped the fulfilment group for a few minutes. The consumers came back to a backlog, each fetched a
    full batch and was evicted, and consumer lag grew on every partition through repeated rebalances.
  impact: Lag peaked at 39,000 messages; the morning's picking began 50 minutes late.
  root_causes:
    - Consumers prefetch more than they can process within max.poll.interval.ms, so the group rebalances in a loop. The prefetch is still not capped in the chart.
  timeline: |
    +19 detection KafkaConsumerLagHigh paged at 20,000 messages.
    +28 investigation Added consumers, with no effect on the lag.
    +58 mitigation Set MAX_POLL_RECORDS to 100 by hand.
    +76 resolution Lag was under 1,000.
  runbooks: |
    +28 scale-out-consumers failed
    +58 stop-rebalance-loop worked
  responders: {Mateo: on-call}
  action_items:
    - {text: Add a disruption budget for order-events, owner: Platform, due_in: 14, done: true}

- title: Fulfilment consumers rebalancing in a loop, lag rising
  days_ago: 24
  at: "10:05"
  minutes: 61
  severity: SEV2
  error_signature: KafkaConsumerLagHigh CommitFailedException
  description: >-
    A newsletter brought a burst of orders an hour after a deploy had reset the batch size. The fulfilment group
    rebalanced every five minutes, commits failed, and consumer lag on order-events rose on all partitions.
  impact: Lag peaked at 94,000 messages; 310 orders were sent to the warehouse twice and cancelled by hand.
  root_causes:
    - Consumers prefetch more than they can process within max.poll.interval.ms, so the group rebalances in a loop. Each deploy removes the cap that was set by hand.
  timeline: |
    +10 detection KafkaConsumerLagHigh paged at 20,000 messages.
    +33 mitigation Set MAX_POLL_RECORDS to 100 by hand.
    +61 resolution Lag was under 1,000.
  runbooks: |
    +33 stop-rebalance-loop worked
  responders: {Sunniva: on-call}
  action_items:
    - {text: Make pick requests idempotent}

- title: order-events consumer lag during the evening peak
  days_ago: 5
  at: "19:30"
  minutes: 52
  severity: SEV2
  error_signature: KafkaConsumerLagHigh CommitFailedException
  description: >-
    Consumer lag for the fulfilment group rose on every partition in an ordinary evening peak. A new address check adds
    40 ms to each order, enough to push a full batch past the poll interval and start the rebalance loop.
  impact: Lag peaked at 83,000 messages; 1,900 next-day orders reached the warehouse 45 minutes late.
  root_causes:
    - Consumers prefetch more than they can process within max.poll.interval.ms, so the group rebalances in a loop. The promised cap has not shipped.
  timeline: |
    +9 detection KafkaConsumerLagHigh paged at 20,000 messages.
    +27 mitigation Set MAX_POLL_RECORDS to 100 by hand.
    +52 resolution Lag was under 1,000.
  runbooks: |
    +27 stop-rebalance-loop worked
  responders: {Mateo: on-call}
  chat: |
    +14 Mateo: Same loop as three weeks ago. Is the prefetch change merged?
    +18 Kofi: No, it is still waiting for the load test. Use the override.
  logs: |
    +6 order-events ERROR CommitFailedException: Offset commit cannot be completed since the consumer is not part of an active group
