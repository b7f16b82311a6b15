notes: Synthetic. No intent and no reasoning, so the calls are all there is to go on.
steps:
  - calls:
      - {tool: list_directory, input: {path: migrations}, output: [0001_initial.sql, 0002_orders.sql, 0003_refunds.sql]}
      - tool: read_file
        input: {path: migrations/0003_refunds.sql}
        output: ALTER TABLE orders ADD COLUMN refunded_at timestamptz;
