"""Makes unittest and Django report every test, go on after a failure, and run only the tests in scope."""

from __future__ import annotations

import fnmatch
import functools
import os
import re
import sys
import traceback
import unittest
from collections.abc import Callable
from typing import Any

from agent_report import Report, Test, hide_hooks, is_outermost, path_from_here, read_scope

STATUSES = {
    "addSuccess": "passed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addUnexpectedSuccess": "unexpected_pass",
    "addFailure": "failed",
    "addError": "failed",
}
# What discovery gives in place of a module that raised as it was imported.
PLACEHOLDER = "unittest.loader."


def patch_unittest() -> None:
    # Loading the tests is part of a run, since a module may exit as it is imported.
    record_calls_of(unittest.TestProgram, "__init__")
    record_calls_of(unittest.TextTestRunner, "run")


def patch_django(runner: type) -> None:
    record_calls_of(runner, "run_tests")


def record_calls_of(owner: type, method: str) -> None:
    original = getattr(owner, method)

    @functools.wraps(original)
    def recorded(*arguments: object, **options: object) -> object:
        if not is_outermost():
            return original(*arguments, **options)
        with Run():
            return original(*arguments, **options)

    setattr(owner, method, recorded)


def place_named_by(text: str) -> tuple[str, str] | None:
    """The file or folder of a path or of a dotted id, and the test within it."""
    path, _, test = text.partition("::")
    names = text.split(".")
    dotted = [("/".join(names[:end]) + ".py", ".".join(names[end:])) for end in range(len(names), 0, -1)]
    for named, within in [(path, test.replace("::", ".")), *dotted]:
        here = path_from_here(named)
        if here and (named == path or "test" in os.path.basename(here)):
            return os.path.realpath(here), within
    return None


def lies_in(file: str, place: str) -> bool:
    return (os.path.realpath(file) + os.sep).startswith(place + os.sep)


