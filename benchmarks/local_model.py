"""The local model against one-at-a-time generation with no cache reuse: python -m benchmarks.local_model"""

from .common import SWEEP, measure, print_machine, row, table
from .workload import CHAIN_LENGTHS, scratch_project

PLAIN_MODEL = """
from pytest_activitylabels.models.local import LocalModel

def pytest_activitylabels_model(model_id):
    return LocalModel(reusable_tokens=0) if model_id == "plain" else None
"""


def main():
    print_machine()
    labels = 2 * sum(CHAIN_LENGTHS)
    sweep = [*SWEEP, "--variants", "baseline,shipping"]
    with scratch_project() as folder:
        (folder / "conftest.py").write_text(PLAIN_MODEL)
        measure([*sweep, "--model", "local", "--cases", "single-trivial"], folder, exit_codes=(0, 1))  # Downloads it.
        default = measure([*sweep, "--model", "local"], folder)
        plain = measure(
            [*sweep, "--model", "plain", "--concurrency", 1, "--request-timeout", 600], folder, exit_codes=(0, 1)
        )
    table(f"{labels} labels", "seconds a label", "× the default", "memory")
    for name, usage in (("`--model local`", default), ("one at a time, no cache reuse", plain)):
        row(
            name, f"{usage.seconds / labels:.2f}", f"{usage.seconds / default.seconds:.2f}", f"{usage.megabytes:.0f} MB"
        )


if __name__ == "__main__":
    main()
