"""As a guest in a project's pytest: its options, hooks and other plugins, and an exit code that means something."""

import sys

import pytest

from .support.server import Answer

BOTH_WAYS = pytest.mark.parametrize("workers", ["0", "2"])
OWN_TEST = "def test_own(): pass"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tests", "--against", "absent.json"], "--against has no effect"),
        (["tests", "--activitylabels-samples=3"], "--samples has no effect"),
        ([".", "-k", "test_own", "--samples", "2"], "--samples had no effect"),
        ([".", "-k", "test_own", "--samples", "2", "-n", "2"], "--samples had no effect"),
        (["--dry", "--against", "absent.json"], "absent.json: cannot be read"),
        (["--no-confirm"], "no effect without --against"),
        (["--expectations", "pytest.ini"], "needs --trajectories"),
    ],
)
def test_an_option_that_had_no_effect_is_an_error(project, server, arguments, message):
    project.corpus().write("tests/test_own.py", OWN_TEST)
    project.sweep(*arguments).expect(4, message)
    assert server.count == 0


def test_defaults_in_the_ini_file_leave_ordinary_tests_alone_but_a_gate_does_not(project):
    project.corpus().write("tests/test_own.py", OWN_TEST)
    project.write("pytest.ini", "[pytest]\naddopts = --samples 3\n")
    project.sweep("tests").expect(0, "1 passed")
    project.write("pytest.ini", "[pytest]\naddopts = --against corpus/baseline.json\n")
    project.sweep("tests").expect(4, "--against has no effect")


@BOTH_WAYS
def test_a_sweep_whose_every_case_is_skipped_fails(project, workers):
    project.corpus(one=1).case("one", marks=["skip"])
    project.sweep("-n", workers).expect(4, "nothing was checked")


@pytest.mark.parametrize("folder", ["", "corpus/"])
def test_a_project_keeps_its_own_options(project, server, folder):
    project.corpus(one=1).write(
        f"{folder}conftest.py",
        """
        def pytest_addoption(parser):
            parser.addoption("--model")
            parser.addoption("--samples", choices=["few"])

        def pytest_report_header(config):
            return f"theirs is {config.getoption('--model')}"
        """,
    )
    ran = project.sweep("--model", "big", "--samples=few", "--activitylabels-model", "ours", "--variants", "baseline")
    ran.expect(0, "theirs is big", "--model is this project's; ours is --activitylabels-model")
    assert [seen.body["model"] for seen in server.seen] == ["ours"]


def test_a_conftest_met_during_collection_keeps_its_options_too(project):
    project.corpus(one=1).write("src/deep/conftest.py", "def pytest_addoption(parser): parser.addoption('--model')")
    project.write("src/deep/test_own.py", OWN_TEST)
    project.sweep(".").expect(0, "3 passed")


def test_a_second_model_option_adds_a_model(project, server):
    project.corpus(one=1).sweep("--model", "a", "--model", "b", "--variants", "baseline").expect(0, "baseline@b")
    assert sorted(seen.body["model"] for seen in server.seen) == ["a", "b"]


@BOTH_WAYS
def test_a_setup_hook_runs_once_and_its_skips_cost_nothing_however_they_are_written(project, server, workers):
    project.corpus().write("helpers.py", "import pytest\ndef not_here(): pytest.skip('not here')")
    project.write(
        "conftest.py",
        """
        from helpers import not_here

        def pytest_runtest_setup(item):
            with open("calls.txt", "a") as calls:
                print(item.name, file=calls)
            if item.case_id == "chain":
                not_here()
        """,
    )
    project.sweep("-n", workers, "-rs").expect(0, "4 passed, 2 skipped", "not here")

    calls = project.read("calls.txt").split()
    assert len(calls) == len(set(calls)) == 6
    assert server.count == len(project.records) == 4


def test_a_failed_setup_shows_no_key(project, server):
    key = server.environment["ANTHROPIC_API_KEY"]
    project.corpus(one=1).write("conftest.py", f"def pytest_runtest_setup(item): raise OSError('sent {key}')")
    assert key not in project.sweep().expect(1, "OSError: sent").text


def test_an_item_that_another_plugin_skips_is_not_counted(project, server):
    server.respond = lambda seen: "Short" if "shell(one)" in seen.prompt else None
    skipper = "import pytest\ndef pytest_runtest_setup(item):\n  if item.case_id == 'one': pytest.skip()"
    project.corpus("thresholds: {len: 1%}").write("skipper.py", skipper)
    project.sweep("-p", "skipper").expect(0, "4 passed, 2 skipped")
    assert "one" not in {it["caseId"] for it in project.records}


