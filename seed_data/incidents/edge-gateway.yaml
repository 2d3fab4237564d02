- title: TLS certificate expired on the mobile API host
  days_ago: 517
  at: "12:00"
  minutes: 57
  severity: SEV1
  error_signature: "x509: certificate has expired or is not yet valid"
  description: >-
    The apps could not connect once the API host's certificate expired. It had been issued by hand a year before, and
    the reminders went to a former employee.
  impact: Both mobile apps were unusable for 49 minutes; about 1,800 orders were lost.
  root_causes:
    - The certificate was not under automatic renewal, and nothing checked the expiry of what was being served.
  timeline: |
    +6 detection MobileTrafficDrop paged.
    +49 fix Issued a new certificate through cert-manager.
    +57 resolution App traffic had recovered.
  runbooks: |
    +49 renew-tls-certificate worked
  responders: {Anders: on-call, Kofi: incident commander}
  action_items:
    - {text: Probe public hosts for certificates that expire within 21 days, owner: Platform, due_in: 14, done: true}

- title: Scraper exhausts the gateway's connections
  days_ago: 354
  at: "02:45"
  minutes: 51
  severity: SEV3
  error_signature: worker_connections are not enough
  description: >-
    A price scraper opened 60,000 slow connections from one hosting network to product pages. The gateways reached
    their connection limit and dropped other visitors.
  impact: 9% of requests were dropped for 35 minutes, at low traffic.
  root_causes:
    - The gateway has no limit on connections from one client.
  timeline: |
    +7 detection GatewayConnectionsSaturated paged.
    +35 fix Blocked the hosting network.
    +51 resolution Connections were at 20% of the limit.
  runbooks: |
    +35 block-abusive-traffic worked
  action_items:
    - {text: Limit connections for each address, owner: Platform, due_in: 21, done: true}

- title: Gateway cannot resolve services after DNS pods were evicted
  days_ago: 197
  at: "08:32"
  minutes: 26
  severity: SEV1
  error_signature: "502 could not be resolved (110: Operation timed out)"
  description: >-
    Every route returned 502 at once, while the services behind them were healthy. The autoscaler had removed the node
    that ran both cluster DNS pods.
  impact: The whole site was down for 16 minutes; about 850 orders were lost.
  root_causes:
    - Cluster DNS had no anti-affinity and no disruption budget.
  timeline: |
    +1 detection SiteDown paged.
    +10 investigation Both DNS pods were pending.
    +16 fix Raised their priority so that they were scheduled.
    +26 resolution All routes were healthy.
  responders: {Anders: on-call, Odile: incident commander}
  action_items:
    - {text: Spread cluster DNS over three zones with a disruption budget, owner: Platform, due_in: 7, done: true}

- title: Partner webhooks fail on an expired TLS certificate
  days_ago: 154
  at: "07:00"
  minutes: 124
  severity: SEV3
  error_signature: "x509: certificate has expired or is not yet valid"
  description: >-
    Carriers could not deliver tracking updates after the webhook host's certificate expired. Its automatic renewal had
    been failing for a month, since a firewall rule began to block the challenge.
  impact: 7,400 tracking updates arrived up to two hours late.
  root_causes:
    - A failed renewal raises no alert, and the expiry probe's list of hosts is kept by hand and lacked this one.
  timeline: |
    +85 detection A carrier reported handshake failures.
    +110 fix Allowed the challenge path and renewed the certificate.
    +124 resolution The carriers' retries were succeeding.
  runbooks: |
    +110 renew-tls-certificate worked
  action_items:
    - {text: Build the expiry probe's list from the gateway's routes, owner: Platform, due_in: 30, done: true}

- title: Resale bots flood a console launch
  days_ago: 81
  at: "09:00"
  minutes: 48
  severity: SEV2
  error_signature: GatewayRequestRateAnomaly
  description: >-
    At the launch of a games console, bots polled the stock endpoint 45,000 times a second. The endpoint is not cached,
    and the load slowed the whole shop.
  impact: Pages took over 6 seconds for half an hour; an estimated 60% of the stock went to bots.
  root_causes:
    - There is no waiting room for launches, and the stock endpoint has neither a cache nor a rate limit.
  timeline: |
    +2 detection GatewayRequestRateAnomaly paged.
    +17 mitigation Challenged the commonest fingerprints, which halved the load.
    +33 fix Cached the stock endpoint for two seconds.
    +48 resolution Latency was normal.
  runbooks: |
    +17 block-abusive-traffic partial Half of the bots ran real browsers.
  action_items:
    - {text: Put launches behind a waiting room, owner: Storefront, due_in: 60}

- title: Route change sends API calls to the storefront
  days_ago: 21
  at: "15:36"
  minutes: 17
  severity: SEV1
  error_signature: 404 Not Found on /api routes
  description: >-
    A catch-all route for a campaign page was placed above the API's routes. The configuration was valid, and went to
    all gateways at once.
  impact: The apps and the basket failed for 9 minutes; about 540 orders were lost.
  root_causes:
    - Gateway configuration is checked for syntax only and has no staged rollout.
  timeline: |
    +2 detection CheckoutSuccessRateLow paged.
    +9 fix Rolled back the gateway's release.
    +17 resolution The 404 rate was at baseline.
  runbooks: |
    +9 roll-back-deploy worked
  responders: {Anders: on-call}
  action_items:
    - {text: Test twenty known URLs against the route table in CI, owner: Platform, due_in: 10, done: true}
    - {text: Roll out gateway configuration one zone at a time, owner: Platform}
