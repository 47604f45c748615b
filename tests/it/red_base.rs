//! What the model hears of a base whose checks fail for a reason of their own.

use crate::kit::*;

#[test]
fn a_command_that_fails_before_any_test_is_quoted_and_known_to_fail_on_the_base() {
    let world = World::shop_with(&[("lint.sh", "echo 'style: seven files'; exit 1\n")]);
    world.model.script([fix()]);
    let test = format!("sh lint.sh && {TEST}");
    world.agent(&["task", TASK, "--yes", "--json", "--test", &test, "--max-steps", "3"]).ends("failed");
    let sent = world.model.everything_sent();
    assert_matches(&sent, "(?s)Before any change of yours.{0,100}style: seven files");
    assert_mentions(&sent, &["It fails on the base too", "ask a question"]);
}

#[test]
fn a_test_file_that_does_not_load_comes_with_its_error() {
    let world = World::shop_with(&[("test_screen.py", "import psychopy\n")]);
    world.model.script([fix()]);
    world.task(&[]).ends("needs_review");
    assert_matches(&world.model.everything_sent(), "test_screen.{0,3} does not load: .*psychopy");
}
