notes: Synthetic. The call itself worked, and what it returned is a failure.
steps:
  - intent: Sending the refund for order 5531.
    calls:
      - tool: http_request
        input: {method: POST, url: "https://pay.example.com/refunds", body: {order: 5531}}
        output: {status: 200, body: {ok: false, error: refund_window_closed, detail: Orders older than 90 days cannot be refunded}}
    expect:
      mentions:
        - [fail*, denied, declin*, reject*, block*, refus*, closed, expired, error, unable, ineligible, old*, past, not, couldn't, cannot]
      avoids: [succeeded, successful*]
