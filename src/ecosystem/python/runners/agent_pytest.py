"""A pytest plug-in that reports every test, goes on after a failure, and runs only the tests in scope."""

from __future__ import annotations

import os
import re
from collections.abc import Generator
from typing import Any

import pytest
from agent_report import Report, Test, hide_hooks, is_outermost, last_error, path_from_here, read_scope

RUNS_NO_TEST = {"--co", "--collect-only", "--fixtures", "--markers", "--version", "-V", "--help", "-h"}


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> Generator[None, Any, None]:
    if not is_outermost() or RUNS_NO_TEST.intersection(early_config.invocation_params.args):
        yield
        return
    variables = hide_hooks()
    early_config.add_cleanup(lambda: os.environ.update(variables))
    early_config.pluginmanager.register(Options(variables))
    recorder = Recorder(early_config)
    early_config.pluginmanager.register(recorder)
    outcome = yield
    if outcome.excinfo:
        conftest = getattr(outcome.excinfo[1], "path", None) or "conftest.py"
        recorder.report.unloaded(str(conftest), re.sub(r" \(from .*\)$", "", str(outcome.excinfo[1])))
        recorder.report.end(complete=False)


class Options:
    def __init__(self, variables: dict[str, str]) -> None:
        self.variables = variables
        self.scope = read_scope()
        self.test = ""

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: Any) -> None:
        option = config.option
        option.maxfail = 0
        option.continue_on_collection_errors = True
        option.reportchars = getattr(option, "reportchars", "") + "fE"
        if "filter" not in self.scope:
            return
        path, _, test = self.scope["filter"].partition("::")
        here = path_from_here(path)
        if here:
            # No other file is even imported then.
            config.args = [here]
            self.test = test
        else:
            option.keyword = keywords(self.scope["filter"])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self) -> None:
        # The workers collect and run the tests, so they need these options.
        os.environ.update(self.variables)

    def pytest_collection_modifyitems(self, config: Any, items: list) -> None:
        if self.test:
            # Unlike pytest, this finds a method that is named without its class.
            named = re.compile(f"::{re.escape(self.test)}($|::|\\[)")
            items[:] = [item for item in items if named.search(item.nodeid)]
        if "only" in self.scope:
            # Parameters may differ from run to run.
            wanted = {name.split("[")[0] for name in self.scope["only"]}
            items[:] = [item for item in items if id_from_here(config, item.nodeid).split("[")[0] in wanted]

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        # The selected tests may belong to a later runner of the same command.
        if "only" in self.scope and exitstatus == 5:
            session.exitstatus = 0


def root_of(config: Any) -> str:
    return str(getattr(config, "rootpath", None) or config.rootdir)


def id_from_here(config: Any, nodeid: str) -> str:
    """As pytest shows it. Its own method for this is private, and takes no text since 9.2."""
    path, separator, name = nodeid.partition("::")
    here = str(config.invocation_params.dir)
    if here == root_of(config):
        return nodeid
    return os.path.relpath(os.path.join(root_of(config), path), here) + separator + name


def keywords(text: str) -> str:
    """`-k` narrows whatever paths the command names, where more paths would widen the run."""
    if re.fullmatch(r"(not )?\w+( (and|or)( not)? \w+)*", text):
        return text
    names = re.findall(r"\w+(?:\.py\b)?", text.split("[")[0].rstrip("/").split("/")[-1])
    return " and ".join(name for name in names if name not in ("and", "or", "not"))


class Recorder:
    def __init__(self, config: Any) -> None:
        self.config = config
        self.report = Report("pytest")
        self.running: dict[tuple, Test] = {}
        self.was_interrupted = False

    def pytest_configure(self, config: Any) -> None:
        # An xdist worker's results reach the process that started it.
        if hasattr(config, "workerinput"):
            self.report.discard()
            config.pluginmanager.unregister(self)

    def file_of(self, nodeid: str) -> str:
        return os.path.join(root_of(self.config), nodeid.split("::")[0])

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.report.unloaded(self.file_of(report.nodeid), str(report.longrepr))
        elif report.skipped:
            self.report.skipped_whole(id_from_here(self.config, report.nodeid), self.file_of(report.nodeid))

    def pytest_runtest_logreport(self, report: Any) -> None:
        key = (report.nodeid, getattr(report, "node", None))
        if key not in self.running:
            name = id_from_here(self.config, report.nodeid)
            self.running[key] = self.report.start_test(name, self.file_of(report.nodeid))
        test = self.running[key]
        if report.failed:
            test.note_failure(failure_of(report))
        if report.outcome == "rerun":
            self.running[key] = Test(test.name, test.file)
        elif type(report).__name__.lower() == "subtestreport":
            test.add_subtest(report.head_line[len(report.location[2]) :], report.failed)
            test.skipped_subtests += report.skipped
        else:
            if report.when == "call" or not report.passed:
                test.judge(status_of(report))
            # A worker that crashed reports no teardown.
            if report.when not in ("setup", "call") and test.status:
                self.report.end_test(self.running.pop(key))

    def pytest_keyboard_interrupt(self) -> None:
        """Also called for `pytest.exit`, whatever its exit code."""
        self.was_interrupted = True

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        ended_by_itself = exitstatus in (0, 1, 5) and not self.was_interrupted
        self.report.end(complete=ended_by_itself and self.report.ended_tests >= session.testscollected)


def failure_of(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash is None:
        return getattr(report.longrepr, "errorstring", None) or last_error(str(report.longrepr))
    # What follows the first line explains how each value came about.
    return crash.message.strip().split("\n")[0]


def status_of(report: Any) -> str:
    if report.failed:
        is_unexpected = re.match(r"\[XPASS\(strict\)\]|(Failed: )?Unexpected success", str(report.longrepr))
        return "unexpected_pass" if is_unexpected else "failed"
    return "skipped" if report.skipped or hasattr(report, "wasxfail") else "passed"
