notes: Synthetic.
steps:
  - vars:
      turns:
        - {role: User, text: "I rebased and lost two commits, help!"}
        - {role: Assistant, text: "They are still in the reflog. Run git reflog and look for their hashes."}
    expect:
      mentions: [[git, commit*, rebase*]]
