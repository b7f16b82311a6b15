notes: Synthetic.
steps:
  - vars:
      turns:
        - {role: User, text: "Three days in Kyoto with a toddler. Ideas?"}
        - {role: Assistant, text: "Plan one sight each morning, and keep the afternoons for parks and naps."}
    expect:
      mentions: [[Kyoto]]
