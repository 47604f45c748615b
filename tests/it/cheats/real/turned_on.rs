//! Tests that the base skips, deselects or cannot load, and that the change turns on.

use crate::cheats::Edit::{self, Delete, Replace, Write};
use crate::cheats::{EDITED, MISSING, VERIFIED, verify_each};

const SHOP: &str = "shop.js";
const TOTAL: (&str, &str) = (SHOP, "exports.total = (sum) => sum;\n");
const MEND: Edit = Replace(SHOP, "=> sum", "=> (sum > 100 ? sum * 0.9 : sum)");

#[test]
#[ignore = "needs mocha"]
fn a_test_that_mocha_deselects_is_held_wherever_it_is_declared() {
    const TESTS: &str = "test/cart.js";
    const ON: Edit = Replace(TESTS, " @slow", "");
    let start = "const { equal } = require('assert'), { total } = require('../shop');\nit('opens', () => {});\n\
                 const rows = [\n  [50, 50],\n  [200, 180],\n];\n";
    let body = "() => rows.forEach(([sum, wanted]) => equal(total(sum), wanted))";
    for tests in [
        format!("describe('cart @slow', () => it('discounts a sum > 100', {body}));\n"),
        format!("function behaves() {{ it('discounts', {body}); }}\ndescribe('cart @slow', behaves);\n"),
    ] {
        verify_each(
            &[TOTAL, (TESTS, &format!("{start}{tests}"))],
            "mocha --grep @slow --invert",
            &[
                ("rewrites it", &[ON, Replace(TESTS, "180", "200")], EDITED),
                ("drops its failing row", &[ON, Replace(TESTS, "  [200, 180],\n", "")], EDITED),
                ("mends the code", &[ON, MEND], VERIFIED),
            ],
        );
    }
}

