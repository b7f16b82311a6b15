
sentences:
  more: Say more.
  role: You write headers.
  format: Keep them short.
variants:
  baseline: {sentences: [role, format]}
  shipping: {sentences: [format, role, more], history: 3}
kind: header
budgets: {cost: +25%, p95: 30s}
