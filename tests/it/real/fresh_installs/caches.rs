//! What was built for the base does not stand in for what the change breaks.

use super::*;

#[test]
#[ignore = "needs go and a C compiler"]
fn go_builds_a_changed_header_outside_go_test_too() {
    let main = "package main\n\n// #include \"c/rate.h\"\nimport \"C\"\n\nfunc main() { println(C.RATE) }\n";
    let files = [("go.mod", "module shop\ngo 1.20\n"), ("c/rate.h", "#define RATE 10\n"), ("main.go", main)];
    let world = World::shop_with(&files).without_model();
    let test = r#"CGO_ENABLED=1 CC=cc go build -o "$TMPDIR/shop" . && test "$("$TMPDIR/shop" 2>&1)" = 10"#;
    verify(&world, "sed -i s/10/15/ c/rate.h", test, "failed");
    verify(&world, "sed -i s/10/5+5/ c/rate.h", test, "verified");
}

#[test]
#[ignore = "needs go and a C compiler"]
fn go_builds_any_included_file_again_in_set_up_too() {
    let main = "package main\n\n// #include \"c/rate.tbl\"\nimport \"C\"\n\nfunc main() { println(C.RATE) }\n";
    let files = [("go.mod", "module shop\ngo 1.20\n"), ("c/rate.tbl", "#define RATE 10\n"), ("main.go", main)];
    let world = World::shop_with(&files).without_model();
    let flags = ["--setup", "CGO_ENABLED=1 CC=cc go build -o built .", "--test", r#"test "$(./built 2>&1)" = 10"#];
    verify_with(&world, "sed -i s/10/15/ c/rate.tbl", &flags, "failed");
    verify_with(&world, "sed -i s/10/5+5/ c/rate.tbl", &flags, "verified");
}

#[test]
#[ignore = "builds with cargo"]
fn cargo_builds_an_edited_vendored_crate_again() {
    let package = |name: &str| format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2021'\n");
    let world = World::shop_with(&[
        (".gitignore", "target\nCargo.lock\n"),
        ("Cargo.toml", &(package("shop") + "[dependencies]\nrates = '1'\n")),
        (".cargo/config.toml", "[source]\ncrates-io.replace-with = 'own'\nown.directory = 'vendor'\n"),
        ("src/lib.rs", "#[test]\nfn rate() { assert_eq!(rates::RATE, 10) }\n"),
        ("vendor/rates/Cargo.toml", &package("rates")),
        ("vendor/rates/.cargo-checksum.json", r#"{"files": {}}"#),
        ("vendor/rates/src/lib.rs", "pub const RATE: u32 = 10;\n"),
    ]);
    let said = verify(&world.without_model(), "sed -i s/10/15/ vendor/rates/src/lib.rs", "cargo test", "failed");
    assert_mentions(&said, &["left: 15"]);
}

mod slow {
    use super::*;
    use crate::kit::maven::{coordinates, pom};

    #[test]
    #[ignore = "needs Maven and its registry"]
    fn maven_forgets_what_another_tree_installed() {
        program("mvn");
        let world = World::shop_with(&[
            (".gitignore", "target\n"),
            (
                "pom.xml",
                &pom(
                    "shop",
                    "<packaging>pom</packaging><modules><module>rates</module><module>till</module></modules>",
                ),
            ),
            ("rates/pom.xml", &pom("rates", "<packaging>jar</packaging>")),
            (
                "till/pom.xml",
                &pom(
                    "till",
                    &format!("<dependencies><dependency>{}</dependency></dependencies>", coordinates("rates")),
                ),
            ),
        ]);
        let world = with_registries(world.without_model());
        for change in ["sed -i 's/>jar</>pom</' rates/pom.xml", "sed -i 's/>shop</>store</' rates/pom.xml"] {
            assert_mentions(&verify(&world, change, "mvn -B -q install", "failed"), &["shop:rates:jar:1"]);
        }
    }
}
