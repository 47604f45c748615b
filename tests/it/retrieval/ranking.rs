//! Each signal decides between files that are otherwise alike.

use super::{TAX, best, search};
use crate::kit::*;

#[test]
fn a_module_a_path_or_the_failing_frame_picks_its_file() {
    let world = World::shop_with(&[("app/east/tax.py", TAX), ("app/north/tax.py", TAX), ("app/west/tax.py", TAX)]);
    let python =
        "Traceback\n  File \"/srv/app/east/tax.py\", line 2, in f\n  File \"/srv/app/west/tax.py\", line 2, in g";
    for (query, side) in [
        ("north or west? app.west.tax is wrong", "west"),
        ("east or north? see north/tax.py", "north"),
        (python, "west"),
        ("Error\n at f (C:\\app\\north\\tax.py:2:1)\n at g (C:\\app\\east\\tax.py:2:1)", "north"),
    ] {
        assert_eq!(best(&world, query), format!("app/{side}/tax.py"), "{query}");
    }
}

#[test]
fn a_definition_beats_a_mention_and_is_named_with_its_class() {
    let cart = "struct Cart;\n\nimpl Cart {\n    /// Adds up.\n    fn grand_total(&self) {}\n}\n";
    let world = World::shop_with(&[("a.rs", "fn b(c: Cart) { c.grand_total() }\n"), ("b.rs", cart)]);
    for query in ["grand_total", "adding"] {
        assert_eq!(search(&world, query)[0], ("b.rs".into(), "Cart.grand_total".into()));
    }
}

#[test]
fn a_file_that_other_matches_refer_to_comes_before_its_twin() {
    let world = World::shop_with(&[
        ("a.py", "def first():\n    return 'okapi'\n"),
        ("b.py", "def second():\n    return 'okapi'\n"),
        ("c.py", "print('okapi', second(), 'and some more words')\n"),
    ]);
    assert_eq!(best(&world, "okapi"), "b.py");
}

#[test]
fn tests_docs_and_vendored_code_come_after_source_unless_asked_for() {
    let world =
        World::shop_with(&["docs/tax.py", "tests/tax.py", "vendor/tax.py", "web/tax.py"].map(|path| (path, TAX)));
    assert_eq!(best(&world, "sales tax"), "web/tax.py");
    assert_eq!(best(&world, "the sales tax tests"), "tests/tax.py");
    assert_eq!(best(&world, "mend computeSalesTax so that all of it can pass a test"), "web/tax.py");
    assert_eq!(best(&world, "the docs of the sales tax"), "docs/tax.py");
}

#[test]
fn words_are_found_in_any_script() {
    let world = World::shop_with(&[("a.py", "# 计算销售税的金额\n"), ("b.py", "# Größe ändern\n")]);
    assert_eq!((best(&world, "销售税错误"), best(&world, "GRÖßE")), ("a.py".into(), "b.py".into()));
}
