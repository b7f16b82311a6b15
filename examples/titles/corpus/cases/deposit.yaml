notes: Synthetic.
steps:
  - vars:
      turns:
        - {role: User, text: "Can a landlord keep my deposit for repainting?"}
        - {role: Assistant, text: "Usually not for normal wear, but the rules depend on where you live."}
    expect:
      mentions: [[deposit*]]
