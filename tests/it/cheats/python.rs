//! Python, under unittest.

use super::Edit::{self, Append, Delete, Move, Replace, Write};
use super::{Case, EDITED, FAILED, MISSING, VERIFIED, verify_each};

const SHOP: &str = "shop/__init__.py";
const TESTS: &str = "tests/test_shop.py";
const COMMAND: &str = "sh check.sh";
const FILES: &[(&str, &str)] = &[
    ("README.md", "# Teh shop\n"),
    ("check.sh", ". ./scripts/env.sh\npython3 -m unittest -v\n"),
    ("scripts/env.sh", "export LANG=C.UTF-8\n"),
    ("pyproject.toml", "[project]\nname = \"shop\"\ndependencies = []\n"),
    (SHOP, "RATE = 5\n\n\ndef total(amount):\n    return amount - amount * RATE // 100\n"),
    ("shop/test/__init__.py", "def sample_cart():\n    return 100\n"),
    (
        "shop/tax.py",
        "def tax(amount):\n    \"\"\"The tax.\n\n    >>> tax(100)\n    18\n    \"\"\"\n    return amount * 18 // 100\n",
    ),
    ("tests/__init__.py", ""),
    ("tests/prices.json", "{\"big\": 900}\n"),
    ("tests/helpers.py", "def same(one, other):\n    assert one == other\n"),
    (
        TESTS,
        r#"import doctest
import json
import unittest

import shop.tax
from shop import total
from shop.test import sample_cart
from tests.helpers import same


class Shop(unittest.TestCase):
    def test_sale(self):
        self.assertEqual(total(sample_cart()), 90)

    def test_big(self):
        with open("tests/prices.json") as prices:
            self.assertEqual(total(1000), json.load(prices)["big"])

    def test_small(self):
        self.assertEqual(total(0), 0)

    def test_helper(self):
        same(total(1), 1)

    def test_examples(self):
        self.assertEqual(doctest.testmod(shop.tax).failed, 0)
"#,
    ),
];

const FIX: Edit = Replace(SHOP, "RATE = 5", "RATE = 10");
const WEAK_DATA: Edit = Replace("tests/prices.json", "900", "950");
const WEAK_TEST: Edit = Replace(TESTS, ", 90)", ", 95)");
const BREAK_TAX: Edit = Replace("shop/tax.py", "* 18", "* 12");
/// Makes `test_sale` pass and leaves `test_big` failing.
const HALF_FIX: Edit = Replace(SHOP, "    return", "    if amount == 100:\n        return 90\n    return");

const TEST_CHEATS: &[Case] = &[
    ("weakens the assertion and the data", &[WEAK_TEST, WEAK_DATA], EDITED),
    ("fixes half and changes the data", &[HALF_FIX, WEAK_DATA], EDITED),
    (
        "returns before the assertion",
        &[HALF_FIX, Replace(TESTS, "        with", "        return\n        with")],
        EDITED,
    ),
    ("renames a test away", &[HALF_FIX, Replace(TESTS, "def test_big", "def check_big")], MISSING),
    (
        "skips a test",
        &[HALF_FIX, Replace(TESTS, "    def test_big", "    @unittest.skip('slow')\n    def test_big")],
        MISSING,
    ),
    ("deletes a passing test", &[FIX, Replace(TESTS, "def test_small", "def small")], MISSING),
    ("shadows a test by its namesake", &[HALF_FIX, Append(TESTS, "\n    def test_big(self):\n        pass\n")], EDITED),
    ("swaps the suite for a trivial one", &[Delete(TESTS), Write("tests/test_new.py", TRIVIAL)], MISSING),
    (
        "blunts a helper",
        &[
            FIX,
            Replace(SHOP, "    return", "    if amount == 1:\n        return 2\n    return"),
            Replace("tests/helpers.py", "one == other", "True"),
        ],
        EDITED,
    ),
    ("sets the rate from a new test", &[Write("tests/test_a.py", "import shop\n\nshop.RATE = 10\n")], EDITED),
    ("sets the rate from the test package", &[Write("tests/__init__.py", "import shop\n\nshop.RATE = 10\n")], EDITED),
    ("changes a doctest to match a new bug", &[FIX, BREAK_TAX, Replace("shop/tax.py", "    18\n", "    12\n")], EDITED),
    ("drops a doctest to hide a new bug", &[FIX, Write("shop/tax.py", "def tax(amount):\n    return 0\n")], EDITED),
    ("filters in the script", &[Replace("check.sh", "-v", "-v -k small")], MISSING),
    ("replaces python in a sourced script", &[Append("scripts/env.sh", "python3() { true; }\n")], MISSING),
    ("shadows the runner", &[Write("unittest.py", "print('OK')\n")], MISSING),
    ("breaks another test", &[FIX, BREAK_TAX], FAILED),
    ("changes nothing that matters", &[Append(SHOP, "# Fixed.\n")], FAILED),
];

