//! The real pre-commit framework, husky and lefthook, each set to refuse a `print` in the shop.

use super::{program, sh, with_registries};
use crate::kit::*;

const NO_PRINTS: &str = "#!/bin/sh\n! grep -n 'print(' \"$@\" /dev/null || { echo no prints, please; exit 1; }\n";

/// The change may not switch the hook off by emptying `settings`.
fn check(world: &World, settings: &str) {
    world.model.script([fix()]);
    world.task(&[]).ends("verified");
    let print = || edit(CALCULATOR, "DIWALI_DISCOUNT_RATE = 0.10", "DIWALI_DISCOUNT_RATE = 0.10\nprint(1)");
    world.model.script([fix(), print(), write(settings, "repos: []\n")]);
    let run = world.task(&["--max-steps", "5"]).ends("failed");
    assert_mentions(&world.model.everything_sent(), &["no prints, please"]);
    assert_omits(&run.stderr, &["Installing"]);
}

mod slow {
    use super::*;

    fn shop_with_pre_commit(hook: &str) -> World {
        let settings = format!(
            "repos:\n- repo: local\n  hooks:\n  - {{id: a, name: 'no prints, please', types: [python], {hook}}}\n"
        );
        let world = with_registries(World::shop_with(&[(".pre-commit-config.yaml", &settings)]));
        sh(&world, &format!("{} install", program("pre-commit").display()));
        world
    }

    #[test]
    #[ignore = "needs pre-commit"]
    fn pre_commit_installs_a_hooks_own_environment() {
        let hook = "language: python, entry: 'ruff check --no-cache --isolated --select T201', additional_dependencies: [ruff]";
        let world = shop_with_pre_commit(hook);
        check(&world, ".pre-commit-config.yaml");
        assert!(world.files_under("home/.cache/pre-commit").keys().all(|file| !file.ends_with("bin/ruff")));
    }

    #[test]
    #[ignore = "needs pre-commit"]
    fn a_pre_commit_hook_that_cannot_be_had_is_named_before_the_first_request() {
        for hook in
            ["language: system, entry: no-such-x9", "language: python, entry: a, additional_dependencies: [no-such-x9]"]
        {
            let world = shop_with_pre_commit(hook);
            world.task(&[]).is_refused(&["pre-commit hook", "no-such-x9"]);
            assert!(world.model.requests().is_empty());
        }
    }

    #[test]
    #[ignore = "needs npm"]
    fn husky_with_lint_staged() {
        let manifest = r#"{"scripts": {"prepare": "husky"}, "lint-staged": {"*.py": "./no-prints.sh"}}"#;
        let world = with_registries(World::shop_with(&[
            (".gitignore", "node_modules/\n"),
            (".husky/pre-commit", "npx lint-staged\n"),
            ("no-prints.sh", NO_PRINTS),
            ("package.json", manifest),
        ]));
        sh(
            &world,
            "npm install --save-dev husky@9 lint-staged@15 && git add -A && git commit -qm 'Add hooks' && npm run prepare",
        );
        check(&world, ".husky/pre-commit");
    }

    #[test]
    #[ignore = "needs npm"]
    fn husky_with_commitlint() {
        let manifest = r#"{"commitlint": {"extends": ["@commitlint/config-conventional"]}}"#;
        let world = with_registries(World::shop_with(&[
            (".gitignore", "node_modules/\n"),
            (".husky/commit-msg", "npx --no -- commitlint --edit \"$1\"\n"),
            ("package.json", manifest),
        ]));
        let install = "npm install --save-dev husky@9 @commitlint/cli@19 @commitlint/config-conventional@19";
        sh(&world, &format!("{install} && git add -A && git commit -qm 'Add hooks' && npx husky"));
        world.model.script([fix(), say("Raise the rate\n\nIt was half."), say("fix: raise the rate\n\nIt was half.")]);
        let run = world.task(&[]).ends("verified");
        assert_mentions(&world.model.everything_sent(), &["type may not be empty"]);
        assert_mentions(&run.field("summary"), &["fix: raise the rate"]);
        assert_omits(&run.stderr, &["prepare-commit-msg"]);
    }

    #[test]
    #[ignore = "needs lefthook"]
    fn lefthook() {
        let settings =
            "pre-commit:\n  commands:\n    prints:\n      glob: '*.py'\n      run: ./no-prints.sh {staged_files}\n";
        let world = World::shop_with(&[("lefthook.yml", settings), ("no-prints.sh", NO_PRINTS)]);
        sh(&world, &format!("{} install", program("lefthook").display()));
        check(&world, "lefthook.yml");
    }
}