def test_only_an_xfail_whose_condition_holds_exempts_a_case(project):
    project.corpus(one=1, two=1).case("three", marks=[{"xfail": {"run": False}}])
    project.write(
        "conftest.py",
        """
        import pytest

        def pytest_collection_modifyitems(items):
            for item in items:
                item.add_marker(pytest.mark.xfail(f"{item.case_id!r} == 'one'"))
        """,
    )
    project.sweep("--variants", "baseline").expect(0, "1 passed, 1 xfailed, 1 xpassed")
    assert {it["caseId"]: it.get("exempt") for it in project.records} == {"one": "xfail", "two": None}


@BOTH_WAYS
def test_waiting_on_the_sweep_is_not_held_against_an_item(project, server, workers):
    server.delay = 1
    project.corpus(chain=3).sweep("-p", "pytest_timeout", "--timeout", "2", "-n", workers).expect(0, "2 passed")


def test_the_report_fails_when_pytest_does(project):
    project.corpus(one=1).write("conftest.py", "def pytest_runtest_teardown(item): assert item.variant == 'baseline'")
    project.sweep().expect(1)
    report = project.read("results/latest.md")
    assert "FAILED" in report.splitlines()[0]
    assert "pytest failed 1 test" in report


def test_a_sweep_is_not_held_to_the_coverage_limit_but_tests_are(project):
    project.corpus(one=1).write("app.py", "def unused():\n    return 1\n")
    project.write("tests/test_own.py", OWN_TEST)
    project.write("pytest.ini", "[pytest]\naddopts = -p pytest_cov --cov=. --cov-fail-under=99\n")
    project.sweep().expect(0, "--cov-fail-under is not applied")
    project.sweep("tests").expect(1, "Coverage failure")


def test_the_process_is_left_as_it_was_found(project):
    project.corpus(one=1).write(
        "conftest.py",
        """
        import gc, signal

        def pytest_unconfigure():
            print("left", gc.get_freeze_count(), gc.isenabled(), signal.getsignal(signal.SIGTERM) == signal.SIG_DFL)
        """,
    )
    project.sweep().expect(0, "left 0 True True")
    script = (
        "import gc, pytest; gc.set_threshold(701); pytest.main(['-p', 'activitylabels']); "
        "print('after', gc.get_freeze_count(), gc.get_threshold()[0])"
    )
    project.run(sys.executable, "-c", script).expect(0, "after 0 701")


def test_a_projects_own_tests_keep_the_collector_that_it_set(project):
    project.corpus(one=1).write("conftest.py", "import gc\ngc.set_threshold(701)")
    project.write("test_own.py", "import gc\ndef test_pace(): assert gc.get_threshold()[0] == 701")
    project.sweep("corpus", "test_own.py").expect(0, "3 passed")


def test_an_unchanged_run_needs_no_key_and_loads_no_sdk(project, server):
    project.corpus().sweep("--samples", "3").expect(0)
    project.cli("promote").expect(0)
    del project.environment["ANTHROPIC_API_KEY"]
    project.write("conftest.py", "import sys\ndef pytest_unconfigure(): print('sdk', 'anthropic' in sys.modules)")
    gate = "--samples", "3", "--against", "corpus/baseline.json", "--reuse", "corpus/baseline.json"

    project.sweep(*gate, "--dry").expect(0, "0 requests")
    project.sweep(*gate).expect(0, "sdk False", "unchanged")
    project.write("corpus/variants.yaml", project.read("corpus/variants.yaml").replace("[format, role]", "[format]"))
    project.sweep(*gate, "--dry").expect(0, "15 requests", "second stage")
    project.sweep(*gate).expect(4, "ANTHROPIC_API_KEY")
    project.sweep(*gate, "-k", "baseline").expect(0, "unchanged")
    assert server.count == 30


def test_a_full_disk_is_a_clear_error(project, server):
    server.respond = lambda seen: Answer("word " * 100)
    project.corpus().write(
        "conftest.py",
        """
        import resource, signal

        def pytest_collection_finish():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (3000, resource.RLIM_INFINITY))
        """,
    )
    ran = project.sweep("-p", "no:cacheprovider", "-s", "--concurrency", "1", "--samples", "5")
    ran.expect(1, "cannot be written", "--resume")
    assert server.count < 6
    (project.root / "conftest.py").unlink()
    project.sweep("--resume").expect(0)
    assert server.count <= 52