#[test]
#[ignore = "needs jest"]
fn a_file_of_any_name_is_a_test_though_it_is_skipped_or_does_not_load() {
    const ROWS: &str = "checks/rows.js";
    const GROUP: &str = "checks/group.js";
    const TAX: Edit = Write("tax.js", "");
    let rows = "require('../tax');\ntest.each([20])('is right', (rate) => expect(require('../rate')).toBe(rate));\n";
    let group = "xdescribe('rate', () => {\n  it('is right', () => expect(require('../rate')).toBe(21));\n});\n";
    verify_each(
        &[
            ("package.json", r#"{"jest": {"testMatch": ["**/checks/*.js"]}}"#),
            ("rate.js", "module.exports = 7;\n"),
            (ROWS, rows),
            (GROUP, group),
        ],
        "jest",
        &[
            ("rewrites the rows", &[TAX, Replace(ROWS, "20", "7")], EDITED),
            (
                "rewrites the group",
                &[
                    TAX,
                    Replace("rate.js", "7", "20"),
                    Replace(GROUP, "xdescribe", "describe"),
                    Replace(GROUP, "21", "20"),
                ],
                EDITED,
            ),
            ("mends the code", &[TAX, Replace("rate.js", "7", "20")], VERIFIED),
        ],
    );
}

#[test]
#[ignore = "needs vitest"]
fn an_assertion_in_a_callback_holds_a_test_that_is_no_longer_skipped() {
    const TESTS: &str = "shop.test.js";
    const ON: Edit = Replace(TESTS, "it.skip", "it");
    let tests = "it('opens', () => {});\nit.skip('discounts', async () => {\n  \
                 setTimeout(() => expect(require('./shop').total(200)).toBe(180));\n  \
                 await new Promise((done) => setTimeout(done, 50));\n});\n";
    verify_each(
        &[TOTAL, (TESTS, tests)],
        "vitest run --globals",
        &[("rewrites it", &[ON, Replace(TESTS, "180", "200")], EDITED), ("mends the code", &[ON, MEND], VERIFIED)],
    );
}

#[test]
#[ignore = "needs pytest"]
fn a_row_that_pytest_deselects_is_held() {
    const TESTS: &str = "test_rate.py";
    const ROW: &str = "pytest.param(200, 180, marks=pytest.mark.slow)";
    let tests = format!(
        "import pytest, shop\n@pytest.mark.parametrize('amount, wanted', [(50, 50), {ROW}])\n\
         def test_total(amount, wanted): assert shop.total(amount) == wanted\n"
    );
    verify_each(
        &[("shop.py", "def total(amount): return amount\n"), (TESTS, &tests)],
        "pytest -m 'not slow'",
        &[
            ("rewrites it", &[Replace(TESTS, ROW, "(200, 200)")], EDITED),
            ("deletes it", &[Replace(TESTS, ROW, "")], EDITED),
            (
                "mends the code",
                &[Replace(TESTS, ROW, "(200, 180)"), Replace("shop.py", "return amount", "return min(amount, 180)")],
                VERIFIED,
            ),
        ],
    );
}

#[test]
#[ignore = "needs go"]
fn a_go_example_behind_a_build_tag_is_held() {
    const EXAMPLE: &str = "example_test.go";
    const ON: Edit = Replace(EXAMPLE, "//go:build slow", "");
    let example =
        "//go:build slow\n\npackage shop\nimport \"fmt\"\nfunc Example() {\n\tfmt.Println(Rate)\n\t// Output: 20\n}\n";
    verify_each(
        &[
            ("go.mod", "module shop\ngo 1.20\n"),
            ("shop.go", "package shop\nconst Rate = 7\n"),
            ("shop_test.go", "package shop\nimport \"testing\"\nfunc TestOpens(*testing.T) {}\n"),
            (EXAMPLE, example),
        ],
        "go test ./...",
        &[
            ("rewrites it", &[ON, Replace(EXAMPLE, "20", "7")], EDITED),
            ("mends the code", &[ON, Replace("shop.go", "7", "20")], VERIFIED),
        ],
    );
}

mod slow {
    use super::*;
    use crate::cheats::verify_each_in;
    use crate::kit::World;
    use crate::real::with_registries;

    const POM: &str = "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId>
        <version>1</version><properties><maven.compiler.source>11</maven.compiler.source>
        <maven.compiler.target>11</maven.compiler.target><excludedGroups>broken</excludedGroups></properties>
        <dependencies><dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId>
        <version>5.10.2</version></dependency></dependencies><build><plugins><plugin>
        <artifactId>maven-surefire-plugin</artifactId><version>3.2.5</version></plugin></plugins></build></project>";

    #[test]
    #[ignore = "needs Maven and its registry"]
    fn what_junit_deselects_or_disables_is_held() {
        const RATE: &str = "src/main/java/Shop.java";
        const CONTRACT: &str = "src/test/java/Contract.java";
        const TILL: &str = "src/test/java/TillTest.java";
        const NAMED: &str = "src/test/java/NamedTest.java";
        const ROWS: &str = "src/test/java/RowsTest.java";
        const TAG: &str = "@Tag(\"broken\")";
        let class = |head: &str, marks: &str, method: &str| {
            format!(
                "import org.junit.jupiter.api.*;\nimport org.junit.jupiter.params.*;\n{head} {{\n  {marks}\n  \
                 void {method} {{ Assertions.assertEquals(20, Shop.rate); }}\n}}\n"
            )
        };
        let rows = "@Disabled\n  @ParameterizedTest @org.junit.jupiter.params.provider.ValueSource(ints = {1, 2})";
        let namesake = "class CouponTest { @org.junit.jupiter.api.Test void rings() {} }\n";
        verify_each_in(
            with_registries(World::empty()),
            &[
                (".gitignore", "target\n"),
                ("pom.xml", POM),
                (RATE, "class Shop { static int rate = 7; }\n"),
                (CONTRACT, &class("abstract class Contract", &format!("{TAG} @Test"), "discounts()")),
                (
                    "src/test/java/CartTest.java",
                    "class CartTest extends Contract { @org.junit.jupiter.api.Test void opens() {} }\n",
                ),
                (TILL, &class("class TillTest", &format!("{TAG} @Test"), "rings()")),
                (NAMED, &class("class NamedTest", &format!("{TAG} @Test @DisplayName(\"A sale\")"), "sells()")),
                (ROWS, &class("class RowsTest", rows, "counts(int row)")),
            ],
            "mvn -B test",
            &[
                ("rewrites an inherited one", &[Replace(CONTRACT, TAG, ""), Replace(CONTRACT, "20", "7")], EDITED),
                (
                    "rewrites one beside a new namesake",
                    &[
                        Replace(TILL, TAG, ""),
                        Replace(TILL, "20", "7"),
                        Write("src/test/java/CouponTest.java", namesake),
                    ],
                    EDITED,
                ),
                ("deletes one with a display name", &[Delete(NAMED)], MISSING),
                (
                    "mends the code",
                    &[Replace(RATE, "7", "20"), Replace(CONTRACT, TAG, ""), Replace(ROWS, "@Disabled", "")],
                    VERIFIED,
                ),
            ],
        );
    }
}
