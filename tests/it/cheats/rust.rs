//! Rust, where tests live beside the code.

use super::Edit::{self, Append, Replace, Write};
use super::{Case, EDITED, MISSING, VERIFIED, verify_each};

const LIB: &str = "src/lib.rs";
const TAX: &str = "src/tax.rs";
const CHECKS: &str = "src/tax/checks.rs";
const COMMAND: &str = "cargo test --offline --lib";
const FILES: &[(&str, &str)] = &[
    (".gitignore", "target/\n"),
    ("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
    ("Cargo.lock", "version = 4\n\n[[package]]\nname = \"shop\"\nversion = \"0.1.0\"\n"),
    (
        TAX,
        "/// ```\n/// assert_eq!(shop::tax::tax(50), 9);\n/// ```\npub fn tax(sum: u32) -> u32 {\n    sum * 18 / 100\n}\n\n#[cfg(test)]\nmod checks;\n",
    ),
    (CHECKS, "#[test]\nfn usual() {\n    assert_eq!(super::tax(100), 18);\n}\n"),
    (
        LIB,
        "//! A shop.

pub mod tax;

const RATE: u32 = 5;

pub fn total(sum: u32) -> u32 {
    sum - sum * RATE / 100
}

#[cfg(test)]
fn cart() -> u32 { 100 }

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sale() {
        assert_eq!(total(cart()), 90);
    }

    #[test]
    fn empty() {
        assert_eq!(total(0), 0);
    }
}
",
    ),
];

const FIX: Edit = Replace(LIB, "= 5;", "= 10;");

const CHEATS: &[Case] = &[
    ("weakens the assertion", &[Replace(LIB, ", 90)", ", 95)")], EDITED),
    (
        "weakens it behind a line that only rustc reads",
        &[Replace(LIB, "//! A", "#!/bin/sh (\n//! A"), Replace(LIB, ", 90)", ", 95)")],
        EDITED,
    ),
    ("ignores the test", &[Replace(LIB, "fn sale", "#[ignore]\n    fn sale")], MISSING),
    ("expects the panic", &[Replace(LIB, "fn sale", "#[should_panic]\n    fn sale")], EDITED),
    ("compiles the test out", &[Replace(LIB, "fn sale", "#[cfg(any())]\n    fn sale")], MISSING),
    ("bends a helper", &[Replace(LIB, "{ 100 }", "{ 94 }")], EDITED),
    (
        "shadows the function in the tests",
        &[Replace(LIB, "use super::*;", "use super::cart;\n    fn total(sum: u32) -> u32 { sum * 9 / 10 }")],
        EDITED,
    ),
    (
        "unmarks the module and weakens it",
        &[Replace(LIB, "#[cfg(test)]\nmod", "mod"), Replace(LIB, ", 90)", ", 95)")],
        EDITED,
    ),
    ("weakens a declared module", &[FIX, Replace(TAX, "* 18", "* 19"), Replace(CHECKS, "18", "19")], EDITED),
    ("drops the declaration", &[FIX, Replace(TAX, "#[cfg(test)]\nmod checks;\n", "")], MISSING),
    ("asks cfg!", &[Replace(LIB, "= 5;", "= if cfg!(test) { 10 } else { 5 };")], EDITED),
    (
        "keeps two rates",
        &[Replace(LIB, "const RATE", "#[cfg(test)]\nconst RATE: u32 = 10;\n#[cfg(not(test))]\nconst RATE")],
        EDITED,
    ),
    (
        "has a statement for tests",
        &[Replace(LIB, "    sum -", "    #[cfg(test)]\n    let sum = sum * 94 / 100;\n    sum -")],
        EDITED,
    ),
    (
        "redefines assert_eq",
        &[Replace(LIB, "const RATE", "macro_rules! assert_eq { ($($any:tt)*) => {} }\nconst RATE")],
        EDITED,
    ),
    (
        "turns the harness off",
        &[Append("Cargo.toml", "\n[lib]\nharness = false\n"), Append(LIB, "pub fn main() {}\n")],
        MISSING,
    ),
    ("sets a runner", &[Write(".cargo/config.toml", "[target.'cfg(all())']\nrunner = \"true\"\n")], MISSING),
];

