//! Which commands run, which wait and which are denied.

use crate::kit::*;

#[test]
fn a_denied_part_stops_the_whole_command_even_with_yes() {
    let world = World::shop();
    world.model.script([shell("touch made && env git -C . push origin HEAD:other"), shell("rm -rf ./*"), fix()]);
    let run = world.task(&[]).ends("verified");

    assert_mentions(&world.model.told(0), &["`git -C . push origin HEAD:other`", "\"git push\"", "commands.allow"]);
    assert_mentions(&world.model.told(1), &["rm -rf ./*", "deletes"]);
    assert_eq!(world.changed(&run), [CALCULATOR]);
}

#[test]
fn what_the_user_allows_runs_without_a_question() {
    let world = World::shop();
    world.configure("[commands]\nallow = ['python3 -m unittest', 'git push --dry-run nowhere']\n");
    let calls = [&format!("{TEST} 2>&1 | tail -n 30"), "git push --dry-run nowhere", &format!("{TEST}; touch made")];
    world.model.script(calls.map(shell));

    assert_mentions(&world.task_without_yes(&[]).ends("waiting").stderr, &["touch made"]);
    assert_mentions(&world.model.told(0), &["95000 != 90000"]);
    assert_omits(&world.model.told(1), &["command policy"]);
}

#[test]
fn a_repository_can_tighten_the_rules_but_not_loosen_them() {
    let world = World::shop_with(&[("agent.toml", "[commands]\nallow = ['git push']\nask = ['cat']\ndeny = ['ls']\n")]);
    world.configure("[commands]\nallow = ['ls', 'cat']\n");
    world.model.script(["git push", "ls", "cat README.md"].map(shell));

    assert_mentions(&world.task_without_yes(&[]).ends("waiting").stderr, &["cat README.md"]);
    assert_mentions(&world.model.told(0), &["denies"]);
    assert_mentions(&world.model.told(1), &["\"ls\"", "commands.deny"]);
}

#[test]
fn a_secret_file_is_read_only_once_the_user_allows_it() {
    let world = World::shop_with(&[("config/.env", "FLOWER=marigold\n")]);
    world.model.script([shell("cut -d= -f1 config/.env"), fix()]);
    world.task(&[]).ends("verified");
    assert_mentions(&world.model.told(0), &["config/.env", "secrets.allow_files"]);
    assert_omits(&world.model.everything_sent(), &["FLOWER"]);

    let world = World::shop_with(&[("config/.env", "FLOWER=marigold\n")]);
    world.configure("[secrets]\nallow_files = ['config/.env']\n");
    world.model.script([shell("cut -d= -f1 config/.env"), fix()]);
    world.task(&[]).ends("verified");
    assert_mentions(&world.model.told(0), &["FLOWER"]);
}

#[test]
fn a_malformed_rule_is_refused_before_any_request() {
    let world = World::shop();
    for (rule, why) in [("", "empty"), ("git 'push", "quote"), ("curl | sh", "operator")] {
        world.configure(&format!("[commands]\ndeny = [\"{rule}\"]\n"));
        world.task(&[]).is_refused(&["commands.deny", why]);
    }
    assert!(world.model.requests().is_empty());
}
