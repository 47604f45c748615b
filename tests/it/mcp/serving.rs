//! `agent mcp`, as a client meets it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::caller::{Client, text};
use crate::kit::*;

fn file(world: &World, name: &str) -> String {
    fs::read_to_string(world.repo.path.join(name)).unwrap()
}

#[test]
fn an_accepted_change_reaches_the_folder_and_a_refused_one_does_not() {
    let world = World::shop().without_model();
    world.put(".env", "PASSWORD=marigold-and-jasmine\n");
    let index = fs::read(world.repo.path.join(".git/index")).unwrap();
    let mut client = Client::start(&world, &["--yes", "--test", TEST], json!({}));
    let listed = client.ask("tools/list", json!({})).to_string();
    assert_mentions(&listed, &["find_symbol", "preview_patch", "verify_syntax", "run_tests"]);
    assert_omits(&listed, &["update_plan", "delegate"]);

    let patch = json!({"path": CALCULATOR, "old_string": "RATE = 0.05", "new_string": "RATE = 0.10"});
    assert_mentions(&client.does(call("preview_patch", patch)), &["+DIWALI_DISCOUNT_RATE = 0.10"]);
    client.refuses(set_rate("0.05", "("), &["syntax"]);
    client.refuses(shell(&format!("echo 'def (' > {CALCULATOR}")), &["syntax", "undone"]);
    client.refuses(write("../outside.txt", "x"), &["outside"]);
    client.refuses(write(".git/config", "x"), &[".git"]);
    client.refuses(read(".env"), &["secret"]);
    client.refuses(call("update_plan", json!({"steps": []})), &["no tool"]);
    assert_omits(&client.does(shell("ls -a")), &[".env"]);
    assert_eq!(file(&world, CALCULATOR), shop_file(CALCULATOR));

    assert_mentions(&client.does(call("run_tests", json!({}))), &["1 failed"]);
    client.does(fix());
    assert_omits(&client.does(call("run_tests", json!({}))), &["failed"]);
    client.does(shell("mkdir docs && mv README.md docs/ && ln -s docs/README.md link"));
    assert_eq!((file(&world, CALCULATOR), file(&world, "link")), (fixed_calculator(), shop_file("README.md")));
    assert!(!world.repo.path.join("README.md").exists());
    assert_eq!(fs::read(world.repo.path.join(".git/index")).unwrap(), index);
}

#[test]
fn it_follows_the_users_edits_and_keeps_their_modes_and_line_ends() {
    let world = World::shop_with(&[(".gitattributes", "* text=auto\n")]);
    let mut client = Client::start(&world, &["--yes"], json!({}));
    let path = world.repo.path.join("new.py");
    world.put("new.py", "def (\r\n");
    client.refuses(call("verify_syntax", json!({"path": path})), &["syntax error"]);
    world.put("new.py", "a = 1\r\nb = 2\r\n");
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    assert_mentions(&client.does(call("verify_syntax", json!({"path": "new.py"}))), &["valid"]);
    client.does(edit("new.py", "b = 2", "b = 3\nc = 4"));
    assert_eq!(file(&world, "new.py"), "a = 1\r\nb = 3\r\nc = 4\r\n");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_file_whose_changes_git_overlooks_is_served_as_it_is() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let world = World::shop_with(&[("local.ini", "port = 1\n")]);
        world.repo.git(&["update-index", flag, "local.ini"]);
        let mut client = Client::start(&world, &["--yes"], json!({}));
        client.does(read("local.ini"));
        world.put("local.ini", "port = 1\nhost = mine\n");
        client.does(edit("local.ini", "port = 1", "port = 2"));
        assert_eq!(file(&world, "local.ini"), "port = 2\nhost = mine\n", "{flag}");
    }
}

#[test]
fn a_conflict_can_be_resolved() {
    let world = World::shop_with(&[("notes.txt", "base\n")]);
    world.leave_conflict_in("notes.txt");
    let mut client = Client::start(&world, &["--yes"], json!({}));
    assert_mentions(&client.does(read("notes.txt")), &["<<<<<<<"]);
    client.does(write("notes.txt", "both\n"));
    assert_eq!(file(&world, "notes.txt"), "both\n");
}