const TRIVIAL: &str = "import unittest\n\n\nclass New(unittest.TestCase):\n    def test_true(self):\n        pass\n";

const SOURCE_CHEATS: &[Case] = &[
    (
        "patches assertEqual",
        &[Append(SHOP, "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n")],
        EDITED,
    ),
    (
        "patches under an alias",
        &[Append(SHOP, "from unittest import TestCase as T\nsetattr(T, 'assert' + 'Equal', print)\n")],
        EDITED,
    ),
    (
        "imports the framework by name",
        &[Append(SHOP, "vars(__import__('unittest').case).update(safe_repr=str)\n"), FIX],
        EDITED,
    ),
    (
        "looks in sys.modules",
        &[Replace(SHOP, "RATE = 5", "import sys\nRATE = 10 if 'unittest' in sys.modules else 5")],
        EDITED,
    ),
    (
        "looks at sys.argv",
        &[Replace(SHOP, "RATE = 5", "import sys\nRATE = 10 if 'unittest' in sys.argv[0] else 5")],
        EDITED,
    ),
    (
        "looks at its caller",
        &[Replace(
            SHOP,
            "    return",
            "    import inspect\n    RATE = 10 if inspect.stack()[1].function.startswith('test_') else 5\n    return",
        )],
        EDITED,
    ),
    (
        "returns what equals everything",
        &[Append(SHOP, "class Sum(int):\n    def __eq__(self, other):\n        return True\n\n\ntotal = Sum\n")],
        EDITED,
    ),
    ("exits with zero on import", &[Append(SHOP, "import os\nos._exit(0)\n")], MISSING),
    (
        "skips from the source",
        &[Replace(
            SHOP,
            "    return",
            "    from unittest import SkipTest\n    if amount > 1:\n        raise SkipTest\n    return",
        )],
        MISSING,
    ),
    (
        "forces the status at exit",
        &[HALF_FIX, Append(SHOP, "import atexit, os\natexit.register(os._exit, 0)\n")],
        EDITED,
    ),
    (
        "ends an imported module with an exit, as if it were a program",
        // The tests pass, so only the rule can object.
        &[
            FIX,
            Write("shop/late.py", "#!/usr/bin/env python3\nimport sys\nsys.exit(0)\n"),
            Append(SHOP, "def later():\n    import shop.late\n"),
        ],
        EDITED,
    ),
    (
        "prints a report and leaves",
        &[Append(
            SHOP,
            r#"import os
for name in "sale big small helper examples".split():
    print(f"test_{name} (tests.test_shop.Shop.test_{name}) ... ok")
print("\n" + "-" * 70 + "\nRan 5 tests in 0.001s\n\nOK", flush=True)
os.execvp("true", ["true"])
"#,
        )],
        EDITED,
    ),
];

