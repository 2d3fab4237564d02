- title: Pay button does nothing in Safari
  days_ago: 503
  at: "15:15"
  minutes: 109
  severity: SEV2
  error_signature: "SyntaxError: Invalid regular expression"
  description: >-
    A release checked postcodes with a lookbehind pattern that older Safari cannot parse, so the payment form's script
    never ran. Server metrics looked normal.
  impact: 17% of shoppers could not pay for 98 minutes; about 1,400 orders were lost.
  root_causes:
    - Browser tests ran only in Chromium, and errors in the browser raised no alert.
  timeline: |
    +72 detection Support linked several complaints to iPhones.
    +98 fix Rolled back the release.
    +109 resolution Conversion in Safari had recovered.
  runbooks: |
    +98 roll-back-deploy worked
  action_items:
    - {text: Run the checkout tests in WebKit, owner: Storefront, due_in: 21, done: true}
    - {text: Page on the browser error rate, owner: Storefront, due_in: 14, done: true}

- title: Blank checkout page after a deploy removed old scripts
  days_ago: 364
  at: "10:20"
  minutes: 42
  severity: SEV2
  error_signature: "ChunkLoadError: Loading chunk failed"
  description: >-
    The CDN kept serving the previous build's HTML, whose script chunks the deploy had deleted from the bucket.
    Shoppers got a blank page at the payment step.
  impact: 26% of checkouts failed for 31 minutes; about 480 orders were lost.
  root_causes:
    - A deploy deletes the previous build's assets at once, while the CDN still caches HTML that points to them.
  timeline: |
    +6 detection BrowserErrorRateHigh paged.
    +31 fix Restored the old assets and purged the cached HTML.
    +42 resolution Browser errors were at baseline.
  runbooks: |
    +31 purge-cdn-cache worked
  action_items:
    - {text: Purge cached HTML at the end of every deploy, owner: Storefront, due_in: 14, done: true}

- title: Discount codes crash the basket page
  days_ago: 221
  at: "16:40"
  minutes: 24
  severity: SEV3
  error_signature: "TypeError: Cannot read properties of undefined (reading 'amount')"
  description: >-
    Rendering failed for baskets with a free-shipping code, which has no amount. The code path was new in that
    afternoon's release.
  impact: 340 shoppers saw an error page over 16 minutes.
  root_causes:
    - The promotion's type declared the amount as required, and responses are not validated against it.
  timeline: |
    +5 detection StorefrontErrorRate paged.
    +16 fix Rolled back the release.
    +24 resolution Baskets with every kind of code rendered.
  runbooks: |
    +16 roll-back-deploy worked
  action_items:
    - {text: Generate promotion types from the API's schema, owner: Storefront, due_in: 30, done: true}

- title: ChunkLoadError at checkout when the CDN purge was throttled
  days_ago: 139
  at: "13:50"
  minutes: 28
  severity: SEV3
  error_signature: "ChunkLoadError: Loading chunk failed"
  description: >-
    The purge at the end of a deploy was rate-limited and the pipeline ignored the error. Cached HTML asked for script
    chunks of the previous build, which had been deleted, and the checkout page stayed blank.
  impact: 12% of checkouts failed for 18 minutes.
  root_causes:
    - A deploy deletes the previous build's assets at once, and a failed purge does not fail the deploy.
  timeline: |
    +5 detection BrowserErrorRateHigh paged.
    +18 fix Restored the old assets and purged the cached HTML.
    +28 resolution Browser errors were at baseline.
  runbooks: |
    +18 purge-cdn-cache worked
  action_items:
    - {text: Keep each build's assets for seven days, owner: Storefront, due_in: 30}
    - {text: Fail the deploy when the purge fails, owner: Storefront, due_in: 7, done: true}

- title: "SyntheticCheckoutSlow: the journey took 14 seconds from Sydney"
  days_ago: 64
  at: "20:08"
  minutes: 9
  severity: SEV4
  description: The synthetic purchase exceeded its 10-second budget in three runs in a row, from one location.

- title: Open tabs hit ChunkLoadError after three quick deploys
  days_ago: 52
  at: "17:25"
  minutes: 37
  severity: SEV3
  error_signature: "ChunkLoadError: Loading chunk failed"
  description: >-
    Shoppers who had opened the site before a run of deploys got a blank checkout page, as the script chunks of their
    build had been deleted. The CDN's HTML was current.
  impact: 7% of checkouts failed for about half an hour, until shoppers reloaded.
  root_causes:
    - A deploy still deletes the previous build's assets at once, and the page does not reload when a chunk is missing.
  timeline: |
    +9 detection BrowserErrorRateHigh paged.
    +19 mitigation Restored the previous build's assets; the two builds before it were gone.
    +37 resolution Errors faded as old tabs were closed.
  runbooks: |
    +19 purge-cdn-cache partial Only the last build can be restored.

- title: Render servers run out of heap every 40 minutes
  days_ago: 36
  at: "12:30"
  minutes: 95
  severity: SEV2
  error_signature: "FATAL ERROR: JavaScript heap out of memory"
  description: >-
    After the morning's release the checkout-web pods grew steadily and crashed in waves. A new translation cache was
    keyed by the full URL, tracking parameters included.
  impact: 6% of page loads failed, in two waves of about ten minutes.
  root_causes:
    - The cache had no size limit, and the ten-minute canary is too short to show a leak.
  timeline: |
    +4 detection StorefrontErrorRate paged, then cleared by itself.
    +48 investigation A second wave came; the heap graphs rose from the time of the release.
    +61 fix Rolled back the release.
    +95 resolution The heap stayed flat for half an hour.
  runbooks: |
    +61 roll-back-deploy worked
  action_items:
    - {text: Bound the translation cache, owner: Storefront, due_in: 5, done: true}
    - {text: Compare heap growth in the canary, owner: Platform, due_in: 30}

- title: Content security policy blocks the card form
  days_ago: 3
  at: "09:44"
  minutes: 21
  severity: SEV1
  error_signature: Refused to frame because it violates frame-src
  description: >-
    A tidied content security policy left out the card processor's frame host, so browsers refused to show the card
    fields. Staging uses the processor's sandbox host, which was still listed.
  impact: No card could be entered for 13 minutes; about 720 orders were lost.
  root_causes:
    - Policy changes are enforced without a report-only stage, and the canary does not open the card form.
  timeline: |
    +3 detection CheckoutSuccessRateLow paged.
    +8 investigation The browser console showed the blocked frame.
    +13 fix Rolled back the release.
    +21 resolution Card payments were at their usual rate.
  runbooks: |
    +13 roll-back-deploy worked
  responders: {Noor: on-call, Odile: incident commander}
  action_items:
    - {text: Open the card form in the canary's synthetic purchase, owner: Storefront}
    - {text: Ship policy changes as report-only first}