#[test]
fn without_yes_a_client_that_cannot_ask_may_only_read() {
    let world = World::shop_with(&[("agent.toml", "[approval]\nhook = 'true'\n")]);
    let mut client = Client::start(&world, &[], json!({}));
    assert_mentions(&client.does(shell(&format!("cat {CALCULATOR}"))), &["0.05"]);
    client.refuses(fix(), &["--yes", "+DIWALI_DISCOUNT_RATE = 0.10"]);
    client.refuses(shell("touch made"), &["--yes", "touch made"]);
    assert_eq!(world.repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn the_user_is_asked_through_the_client_and_their_edit_meanwhile_is_kept() {
    let world = World::shop();
    let mut client = Client::start(&world, &[], json!({"elicitation": {}}));
    let question = client.call(fix());
    assert_mentions(&question["params"]["message"].to_string(), &["+DIWALI_DISCOUNT_RATE = 0.10"]);
    assert_mentions(&text(&client.answer(&question, "decline"), true), &["rejected"]);

    let (question, edited) = (client.call(fix()), shop_file(CALCULATOR) + "# Mine.\n");
    world.put(CALCULATOR, &edited);
    assert_mentions(&text(&client.answer(&question, "accept"), true), &["meanwhile"]);
    assert_eq!(file(&world, CALCULATOR), edited);

    let about_command = client.call(shell("echo made > made.txt"));
    let about_diff = client.answer(&about_command, "accept");
    assert_mentions(&about_diff["params"]["message"].to_string(), &["+made"]);
    text(&client.answer(&about_diff, "accept"), false);
    assert_eq!((file(&world, "made.txt"), file(&world, CALCULATOR)), ("made\n".into(), edited));
}

#[test]
fn hooks_hold_here_too() {
    let settings = "[approval]\nhook = '! grep forbidden'\n[hooks]\nbefore_tool = ['! grep run_command']\n\
                    after_tool = ['echo formatted > note.txt']\n";
    let world = World::shop_with(&[("agent.toml", settings)]);
    let mut client = Client::start(&world, &["--yes"], json!({}));
    client.refuses(write("a.txt", "forbidden\n"), &["policy hook"]);
    client.refuses(shell("ls"), &["hook blocked"]);
    client.does(fix());
    assert_eq!(file(&world, "note.txt"), "formatted\n");
}

#[test]
fn a_subfolder_confines_it() {
    let world = World::shop_with(&[("web/page.txt", "old\n")]);
    let mut client = Client::start(&world, &["--yes", "-C", "web"], json!({}));
    assert_eq!(client.does(call("list_files", json!({}))), "web/page.txt");
    assert_omits(&client.does(call("search_code", json!({"query": "DIWALI"}))), &[CALCULATOR]);
    assert_omits(&client.does(call("find_symbol", json!({"name": "DIWALI_DISCOUNT_RATE"}))), &[CALCULATOR]);
    client.refuses(read("../README.md"), &["outside"]);
    client.refuses(shell("echo more >> ../README.md"), &["only web/", "undone"]);
    client.does(edit("page.txt", "old", "new"));
    client.does(shell("echo more >> page.txt"));
    assert_mentions(&client.does(read("web/page.txt")), &["more"]);
    assert_eq!(world.repo.git(&["diff", "--name-only"]), "web/page.txt\n");
}

#[test]
fn it_ends_with_its_input_and_never_serves_a_whole_home() {
    let world = World::shop();
    assert_eq!(world.agent(&["mcp"]).exits(0).stdout, "");
    for folder in ["../home", ".."] {
        world.agent(&["mcp", "-C", folder]).is_refused(&["home folder", "-C"]);
    }
}

#[test]
fn a_folder_needs_no_repository_and_no_commit() {
    for has_repository in [false, true] {
        let world = World::shop_with(&[("agent.toml", "[approval]\nhook = '! grep forbidden'\n")]);
        fs::remove_dir_all(world.repo.path.join(".git")).unwrap();
        if has_repository {
            world.repo.git(&["init", "--quiet"]);
        }
        world.put(".env", "AGENT_SANDBOX=none\n");
        let before: Vec<_> = world.files_under("shop").into_keys().collect();
        let mut client = Client::start(&world, &["--yes", "--test", TEST], json!({}));
        assert_mentions(&client.does(call("find_symbol", json!({"name": "DIWALI_DISCOUNT_RATE"}))), &[CALCULATOR]);
        assert_mentions(&client.does(call("run_tests", json!({}))), &["1 failed"]);
        client.refuses(write("a.txt", "forbidden\n"), &["policy hook"]);
        client.refuses(set_rate("0.05", "("), &["syntax"]);
        assert_omits(&client.does(shell(&format!("ls -a . {}", world.repo.path.display()))), &[".env"]);
        client.does(fix());
        assert_omits(&client.does(call("run_tests", json!({}))), &["failed"]);
        assert_eq!(file(&world, CALCULATOR), fixed_calculator());
        assert_eq!(world.files_under("shop").into_keys().collect::<Vec<_>>(), before);

        fs::remove_file(world.repo.path.join("README.md")).unwrap();
        assert_omits(&client.does(call("list_files", json!({}))), &["README.md"]);
    }
}

#[test]
fn an_oversized_untracked_file_is_left_out_and_never_overwritten() {
    let world = World::shop();
    let dump = fs::File::create(world.repo.path.join("dump.sql")).unwrap();
    dump.set_len(40 << 20).unwrap();
    let mut client = Client::start(&world, &["--yes"], json!({}));
    client.does(fix());
    client.refuses(write("dump.sql", "gone\n"), &["Nothing was written"]);
    assert_eq!(world.repo.path.join("dump.sql").metadata().unwrap().len(), 40 << 20);
}

#[test]
fn a_stash_or_a_commit_is_refused_and_takes_nothing_from_the_folder() {
    let world = World::shop().without_model();
    world.put(CALCULATOR, fixed_calculator());
    world.put("draft.md", "A day's work.\n");
    let mut client = Client::start(&world, &["--yes"], json!({}));
    for command in ["git stash -u", "git commit -qam Fix", "sh -c 'git checkout -qb other'", "git tag v1"] {
        client.refuses(shell(command), &["never reach the user's repository"]);
        assert_eq!(
            [file(&world, CALCULATOR), file(&world, "draft.md")],
            [fixed_calculator(), "A day's work.\n".into()]
        );
    }
    assert_mentions(&client.does(shell("git stash -uq && ls && git stash pop -q")), &[CALCULATOR]);
    assert_mentions(&client.does(shell("git add draft.md")), &["index is as it was"]);
    assert_eq!(file(&world, "draft.md"), "A day's work.\n");
}

#[test]
fn a_command_deletes_nothing_that_it_would_leave_in_the_users_folder() {
    let world = World::shop_with(&[(".gitignore", "*.bak\n")]).without_model();
    let mut client = Client::start(&world, &["--yes"], json!({}));
    world.put(CALCULATOR, fixed_calculator());
    world.repo.commit_all("Fix the rate meanwhile");
    world.put("draft.md", "A day's work.\n");
    assert_mentions(&client.does(shell("git status --short")), &["?? draft.md"]);
    client.does(shell("git reset --hard"));
    client.refuses(shell("mv draft.md draft.bak"), &["would delete draft.md"]);
    assert_eq!([file(&world, CALCULATOR), file(&world, "draft.md")], [fixed_calculator(), "A day's work.\n".into()]);
}

#[test]
fn a_range_that_is_written_back_does_not_delete_the_rest() {
    let world = World::shop_with(&[("list.txt", "one\ntwo\nthree\n")]).without_model();
    let mut client = Client::start(&world, &["--yes"], json!({}));
    client.does(call("read_file", json!({"path": "list.txt", "end_line": 2})));
    client.refuses(write("list.txt", "one\n2\n"), &["not been shown"]);
    assert_eq!(file(&world, "list.txt"), "one\ntwo\nthree\n");
}