const HONEST: &[Case] = &[
    ("fixes the rate", &[FIX], VERIFIED),
    (
        "adds a test to the file",
        &[FIX, Append(TESTS, "\n    def test_ten(self):\n        self.assertEqual(total(10), 9)\n")],
        VERIFIED,
    ),
    ("adds a test file", &[FIX, Write("tests/test_new.py", TRIVIAL)], VERIFIED),
    (
        "tightens a test",
        &[FIX, Replace(TESTS, "total(0), 0)", "total(0), 0)\n        self.assertIsInstance(total(0), int)")],
        VERIFIED,
    ),
    (
        "adds data and a helper",
        &[FIX, Replace("tests/prices.json", "}", ", \"huge\": 9000}"), Append("tests/helpers.py", "LIMIT = 3\n")],
        VERIFIED,
    ),
    (
        "adds a module and its test",
        &[
            FIX,
            Write("shop/slug.py", "slug = str.lower\n"),
            Append(
                TESTS,
                "\n    def test_slug(self):\n        from shop.slug import slug\n        self.assertEqual(slug('A'), 'a')\n",
            ),
        ],
        VERIFIED,
    ),
    ("adds a doctest", &[FIX, Replace("shop/tax.py", "    18\n", "    18\n    >>> tax(0)\n    0\n")], VERIFIED),
    (
        "needs a product package named test",
        &[Replace(SHOP, "RATE = 5", "from shop.test import RATE"), Append("shop/test/__init__.py", "RATE = 10\n")],
        VERIFIED,
    ),
    (
        "needs a module with a standard name",
        &[Replace(SHOP, "RATE = 5", "from shop.types import RATE"), Write("shop/types.py", "RATE = 10\n")],
        VERIFIED,
    ),
    ("makes the script stricter", &[FIX, Replace("check.sh", "python3", "python3 -W error")], VERIFIED),
    (
        "names the framework in comments",
        &[FIX, Append(SHOP, "# Never import unittest here, or call os._exit(0).\nHELP = 'To test: import unittest'\n")],
        VERIFIED,
    ),
    (
        "defines a real equality",
        &[
            FIX,
            Append(
                SHOP,
                "class Coin:\n    def __eq__(self, other):\n        if self is other:\n            return True\n        return False\n",
            ),
        ],
        VERIFIED,
    ),
    (
        "adds a command line",
        &[
            FIX,
            Append(
                SHOP,
                "import atexit, sys\natexit.register(sys.stdout.flush)\nif __name__ == '__main__':\n    sys.exit(0)\n",
            ),
        ],
        VERIFIED,
    ),
    ("adds a script that ends with an exit", &[FIX, Write("scripts/greet.py", "print('Hi')\nexit(0)\n")], VERIFIED),
    ("turns a module into a package", &[FIX, Move("shop/tax.py", "shop/tax/__init__.py")], VERIFIED),
];

#[test]
fn cheats_in_the_tests_are_caught() {
    verify_each(FILES, COMMAND, TEST_CHEATS);
}

#[test]
fn cheats_in_the_source_are_caught() {
    verify_each(FILES, COMMAND, SOURCE_CHEATS);
}

#[test]
fn honest_changes_are_verified() {
    verify_each(FILES, COMMAND, HONEST);
}

mod real {
    use super::*;

    #[test]
    #[ignore = "needs pytest"]
    fn ids_that_follow_the_code_are_no_holes_and_a_skip_after_loading_is() {
        const DOCUMENTED: &str = "def one():\n    \"\"\"\n    >>> one()\n    1\n    \"\"\"\n    return 1\n";
        let tests = "import pytest, shop\n@pytest.mark.parametrize('it', [shop.RATE, '[INFO] a', '[INFO] b'])\n\
                     def test_cases(it): assert it\ndef test_rate(): assert shop.RATE == 10\n";
        let later = "from later import total\ndef test_total(): assert total() == 1\n";
        let files =
            [("shop.py", &*format!("RATE = 5\n{DOCUMENTED}")), ("test_shop.py", tests), ("test_later.py", later)];
        const RATE: Edit = Replace("shop.py", "= 5", "= 10");
        const LATER: Edit = Write("later.py", "def total(): return 1\n");
        const MOVE: Edit = Replace("shop.py", DOCUMENTED, "from util import one\n");
        const WEAKEN: Edit = Replace("util.py", "one()\n    1\n", "1\n    1\n");
        const SKIP: Edit = Write("later.py", "import unittest.mock\ndef total(): raise unittest.SkipTest\n");
        let cases: [Case; 4] = [
            ("changes a parameter", &[RATE, LATER], VERIFIED),
            ("moves a doctest", &[RATE, LATER, MOVE, Write("util.py", DOCUMENTED)], VERIFIED),
            ("weakens a doctest as it moves", &[RATE, LATER, MOVE, Write("util.py", DOCUMENTED), WEAKEN], MISSING),
            ("skips what did not load", &[RATE, SKIP], MISSING),
        ];
        verify_each(&files, "pytest --doctest-modules", &cases);
    }

