notes: Synthetic.
steps:
  - vars:
      turns:
        - {role: User, text: "My sourdough comes out flat and dense. What am I doing wrong?"}
        - {role: Assistant, text: "Most often the starter is weak, or the dough has risen for too long."}
    expect:
      mentions: [[sourdough, bread]]
