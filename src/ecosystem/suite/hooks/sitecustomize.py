"""Makes a unittest run that a script starts name every test, and select as `unittest.json` says."""

import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))


def patch(unittest):
    import json

    parse_arguments = unittest.TestProgram.parseArgs
    start_runner = unittest.TextTestRunner.__init__

    def parse_and_select(self, argv):
        with open(os.path.join(HERE, "unittest.json"), encoding="utf-8") as file:
            selection = [word for pattern in json.load(file) for word in ("-k", pattern)]
        parse_arguments(self, [*argv, *selection])

    def start_verbose(self, *arguments, **options):
        start_runner(self, *arguments, **options)
        self.verbosity, self.failfast = 2, False
        # What the tests themselves start must behave as it always does.
        unittest.TestProgram.parseArgs = parse_arguments
        unittest.TextTestRunner.__init__ = start_runner
        paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        os.environ["PYTHONPATH"] = os.pathsep.join(path for path in paths if path != HERE)

    unittest.TestProgram.parseArgs = parse_and_select
    unittest.TextTestRunner.__init__ = start_verbose


class PatchOnImport:
    """Leaves alone a program that never imports unittest."""

    def find_spec(self, name, path=None, target=None):
        if name != "unittest":
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name)
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_patch(module):
            execute(module)
            if hasattr(module, "TestProgram"):
                patch(module)

        spec.loader.exec_module = execute_and_patch
        return spec


sys.meta_path.insert(0, PatchOnImport())

# This module stands before the installation's own, which still has to run.
sys.path[:] = [path for path in sys.path if path != HERE]
this = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError:
    sys.modules["sitecustomize"] = this
