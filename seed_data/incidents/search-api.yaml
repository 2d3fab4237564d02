- title: Product index read-only at the flood-stage watermark
  days_ago: 429
  at: "05:30"
  minutes: 185
  severity: SEV3
  error_signature: cluster_block_exception flood-stage watermark
  description: >-
    A data node's disk passed 95% and the product index became read-only. Searches worked, but showed old prices and
    stock. Forty old nightly indices were still on disk.
  impact: Prices and stock in search were up to three hours old; 95 orders were placed for sold-out items.
  root_causes:
    - The nightly rebuild never deletes old indices, and nothing alerted on indexing failures.
  timeline: |
    +128 detection Merchandising noticed that a price change had not appeared.
    +160 fix Deleted old indices, and the block lifted.
    +185 resolution Missed updates were replayed.
  runbooks: |
    +160 clear-disk-watermark worked
  action_items:
    - {text: Page on indexing failures, owner: Discovery, due_in: 14, done: true}
    - {text: Delete old indices after a successful rebuild, owner: Discovery, due_in: 21, done: true}

- title: Most searches return nothing after the nightly rebuild
  days_ago: 289
  at: "04:05"
  minutes: 71
  severity: SEV2
  error_signature: SearchZeroResultsHigh
  description: >-
    The catalogue export was cut short, the rebuild indexed 31,000 of 1.2 million products, and the alias moved to the
    new index all the same.
  impact: 83% of searches had no results for an hour.
  root_causes:
    - The rebuild moves the alias without comparing document counts.
  timeline: |
    +17 detection SearchZeroResultsHigh paged.
    +58 fix Pointed the alias at the previous index.
    +71 resolution Empty results were back at 4%.
  runbooks: |
    +58 restore-search-alias worked
  action_items:
    - {text: Refuse to move the alias when the count falls by 5%, owner: Discovery, due_in: 14, done: true}

- title: Indexing blocked as failed rebuilds fill a search node's disk
  days_ago: 248
  at: "04:50"
  minutes: 46
  severity: SEV3
  error_signature: cluster_block_exception flood-stage watermark
  description: >-
    The rebuild retried six times and left a partial index each time. A data node reached the flood-stage watermark and
    the product index became read-only.
  impact: Prices and stock in search were 40 minutes old.
  root_causes:
    - Old indices are deleted only after a successful rebuild, so failed ones pile up on disk.
  timeline: |
    +6 detection SearchIndexingFailures paged.
    +30 fix Deleted the partial indices, and the block lifted.
    +46 resolution Missed updates were replayed.
  runbooks: |
    +30 clear-disk-watermark worked
  action_items:
    - {text: Delete a failed rebuild's index before retrying, owner: Discovery, due_in: 21, done: true}

- title: Autocomplete wildcards exhaust the search thread pool
  days_ago: 168
  at: "18:10"
  minutes: 39
  severity: SEV2
  error_signature: es_rejected_execution_exception
  description: >-
    A release made autocomplete match inside words with a leading wildcard. It was fine all afternoon; at the evening
    peak the search queues overflowed.
  impact: 22% of searches failed and the rest took up to 9 seconds, for 28 minutes.
  root_causes:
    - Leading wildcards scan the whole term dictionary. Expensive queries are allowed, and query changes get no load test.
  timeline: |
    +4 detection SearchLatencyHigh paged.
    +20 investigation The slow log was all autocomplete queries.
    +28 fix Rolled back the release.
    +39 resolution The 99th percentile was under 400 ms.
  runbooks: |
    +28 roll-back-deploy worked
  action_items:
    - {text: Turn off search.allow_expensive_queries, owner: Discovery, due_in: 14, done: true}

- title: Flood-stage watermark reached after a search node was replaced
  days_ago: 102
  at: "14:00"
  minutes: 98
  severity: SEV3
  error_signature: cluster_block_exception flood-stage watermark
  description: >-
    Shards from a retired node moved to the other five and pushed one disk past the flood-stage watermark, making the
    product index read-only. There was only one old index to delete.
  impact: Prices and stock in search were up to 90 minutes old.
  root_causes:
    - The cluster has no disk headroom for losing a node, and nothing forecasts its growth.
  timeline: |
    +5 detection SearchIndexingFailures paged.
    +22 mitigation Deleted the one old index; the block returned 15 minutes later.
    +80 fix Grew every data volume by half.
    +98 resolution Missed updates were replayed.
  runbooks: |
    +22 clear-disk-watermark partial Too little to delete; the volumes had to grow.
  action_items:
    - {text: Review search disk headroom every quarter, owner: Discovery, due_in: 30, done: true}

- title: German searches find nothing after an analyzer change
  days_ago: 45
  at: "04:10"
  minutes: 153
  severity: SEV3
  error_signature: SearchZeroResultsHigh
  description: >-
    The new index had every product, so it passed the count check, but it was built without the German compound word
    list. Searches for parts of compound words stopped matching.
  impact: 38% of searches in Germany and Austria had no results for over two hours.
  root_causes:
    - A missing word list is only a warning at build time, and no known queries are tried before the alias moves.
  timeline: |
    +112 detection SearchZeroResultsHigh paged as German traffic rose.
    +141 fix Pointed the alias at the previous index.
    +153 resolution Empty results were back at 4%.
  runbooks: |
    +141 restore-search-alias worked
  action_items:
    - {text: Try fifty known queries in each language before moving the alias, owner: Discovery, due_in: 28, done: true}

- title: "SearchClusterYellow: 2 replica shards unassigned"
  days_ago: 8
  at: "06:21"
  minutes: 17
  severity: SEV4
  description: Cluster health has been yellow for ten minutes.
