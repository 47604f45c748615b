//! `--tdd`: tests first, seen to fail, then frozen.

use crate::kit::*;

fn shop() -> World {
    World::shop_with(&[(CALCULATOR, &fixed_calculator())])
}

fn onam_test() -> String {
    test_module(&[("onam", "self.assertEqual(shop.RATES['ONAM'], 0.2)")])
}

fn add_onam() -> Reply {
    edit(CALCULATOR, "RATES = {", "RATES = {\"ONAM\": 0.2, ")
}

#[test]
fn frozen_tests_resist_edits_and_commands_even_after_a_resume() {
    let world = shop();
    world.model.script([write("test_more.py", &onam_test()), say("The tests are written.")]);
    world.task(&["--tdd", "--max-steps", "2"]).ends("failed");
    world.model.script([
        edit("test_more.py", "0.2", "0.3"),
        shell("rm test_more.py"),
        add_onam(),
        say("Add the Onam rate"),
    ]);
    let run = world.resume(&["--max-steps", "9"]).ends("verified");

    assert_mentions(&world.model.told(1), &["test_onam", "KeyError"]);
    (2..4).for_each(|reply| assert_mentions(&world.model.told(reply), &["frozen"]));
    assert_eq!(world.committed(&run, "test_more.py"), onam_test());
    assert_eq!(run.field("evidence"), "red_to_green");
}

#[test]
fn tests_that_pass_already_are_not_frozen() {
    let world = shop();
    let idle = test_module(&[("onam", "pass")]);
    world.model.script([
        write("test_more.py", &idle),
        say("Written."),
        write("test_more.py", &onam_test()),
        say("Written."),
        add_onam(),
    ]);
    let run = world.task(&["--tdd"]).ends("verified");
    assert_mentions(&world.model.told(1), &["No new test fails"]);
    assert_eq!(world.committed(&run, "test_more.py"), onam_test());
}

#[test]
fn a_frozen_test_cannot_be_switched_off_from_another_file() {
    let world = shop();
    let saboteur = "import test_more\n\ndel test_more.More.test_onam\n";
    world.model.script([write("test_more.py", &onam_test()), say("Written."), write("test_a.py", saboteur)]);
    assert_mentions(&world.task(&["--tdd"]).ends("needs_review").field("summary"), &["test_onam"]);
}
