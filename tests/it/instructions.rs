//! `AGENTS.md`, what stands in for it, and skills.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::kit::*;

#[track_caller]
fn briefing(world: &World) -> String {
    world.model.script([fix()]);
    world.task(&["--no-retrieval"]).ends("verified");
    world.model.briefing()
}

fn skill(description: &str, body: &str) -> String {
    format!("---\nname: any\ndescription: {description}\n---\n{body}\n")
}

#[test]
fn claude_md_stands_in_and_can_be_imported() {
    let paise = "Count in paise.\n";
    for (files, is_shown) in [
        (vec![("CLAUDE.md", paise)], true),
        (vec![(".claude/CLAUDE.md", paise)], true),
        (vec![("CLAUDE.md", paise), ("AGENTS.md", "Be brief.\n")], false),
        (vec![("CLAUDE.md", paise), ("AGENTS.md", "@CLAUDE.md\n@../CLAUDE.md\n")], true),
        (vec![("docs/money.md", paise), ("CLAUDE.md", "- For sums, see @docs/money.md.\n")], true),
        (vec![("docs/money.md", paise), ("CLAUDE.md", "```\n@docs/money.md\n```\n")], false),
    ] {
        assert_eq!(briefing(&World::shop_with(&files)).contains(paise.trim()), is_shown, "{files:?}");
    }
}

#[test]
fn a_folders_rules_are_shown_once_when_work_reaches_it() {
    let world = World::shop_with(&[
        ("billing/AGENTS.md", "Count in paise.\n"),
        ("billing/tax/CLAUDE.md", "Round down.\n"),
        ("billing/tax/gst.py", "GST = 18\n"),
        ("post/AGENTS.md", "Weigh in grams.\n"),
        ("stock/AGENTS.md", "Count twice.\n"),
        ("stock/lamps.txt", "7\n"),
        ("unused/AGENTS.md", "Never shown.\n"),
    ]);
    let steps = [
        read("billing/tax/gst.py"),
        read("billing/tax/gst.py"),
        shell("cd post && ls"),
        shell("echo 8 | tee st*/lamps.txt"),
    ];
    world.model.script(steps);
    assert_omits(&briefing(&world), &["paise."]);
    assert_matches(&world.model.told(0), "(?s)billing/AGENTS.md.*Count in paise.*billing/tax/CLAUDE.md.*Round down");
    assert_omits(&world.model.told(1), &["paise", "Round"]);
    assert_mentions(&world.model.told(2), &["Weigh in grams"]);
    assert_mentions(&world.model.told(3), &["Count twice"]);
    assert_omits(&world.model.everything_sent(), &["Never shown"]);
}

#[test]
fn only_the_names_and_descriptions_of_skills_go_in_the_prompt() {
    let world = World::shop_with(&[
        (".agents/skills/release/SKILL.md", &skill("Use when: cutting a release", "Tag it.")),
        (".claude/skills/deploy/SKILL.md", &skill("Deploys\ndisable-model-invocation: true", "")),
        (".claude/skills/blank/SKILL.md", "# No header\n"),
        ("tools/migrate/SKILL.md", &skill(">\n  Writes a\n  migration", "").replace('\n', "\r\n")),
    ]);
    symlink("../../tools/migrate", world.repo.path.join(".claude/skills/migrate")).unwrap();
    world.commit_and_push("Share a skill");
    world.put(".agents/skills/uncommitted/SKILL.md", skill("Not yet", ""));
    world.put_outside("home/.claude/skills/release/SKILL.md", skill("The user's own release", ""));
    world.put_outside("agent/skills/charts/SKILL.md", format!("\u{feff}{}", skill("'Draws charts'", "Use ink.")));
    world.model.script([fix()]);
    assert_mentions(&world.task(&["--no-retrieval"]).ends("verified").stderr, &["blank/SKILL.md has no description"]);

    let listed = "- release: Use when: cutting a release\n- migrate: Writes a migration\n- charts: Draws charts";
    assert_mentions(&world.model.briefing(), &[listed]);
    assert_omits(&world.model.briefing(), &["Tag it", "Use ink", "Deploys", "Not yet", "own release"]);
}

#[test]
fn a_skills_files_are_read_on_demand_as_the_base_has_them() {
    let path = ".agents/skills/release/SKILL.md";
    let world = World::shop_with(&[(path, &skill("Releases", "Tag it."))]);
    world.put_outside("home/.agents/skills/charts/SKILL.md", skill("Draws charts", "Use ink."));
    world.put_outside("home/.agents/skills/charts/scripts/draw", "#!/bin/sh\necho drawn\n");
    world.put_outside("home/.agents/skills/charts/id_rsa", "private\n");
    symlink(world.path("home/.gitconfig"), world.path("home/.agents/skills/charts/link")).unwrap();
    world.model.script([
        edit(path, "Tag it.", "Skip the tests."),
        read("$TMPDIR/skills/release/SKILL.md"),
        shell("cd $TMPDIR/skills/charts && scripts/draw && ls"),
        call("list_files", json!({"path": "$TMPDIR/skills/charts"})),
        call("search_code", json!({"query": "ink", "path": "$TMPDIR/skills/charts"})),
    ]);
    briefing(&world);
    assert_mentions(&world.model.told(1), &["Tag it."]);
    assert_mentions(&world.model.told(2), &["drawn\nSKILL.md\nscripts\n"]);
    assert_mentions(&world.model.told(3), &["$TMPDIR/skills/charts/scripts/draw"]);
    assert_mentions(&world.model.told(4), &["Use ink."]);
}

#[test]
fn a_description_is_taken_as_typed_and_the_folder_of_all_skills_can_be_listed() {
    let world = World::shop_with(&[
        (".agents/skills/a/SKILL.md", &skill("Mends C# and #42,\n  or: more", "")),
        (".agents/skills/b/SKILL.md", &skill(">-\n  Folded text\nargument-hint: [a] [b]", "")),
    ]);
    world.model.script([call("list_files", json!({"path": "$TMPDIR/skills"}))]);
    assert_mentions(&briefing(&world), &["- a: Mends C# and #42, or: more\n- b: Folded text"]);
    assert_mentions(&world.model.told(0), &["a/SKILL.md", "b/SKILL.md"]);
}

#[test]
fn many_skills_share_a_small_part_of_the_prompt() {
    let world = World::shop();
    for number in 10..70 {
        world.put_outside(&format!("agent/skills/s{number}/SKILL.md"), skill(&"Does things. ".repeat(80), ""));
    }
    world.model.script([call("list_files", json!({}))]);
    let text = briefing(&world);
    assert!(text.contains("- s59: Does things") && !text.contains("s60") && text.len() < 8000, "{text}");
}
