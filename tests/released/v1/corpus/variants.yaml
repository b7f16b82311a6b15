
sentences:
  role: You write headers.
  format: Keep them short.
variants:
  baseline: {sentences: [role, format]}
  shipping: {sentences: [format, role], history: 3}
thresholds: {len: 20%, restate: 2, md: 0}
