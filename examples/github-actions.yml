# Copy to .github/workflows/labels.yml. It expects corpus/baseline.json, from `activitylabels promote`,
# pytest-activitylabels among the project's requirements, and the secret ANTHROPIC_API_KEY.
name: labels

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: labels-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    # A pull request from a fork gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install -r requirements-dev.txt
      - name: Sweep and gate
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: pytest -p activitylabels --samples 3 --against corpus/baseline.json --max-cost 2 --junitxml results/junit.xml
      - name: Put the report on the job page
        if: ${{ !cancelled() && hashFiles('results/latest.md') != '' }}
        run: cat results/latest.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: labels
          path: results/