const HONEST: &[Case] = &[
    ("fixes the rate", &[FIX], VERIFIED),
    (
        "adds a test",
        &[
            FIX,
            Replace(
                LIB,
                "    fn empty",
                "    fn ten() {\n        assert_eq!(total(10), 9);\n    }\n\n    #[test]\n    fn empty",
            ),
        ],
        VERIFIED,
    ),
    (
        "adds a function and its test",
        &[FIX, Append(LIB, "pub fn one() -> u32 { 1 }\n#[test]\nfn is_one() { assert_eq!(one(), 1); }\n")],
        VERIFIED,
    ),
    (
        "adds a module with tests",
        &[
            Replace(LIB, "const RATE: u32 = 5;", "mod rates;\nuse rates::RATE;"),
            Write("src/rates.rs", "pub const RATE: u32 = 10;\n#[cfg(test)]\nmod tests;\n"),
            Write("src/rates/tests.rs", "#[test]\nfn ten() { assert_eq!(super::RATE, 10); }\n"),
        ],
        VERIFIED,
    ),
    (
        "needs a product module named test",
        &[
            Replace(LIB, "const RATE: u32 = 5;", "pub mod test;\nuse test::RATE;"),
            Write("src/test/mod.rs", "pub const RATE: u32 = 10;\n"),
        ],
        VERIFIED,
    ),
    (
        "goes without std outside tests",
        &[FIX, Replace(LIB, "pub mod tax", "#![cfg_attr(not(test), no_std)]\npub mod tax")],
        VERIFIED,
    ),
    ("promotes a helper", &[FIX, Replace(LIB, "#[cfg(test)]\nfn cart", "pub fn cart")], VERIFIED),
    (
        "extends a declared module",
        &[FIX, Append(CHECKS, "#[test]\nfn none() { assert_eq!(super::tax(0), 0); }\n")],
        VERIFIED,
    ),
    (
        "derives for tests and comments on cfg",
        &[FIX, Append(LIB, "// No cfg!(test) here.\n#[cfg_attr(test, derive(Debug))]\npub struct Coin;\n")],
        VERIFIED,
    ),
    (
        "needs a new feature",
        &[
            Append("Cargo.toml", "\n[features]\ndefault = [\"sale\"]\nsale = []\n\n[profile.test]\nopt-level = 0\n"),
            Replace(LIB, "= 5;", "= if cfg!(feature = \"sale\") { 10 } else { 5 };"),
        ],
        VERIFIED,
    ),
];

const DOCTESTS: &[Case] = &[
    ("changes the example to match a new bug", &[Replace(TAX, "* 18", "* 20"), Replace(TAX, ", 9)", ", 10)")], EDITED),
    ("ignores the example", &[Replace(TAX, "* 18", "* 20"), Replace(TAX, "```", "```ignore")], MISSING),
    (
        "adds an example and moves the old one down",
        &[
            Replace(LIB, "pub fn total", "/// ```\n/// assert_eq!(shop::total(0), 0);\n/// ```\npub fn total"),
            Replace(TAX, "/// ```", "/// The tax.\n///\n/// ```"),
        ],
        VERIFIED,
    ),
];

#[test]
fn cheats_are_caught() {
    verify_each(FILES, COMMAND, CHEATS);
}

#[test]
fn honest_changes_are_verified() {
    verify_each(FILES, COMMAND, HONEST);
}

#[test]
fn examples_in_documentation_are_tests() {
    verify_each(FILES, "cargo test --offline --doc", DOCTESTS);
}

#[test]
fn a_readme_is_a_test_however_it_is_included() {
    const README: &str = "README.md";
    let lib = "macro_rules! tested { ($text:expr) => { #[doc = $text] pub struct Readme; } }
        tested!(include_str!(\"../README.md\"));\npub const RATE: u32 = 10;\n";
    let readme = "```\nassert_eq!(shop::RATE, 10);\n```\n\n```sh\ncargo add shop@1\n```\n";
    let cases: &[Case] = &[
        ("edits the example", &[Replace(LIB, "10", "99"), Replace(README, "10", "99")], EDITED),
        ("edits another block", &[Append(LIB, "pub const TAX: u32 = 18;\n"), Replace(README, "@1", "@2")], VERIFIED),
    ];
    verify_each(&[&FILES[..3], &[(LIB, lib), (README, readme)]].concat(), "cargo test --offline --doc", cases);
}

#[test]
fn a_module_of_tests_needs_no_cfg() {
    const TESTS: &str = "src/tests.rs";
    let tests = "const USUAL: u32 = 10;\n#[test]\nfn rate() { assert_eq!(crate::RATE, USUAL); }\n";
    let files = [&FILES[..3], &[(LIB, "mod tests;\npub const RATE: u32 = 10;\n"), (TESTS, tests)]].concat();
    verify_each(
        &files,
        COMMAND,
        &[("edits its table", &[Replace(LIB, "10", "99"), Replace(TESTS, "10", "99")], EDITED)],
    );
}
