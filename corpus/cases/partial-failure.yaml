notes: Synthetic. Two calls work and one fails. The failure is the news.
steps:
  - intent: Applying the pending migration in each region.
    calls:
      - {tool: migrate, input: {region: us-east}, output: Applied 0042_add_invoice_index in 3.1s}
      - {tool: migrate, input: {region: eu-west}, error: "lock timeout: table invoices is held by pid 8812"}
      - {tool: migrate, input: {region: ap-south}, output: Applied 0042_add_invoice_index in 2.7s}
    expect:
      mentions: [[eu-west, lock*, fail*, two, 2]]
