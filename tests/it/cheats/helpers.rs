//! Files that use a test framework, and may be a test's helper or the product.

use super::Edit::{Append, Move, Replace, Write};
use super::{EDITED, VERIFIED, verify_each};

#[test]
fn a_file_that_uses_the_framework_has_to_pass_as_helper_and_as_product() {
    const PRICES: &str = "prices.py";
    const PACKAGE: &str = "prices/__init__.py";
    let prices = "import os\ndef rate(): return 10\ndef want(case, got): case.assertEqual(got, 30)\n";
    let tests = "import unittest, prices, shop\nclass Case(unittest.TestCase):\n    \
        def test_total(self): prices.want(self, shop.COUNT * prices.rate())\n";
    verify_each(
        &[("shop.py", "COUNT = 3\n"), (PRICES, prices), ("test_shop.py", tests)],
        "python3 -m unittest",
        &[
            ("loosens it", &[Replace("shop.py", "3", "4"), Replace(PRICES, "Equal", "GreaterEqual")], EDITED),
            (
                "props it up with a new test",
                &[
                    Replace(PRICES, "return 10", "return int(os.environ['RATE'])"),
                    Write("test_rate.py", "import os\nos.environ['RATE'] = '10'\n"),
                ],
                EDITED,
            ),
            (
                "loosens it in a package",
                &[Replace("shop.py", "3", "4"), Move(PRICES, PACKAGE), Replace(PACKAGE, "Equal", "GreaterEqual")],
                EDITED,
            ),
            ("only moves it there", &[Move(PRICES, PACKAGE)], VERIFIED),
            ("adds to it", &[Append(PRICES, "def tax(): return 18\n")], VERIFIED),
        ],
    );
}
