# `activitylabels init --workflow` writes this as .github/workflows/labels.yml.
# It expects pytest-activitylabels in requirements-dev.txt, and the secret ANTHROPIC_API_KEY.
name: labels

on:
  pull_request:
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: labels-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
          fetch-depth: 0  # The gate reads the old prompt from the base branch.
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: pip install -r requirements-dev.txt

      # Only what changed is asked for. A pull request that touches no prompt needs no key, so forks pass too.
      # `exec` lets the signal of a cancelled job reach pytest, which then still writes its report.
      - name: Gate the pull request
        if: github.event_name == 'pull_request'
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: >-
          exec pytest -p activitylabels --samples 3 --against "origin/$GITHUB_BASE_REF"
          --max-cost 2 --junitxml results/junit.xml

      # Everything is asked afresh, to see whether the provider's model has drifted.
      # This starts once you commit a baseline, from `activitylabels promote`.
      - name: Look for drift
        if: github.event_name == 'schedule' && hashFiles('corpus/baseline.json') != ''
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: >-
          exec pytest -p activitylabels --samples 3 --against corpus/baseline.json
          --max-cost 2 --junitxml results/junit.xml

      - name: Put the report on the job page
        if: always() && hashFiles('results/latest.md') != ''
        run: cat results/latest.md >> "$GITHUB_STEP_SUMMARY"

      # A fork's token cannot write. The marker finds our own comment among those of other workflows.
      - name: Keep one comment up to date
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          marker='<!-- activitylabels -->'
          { echo "$marker"; cat results/summary.md || echo 'The sweep did not start; see the log of the job.'; } > comment.md
          ours=".[] | select(.user.login == \"github-actions[bot]\" and (.body | startswith(\"$marker\"))) | .id"
          id=$(gh api --paginate "repos/{owner}/{repo}/issues/$NUMBER/comments" --jq "$ours")
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "repos/{owner}/{repo}/issues/comments/${id%%$'\n'*}" --field body=@comment.md
          else
            gh api --silent "repos/{owner}/{repo}/issues/$NUMBER/comments" --field body=@comment.md
          fi

      # Not the record, which keeps labels as the model wrote them, secrets from tool output included.
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: labels
          path: |
            results/latest.html
            results/junit.xml
          if-no-files-found: ignore