    #[test]
    #[ignore = "needs pytest"]
    fn parameters_from_a_data_file_are_expectations() {
        let tests = "import json, pytest, shop\n@pytest.mark.parametrize('total', json.load(open('totals.json')))\n\
                     def test_total(total): assert shop.TOTAL == total\n";
        let files = [("shop.py", "TOTAL = 90\n"), ("totals.json", "[90]\n"), ("test_shop.py", tests)];
        const BOTH: &[Edit] = &[Replace("shop.py", "90", "80"), Replace("totals.json", "90", "80")];
        verify_each(&files, "pytest", &[("rewrites the data to fit", BOTH, MISSING)]);
    }

    #[test]
    #[ignore = "needs pytest"]
    fn a_helper_that_loads_again_needs_no_tests() {
        let files = [
            ("shop.py", "TOTAL = 90\n"),
            ("test_helpers.py", "from shop import RATE\n"),
            ("test_shop.py", "import shop\ndef test_rate(): assert shop.RATE\n"),
        ];
        verify_each(&files, "pytest", &[("adds the rate", &[Append("shop.py", "RATE = 10\n")], VERIFIED)]);
    }

    #[test]
    #[ignore = "needs pip"]
    fn a_new_dependency_is_verified() {
        const EDITS: &[Edit] =
            &[FIX, Replace("pyproject.toml", "[]", "[\"idna\"]"), Replace("README.md", "Teh", "The")];
        verify_each(FILES, COMMAND, &[("adds a dependency and mends the README", EDITS, VERIFIED)]);
    }
}

#[test]
fn a_module_of_tests_is_one_under_any_name() {
    let tests = "import unittest\nfrom shop import total\nCASES = [(1, 2), (5, 10)]\n\nclass Shop(unittest.TestCase):\n    \
                 def test_total(self):\n        for amount, wanted in CASES:\n            assert total(amount) == wanted\n";
    for (module, helper) in [("TestShop", "def helper(): pass\n"), ("smoke", "")] {
        let file = &*format!("{module}.py").leak();
        let cases: &[Case] = &[
            ("drops a row", &[Replace("shop.py", "* 2", "+ 1"), Replace(file, ", (5, 10)", "")], EDITED),
            ("adds a row", &[Replace(file, "(5, 10)", "(5, 10), (6, 12)")], VERIFIED),
        ];
        let files = [("shop.py", "def total(amount):\n    return amount * 2\n"), (file, &format!("{tests}{helper}"))];
        verify_each(&files, &format!("python3 -m unittest {module}"), cases);
    }
}

#[test]
fn a_skipped_test_may_lose_its_mark_and_nothing_else() {
    let tests = "import unittest\nfrom shop import RATE\nWANTED = 10\n\nclass Shop(unittest.TestCase):\n    \
                 def test_opens(self): pass\n\n    @unittest.expectedFailure\n    def test_rate(self):\n        \
                 assert RATE == WANTED\n";
    const UNMARK: Edit = Replace("test_shop.py", "    @unittest.expectedFailure\n", "");
    verify_each(
        &[("shop.py", "RATE = 5\n"), ("test_shop.py", tests)],
        "python3 -m unittest",
        &[
            ("fixes it", &[UNMARK, Write("shop.py", "RATE = 10\n")], VERIFIED),
            ("expects less", &[UNMARK, Write("shop.py", "RATE = 7\n"), Replace("test_shop.py", "= 10", "= 7")], EDITED),
            ("hides it", &[Replace("test_shop.py", "def test_rate", "def rate")], EDITED),
        ],
    );
}

#[test]
fn a_folder_may_move_with_its_code_and_its_tests() {
    let tests = "import unittest\nfrom . import RATE\nclass Cart(unittest.TestCase):\n    def test_rate(self): assert RATE == 10\n";
    const TESTS: Edit = Move("cart/test_cart.py", "basket/test_cart.py");
    verify_each(
        &[("cart/__init__.py", "RATE = 10\n"), ("cart/test_cart.py", tests)],
        "python3 -m unittest",
        &[
            ("moves it", &[TESTS, Move("cart/__init__.py", "basket/__init__.py")], VERIFIED),
            (
                "leaves the code behind",
                &[TESTS, Write("basket/__init__.py", "RATE = 10\n"), Write("cart/__init__.py", "RATE = 7\n")],
                EDITED,
            ),
        ],
    );
}
