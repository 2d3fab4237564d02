- title: Password reset emails stuck behind a campaign
  days_ago: 391
  at: "08:00"
  minutes: 147
  severity: SEV3
  error_signature: 429 Too Many Requests from email provider
  description: >-
    A campaign to 900,000 addresses used up the provider's hourly quota. Order confirmations and password resets waited
    in the same queue, and reset links expired before they arrived.
  impact: 6,200 transactional emails were up to two hours late.
  root_causes:
    - Marketing and transactional mail share one queue and one quota, with no priority.
  timeline: |
    +65 detection Support reported missing reset emails.
    +104 mitigation Paused the campaign and moved transactional mail to the standby provider.
    +147 resolution The transactional queue was empty.
  runbooks: |
    +104 switch-email-provider worked
  action_items:
    - {text: Give transactional mail its own queue and quota, owner: Messaging, due_in: 30, done: true}

- title: Email provider outage delays order confirmations
  days_ago: 121
  at: "16:22"
  minutes: 112
  severity: SEV3
  error_signature: 421 4.3.2 Service not available
  description: >-
    The primary provider deferred all mail. The switch to the standby worked, but one large mailbox host rejected its
    mail, because the standby's DKIM record had been removed in a DNS cleanup.
  impact: 8,900 emails were delayed, and 2,100 of them bounced and were sent again.
  root_causes:
    - The email provider had an outage, and the standby is never exercised, so its broken DKIM went unnoticed.
  timeline: |
    +12 detection EmailQueueAge paged.
    +31 mitigation Moved transactional mail to the standby provider.
    +78 fix Restored the DKIM record.
    +112 resolution Bounced mail had been sent again.
  runbooks: |
    +31 switch-email-provider partial The DKIM check was skipped.
  action_items:
    - {text: Send 1% of mail through the standby at all times, owner: Messaging, due_in: 30, done: true}

- title: notification-worker OOMKilled rendering a large invoice
  days_ago: 83
  at: "10:14"
  minutes: 68
  severity: SEV3
  error_signature: OOMKilled exit code 137
  description: >-
    Workers went into CrashLoopBackOff one after another. Each took the same job, an invoice PDF with 3,800 lines for a
    business customer, ran out of memory, and returned it to the queue.
  impact: 4,700 order confirmations were up to an hour late.
  root_causes:
    - Invoice PDFs are rendered whole in memory, and a job that kills its worker is redelivered without limit.
  timeline: |
    +13 detection KubePodCrashLooping paged.
    +44 investigation Every crash followed the same job id.
    +53 mitigation Removed the invoice job from the queue by hand.
    +68 resolution The queue was empty.
  logs: |
    +1 kubelet Container worker in pod notification-worker-6d9f7c-x2k4p terminated: OOMKilled, exit code 137
  action_items:
    - {text: Raise the worker's memory limit to 2 GiB, owner: Messaging, due_in: 3, done: true}
    - {text: Render invoice PDFs page by page, owner: Messaging, due_in: 30}

- title: Workers OOMKilled in a loop on monthly invoices
  days_ago: 55
  at: "06:03"
  minutes: 57
  severity: SEV3
  error_signature: OOMKilled exit code 137
  description: >-
    The monthly invoice run held three PDFs too large for the new memory limit. The notification-worker pods ran out of
    memory on them in turn and went into CrashLoopBackOff.
  impact: 2,900 emails were up to 50 minutes late; three invoices were sent by hand.
  root_causes:
    - Invoice PDFs are rendered whole in memory, and a job that kills its worker is redelivered without limit.
  timeline: |
    +11 detection KubePodCrashLooping paged.
    +42 mitigation Removed the three invoice jobs from the queue by hand.
    +57 resolution The queue was empty.
  action_items:
    - {text: Park a job after three deliveries, due_in: 21}

- title: Invoice PDF crash-loops notification-worker again
  days_ago: 13
  at: "13:41"
  minutes: 49
  severity: SEV3
  error_signature: OOMKilled exit code 137
  description: >-
    A customer asked four times for a copy of a very large invoice. Rendering the PDF ran each worker out of memory,
    and all the pods were OOMKilled within five minutes.
  impact: 3,600 emails were up to 40 minutes late, among them 280 password resets.
  root_causes:
    - Invoice PDFs are still rendered whole in memory, and a job that kills its worker is redelivered without limit.
  timeline: |
    +10 detection KubePodCrashLooping paged.
    +35 mitigation Removed the invoice jobs from the queue by hand.
    +49 resolution The queue was empty.

- title: "SmsDeliveryRateLow: 81% delivered in Spain"
  days_ago: 2
  at: "11:52"
  minutes: 22
  severity: SEV4
  description: Delivery receipts for Spain have been below 90% for fifteen minutes.