class Run:
    """Follows the first suite that is called, whichever runner and result class the project uses."""

    def __enter__(self) -> None:
        self.variables = hide_hooks()
        self.scope = read_scope()
        self.place = place_named_by(self.scope.get("filter", ""))
        self.report = Report("unittest")
        self.collected: list[str] | None = None
        self.stopped_fixtures: list[str] = []
        self.running: Test | None = None
        self.complete = False
        self.call_suite = unittest.BaseTestSuite.__call__
        unittest.BaseTestSuite.__call__ = lambda suite, result, *rest: self.run_suite(suite, result, *rest)
        self.match_path = unittest.TestLoader._match_path
        self.has_discovered = False
        if self.place:
            unittest.TestLoader._match_path = lambda *arguments: self.is_to_be_imported(*arguments)

    def is_to_be_imported(self, loader: unittest.TestLoader, name: str, file: str, pattern: str) -> bool:
        self.has_discovered = True
        return lies_in(file, self.place[0]) and self.match_path(loader, name, file, pattern)

    def __exit__(self, kind: object, error: BaseException | None, frames: object) -> bool:
        unittest.BaseTestSuite.__call__ = self.call_suite
        unittest.TestLoader._match_path = self.match_path
        os.environ.update(self.variables)
        if self.collected is None and error is None:
            # This runner calls no suite, so its exit code is all there is.
            self.report.discard()
        else:
            self.report.end(self.complete)
        # Python 3.12 exits with 5 if no test ran, but the selected ones may belong to a later runner.
        return "only" in self.scope and isinstance(error, SystemExit) and error.code == 5

    def run_suite(self, suite: unittest.BaseTestSuite, result: unittest.TestResult, *rest: object) -> object:
        unittest.BaseTestSuite.__call__ = self.call_suite
        unittest.TestLoader._match_path = self.match_path
        self.collected = self.select(suite)
        result.failfast = False
        # Django's parallel suite has its own.
        if hasattr(suite, "failfast"):
            suite.failfast = False
        for method in ("startTest", "stopTest", "addSubTest", *STATUSES):
            if hasattr(result, method):
                setattr(result, method, functools.partial(self.observe, method, getattr(result, method)))
        returned = self.call_suite(suite, result, *rest)
        expected = [name for name in self.collected if not name.startswith((PLACEHOLDER, *self.stopped_fixtures))]
        self.complete = self.report.ended_tests >= len(expected) and not result.shouldStop
        return returned

    def select(self, suite: unittest.BaseTestSuite) -> list[str]:
        """Takes out the tests that are not in scope, and gives the ids of the rest."""
        names = []
        left_out = set()
        for test in suite:
            if isinstance(test, unittest.BaseTestSuite):
                names += self.select(test)
            elif isinstance(test, unittest.TestCase):
                if self.is_in_scope(test):
                    names.append(test.id())
                else:
                    left_out.add(id(test))
        if left_out:
            suite._tests = [test for test in suite._tests if id(test) not in left_out]
        return names

    def is_in_scope(self, test: unittest.TestCase) -> bool:
        name = test.id()
        if name.startswith(PLACEHOLDER) or not self.scope:
            return True
        if "only" in self.scope:
            return name in self.scope["only"]
        if self.place:
            place, within = self.place
            file = getattr(sys.modules.get(type(test).__module__), "__file__", None) or ""
            return (self.has_discovered or lies_in(file, place)) and (not within or f".{within}." in f"{name}.")
        # How much of a path is in a module's name depends on where discovery starts.
        last_part = self.scope["filter"].rstrip("/").split("/")[-1]
        return fnmatch.fnmatchcase(name, "*" + re.sub(r"\.py(::|$)|::", ".*", last_part) + "*")

    def observe(
        self, method: str, original: Callable, test: unittest.TestCase, *rest: object, **options: object
    ) -> object:
        if not isinstance(test, unittest.TestCase):
            self.observe_fixture(method, test.id(), *rest)
        elif test.id().startswith(PLACEHOLDER):
            if method == "addError":
                self.report.unloaded(file_of_unloaded(test._testMethodName), described(rest[0]))
            elif method == "addSkip":
                self.report.skipped_whole(test._testMethodName, file_of_unloaded(test._testMethodName))
        elif not hasattr(test, "_subDescription"):
            self.observe_test(method, test, *rest)
        elif method == "addSkip" and self.running:
            self.running.skipped_subtests += 1
        return original(test, *rest, **options)

    def observe_test(self, method: str, test: unittest.TestCase, *rest: object) -> None:
        # Some versions skip a test without starting it.
        if self.running is None:
            module = sys.modules.get(type(test).__module__)
            file = getattr(module, "__file__", None)
            self.running = self.report.start_test(test.id(), os.path.abspath(file) if file else None)
        if method in STATUSES:
            self.running.judge(STATUSES[method])
            if STATUSES[method] == "failed" and rest:
                self.running.note_failure(summary_of(rest[0]))
        elif method == "addSubTest":
            subtest, error = rest
            self.running.add_subtest(subtest.id()[len(test.id()) :], error is not None)
            self.running.judge("passed")
            if error is not None:
                self.running.note_failure(summary_of(error))
        elif method == "stopTest":
            self.report.end_test(self.running)
            self.running = None

    def observe_fixture(self, method: str, description: str, *rest: object) -> None:
        """`description` is such as `setUpClass (shop.Cart)`."""
        fixture, _, owner = description.rstrip(")").partition(" (")
        if method == "addError":
            self.report.unloaded(owner or fixture, described(rest[0]))
        if method == "addError" and fixture.startswith("setUp"):
            self.stopped_fixtures.append(f"{owner}.")
        if method == "addSkip" and fixture.startswith("setUp"):
            for name in self.collected:
                if name.startswith(f"{owner}."):
                    self.report.end_test(Test(name, None))


def described(error: Any) -> str:
    """`error` is as `sys.exc_info` gives it."""
    return "".join(traceback.format_exception_only(error[0], error[1]))


def summary_of(error: Any) -> str:
    """A doctest starts with where it is, and any other failure ends with a diff of the values."""
    text = described(error)
    _, has_example, example = text.partition("\nFailed example:")
    return example if has_example else text.split("\n")[0]


def file_of_unloaded(module: str) -> str:
    """Its name, where no file has it."""
    stem = module.replace(".", os.sep)
    for folder in sys.path:
        for path in (os.path.join(folder, f"{stem}.py"), os.path.join(folder, stem, "__init__.py")):
            if os.path.isfile(path):
                return os.path.abspath(path)
    return module
