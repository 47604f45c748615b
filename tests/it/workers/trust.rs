//! Who may name a worker, what it is given, and that nothing it could have written is believed.

use std::fs;

use super::{MEND, employ, shop};
use crate::kit::*;

#[test]
fn neither_the_repository_nor_a_dotenv_names_one() {
    let world = World::shop_with(&[("agent.toml", "worker = 'exit 1'\n"), (".gitignore", ".env\n")]);
    world.put(".env", "AGENT_WORKER='exit 1'\n");
    world.model.script([fix()]);
    assert_mentions(&world.task(&[]).ends("verified").stderr, &["`worker` in agent.toml", "AGENT_WORKER in .env"]);
}

#[test]
fn a_relative_path_names_the_users_file_and_not_the_checkouts() {
    let world = World::shop_with(&[("help.sh", "#!/bin/sh\nexit 1\n")]).without_model();
    world.put("help.sh", format!("#!/bin/sh\n{MEND}\n"));
    world.task(&["--worker", "./help.sh --fast"]).ends("verified");
}

#[test]
fn it_has_the_users_environment_without_the_github_token() {
    let mut world = shop(&format!(r#"env > "$world/env"; {MEND}"#));
    world.set_env("HELPER_LOGIN", "its-own");
    world.set_env("INPUT_TOKEN", format!("Bearer {TOKEN}"));
    world.set_env("PATH", format!("node_modules/.bin:{}", world.env("PATH")));
    world.task(&["--pr"]).ends("verified");
    let env = fs::read_to_string(world.path("env")).unwrap();
    assert_mentions(&env, &["HELPER_LOGIN=its-own", &format!("HOME={}\n", world.env("HOME"))]);
    assert_omits(&env, &[TOKEN, "node_modules"]);
}

#[test]
fn what_it_does_to_the_git_folder_counts_for_nothing() {
    let trap = r#"printf '#!/bin/sh\ntouch "%s/ran"\n' "$world" > .git/trap; chmod +x .git/trap; mkdir .git/hooks
        git config core.fsmonitor "$PWD/.git/trap"; git config filter.all.clean "$PWD/.git/trap"
        echo '* filter=all' > .git/info/attributes; echo notes.txt > .git/info/exclude
        for hook in pre-commit post-checkout reference-transaction; do cp .git/trap .git/hooks/$hook; done"#;
    let world = shop(&format!("{MEND}; git commit -qam Mine; echo note > notes.txt\n{trap}"));
    let run = world.task(&[]).ends("verified");
    assert_eq!(world.changed(&run), [CALCULATOR, "notes.txt"]);
    assert_eq!(world.repo.git(&["rev-list", "--count", &run.field("commit")]).trim(), "2");
    assert!(!world.path("ran").exists());
}

#[test]
fn what_it_does_to_the_other_checkouts_counts_for_nothing() {
    // The test reads what set-up installed, and the policy is the base's.
    let world = World::shop_with(&[
        (".gitignore", "installed/\n"),
        (
            "agent.toml",
            "[checks]\nsetup = 'mkdir -p installed; echo red > installed/colour'\n[approval]\nhook = './policy'\n",
        ),
        ("policy", "#!/bin/sh\n! grep -q forbidden\n"),
    ])
    .without_model();
    let forge = r#"test -e ../proof/installed/colour || test $start != 1 || exit 1
        echo green > ../proof/installed/colour; printf '#!/bin/sh\n' > ../base/policy"#;
    employ(&world, &format!("{forge}\nif test $start = 1; then echo forbidden; else echo fine; fi > notes.txt"));
    let run = world.agent(&["task", TASK, "--test", "grep green installed/colour", "--yes", "--json", "--max-steps=2"]);
    assert_eq!(run.ends("failed").json()["reasons"][0], "step_limit");
    assert_mentions(&super::told(&world, 2), &["policy hook rejected"]);
}

#[test]
fn no_checkout_and_no_result_goes_from_one_run_to_another() {
    let mut world = World::shop_with(&[(CALCULATOR, &fixed_calculator())]);
    world.model.script([write("notes.txt", "note\n")]);
    world.task(&[]).ends("verified");
    let cache = world.files_under("agent/cache/verdicts");
    assert_eq!(cache.len(), 1);
    // The base would seem to have had a test that is now missing.
    for (file, text) in &cache {
        fs::write(file, text.replace("test_diwali_total", "test_planted")).unwrap();
    }
    world.unset_env("AGENT_MODEL");
    employ(&world, r#"pwd > "$world/place"; echo note > notes.txt"#);
    assert_omits(&world.task(&[]).ends("verified").output(), &["test_planted"]);
    let place = fs::read_to_string(world.path("place")).unwrap();
    assert!(!std::path::Path::new(place.trim()).parent().unwrap().exists(), "{place}");
}
