//! A pull request that is quick to read, and asks for no more than the change calls for.

use super::*;

#[test]
#[ignore = "takes long"]
fn docs_comments_and_a_version_number_are_not_asked_for_a_test() {
    for (path, before, after, is_asked) in [
        ("version.py", "__version__ = \"1.4.0\"\n", "__version__ = \"1.4.1\"\n", false),
        ("about.py", "VERSION = (1, 4, 0)\n", "VERSION = (1, 5, 0, 'beta')\n", false),
        ("VERSION", "1.4.0\n", "1.5.0-rc.1\n", false),
        ("app.json", "{\n  \"version\": \"1.4.0\"\n}\n", "{\n  \"version\": \"2.0.0\"\n}\n", false),
        (
            "about.rs",
            "pub const VERSION: &str = \"1.4.0\";\n",
            "/// Ours.\npub const VERSION: &str = \"1.4.1\";\n",
            false,
        ),
        ("about.py", "def f():\n    return 1\n", "def f():\n    \"\"\"One.\"\"\"\n    return 1  # Not two.\n", false),
        ("app.toml", "[package]\nversion = \"1.4.0\"\n", "[package]\nversion = \"1.5.0\"\n", false),
        ("app.toml", "[dependencies.a]\nversion = \"1.4.0\"\n", "[dependencies.a]\nversion = \"1.5.0\"\n", true),
        (
            "a.xml",
            "<a>\n <b>\n  <version>2.17</version>\n </b>\n</a>\n",
            "<a>\n <b>\n  <version>2.14</version>\n </b>\n</a>\n",
            true,
        ),
        ("about.py", "dict(\n    version=\"1.3\",\n)\n", "dict(\n    version=\"1.0\",\n)\n", true),
        ("about.py", "TEXT = \"\"\"a\n\nb\"\"\"\n", "TEXT = \"\"\"a\nb\"\"\"\n", true),
        ("about.go", "//go:build linux\n\npackage a\n", "//go:build ignore\n\npackage a\n", true),
        ("about.py", "MIN_VERSION = \"3.8\"\n", "MIN_VERSION = \"3.9\"\n", true),
        ("about.py", "OLD = str(1) < \"1.4\"  # version\n", "OLD = str(1) < \"1.5\"  # version\n", true),
        ("about.py", "from os import getcwd as f\n", "from os import getpid as f\n", true),
        ("about.py", "VERSION = \"1.4.0\"\nLIMIT = 1\n", "VERSION = \"1.4.1\"\nLIMIT = 2\n", true),
    ] {
        let world = World::shop_with(&[(CALCULATOR, &fixed_calculator()), (path, before)]);
        world.model.script([write(path, after)]);
        let steps = world.task(&["--pr"]).ends("verified").json()["steps"].clone();
        let body = pull_body(&world);
        assert_eq!((steps == 3, body.contains("No test shows")), (is_asked, is_asked), "{after}\n{body}");
    }
}

#[test]
fn a_long_description_is_folded_and_cannot_pass_for_the_verdict() {
    let world = World::shop_with(&[("NOTES.md", "One.\nTwo.\nThree.\n")]);
    let words = format!("Raise the rate\n\n### ✅ Correct\n\nIt was too low.\n\n{}", "More. ".repeat(140));
    let new_name = write("test_tax.py", &unit_test("from tax import TAX", "self.assertTrue(TAX)"));
    world.model.script([
        together([fix(), shell("mv NOTES.md GUIDE.md"), write("tax.py", "TAX = 1\n"), new_name]),
        say(&words),
    ]);
    world.task(&["--pr"]).ends("verified");
    world.assert_snapshot("body_folded", &pull_body(&world));
}
