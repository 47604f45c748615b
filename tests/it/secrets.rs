//! Credentials reach neither the model, the disk, the screen nor GitHub, and honest work goes on.

use serde_json::json;

use crate::kit::*;

// Written in halves, so that no scanner takes this file for a leak.
const MARKER: &str = concat!("[redacted", "-by-agent]");
const SHAPED: &str = concat!("ghp", "_q8Zr2LmV5tKd9XwB3nHc7JfY1sGa6PeU4oTi");
const KEY_LINE: &str = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7made4up4text";
const PAYMENT: &str = "pay-51c9e07b3d2a";

fn private_key() -> String {
    format!("-----BEGIN {0}-----\n{KEY_LINE}\n{KEY_LINE}\n-----END {0}-----\n", "PRIVATE KEY")
}

#[track_caller]
fn assert_no_leak(world: &World, run: &Run, secrets: &[&str]) {
    let mut stored = [world.files_under("agent/runs"), world.files_under("agent/reflections")].into_iter().flatten();
    assert!(stored.all(|(_, text)| secrets.iter().all(|secret| !text.contains(secret))));
    let log = world.repo.git(&["log", "--all", "--format=%B%D"]);
    for text in [world.model.everything_sent(), run.output(), json!(world.github.pulls()).to_string(), log] {
        assert_omits(&text, secrets);
    }
}

fn apply_new_file(world: &World, path: &str, line: &str) -> Run {
    let diff = world.put_outside("new.diff", format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+{line}\n"));
    world.agent(&["apply", &diff, "--yes", "--json", "--test", "true"])
}

#[test]
fn known_values_and_token_shapes_are_hidden_everywhere() {
    let notes = format!("a {PAYMENT}\nb {SHAPED}\n{}postgres stays\n", private_key());
    let dotenv = format!("PAYMENT_SECRET={PAYMENT}\nDB_PASSWORD=postgres\n");
    let world = World::shop_with(&[(".env", &dotenv), ("notes.txt", &notes)]);
    let words = format!("Raise the rate, not {SHAPED} or {PAYMENT} at all");
    let letters: Vec<_> = words.chars().map(|letter| json!({"content": letter})).collect();
    let search = call("search_code", json!({"query": "MIIE"}));
    let encoded = shell("head -1 notes.txt | base64; cat notes.txt .env");
    world.model.script([read("notes.txt"), search, encoded, fix(), deltas(letters, Some("stop"))]);
    let task = format!("{SHAPED} {TASK}");
    let run = world.agent(&["task", &task, "--test", TEST, "--yes", "--json", "--pr"]).ends("verified");

    assert_mentions(&world.model.told(0), &[MARKER, "postgres stays"]);
    assert_mentions(&run.stderr, &["Raise the rate", "at all"]);
    let lower = SHAPED[4..].to_lowercase();
    assert_no_leak(&world, &run, &[&PAYMENT[4..], &SHAPED[4..], &lower, KEY_LINE, "TUxYzllMDdiM2Qy"]);
    assert_eq!(world.committed(&run, "notes.txt"), notes);
}

#[test]
fn a_failed_run_leaves_no_secret_in_its_reflection() {
    let world = World::shop_with(&[("notes.txt", &format!("{SHAPED}\n"))]);
    world.model.script([read("notes.txt")]);
    let test = format!("cat notes.txt; {TEST}");
    let run = world.agent(&["task", SHAPED, "--test", &test, "--yes", "--json", "--max-steps", "1"]).ends("failed");
    assert_mentions(&std::fs::read_to_string(run.field("reflection")).unwrap(), &[MARKER]);
    assert_no_leak(&world, &run, &[SHAPED]);
}

#[test]
fn file_tools_refuse_secret_files_until_they_are_allowed() {
    let world = World::shop_with(&[(".env", "COLOUR=teal\n"), (".env.example", "COLOUR=any\n")]);
    std::os::unix::fs::symlink(".env", world.repo.path.join("link")).unwrap();
    world.commit_and_push("Add a link");
    let refused =
        [read(".env"), read("link"), edit(".env", "teal", "red"), write("id_rsa", "x\n"), shell("echo x >.netrc")];
    world.model.script(refused.into_iter().chain([call("search_code", json!({"query": "COLOUR"})), fix()]));
    let run = world.task(&[]).ends("verified");

    (0..5).for_each(|reply| assert_mentions(&world.model.told(reply), &["secrets.allow_files"]));
    assert_mentions(&world.model.told(5), &["COLOUR=any"]);
    assert_omits(&world.model.everything_sent(), &["COLOUR=teal"]);
    assert_eq!(world.changed(&run), [CALCULATOR]);

    let world = World::shop_with(&[(".env", "COLOUR=teal\n")]);
    world.configure("[secrets]\nallow_files = [\".env\"]\n");
    world.model.script([read(".env"), fix()]);
    world.task(&[]).ends("verified");
    assert_mentions(&world.model.told(0), &["COLOUR=teal"]);
}

#[test]
fn a_change_may_move_a_credential_but_not_add_one() {
    let world = World::shop_with(&[("old.txt", &format!("{SHAPED}\n{}", private_key()))]);
    let placeholders =
        "AKIAIOSFODNN7EXAMPLE sk-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx postgres://user:password@localhost\n";
    world.model.script([
        write("new.txt", &SHAPED.replace('q', "z")),
        shell("tr q z <old.txt >new.txt"),
        write("old.txt", &format!("{MARKER}\nmore\n")),
        shell("(echo moved; cat old.txt) >moved.txt; rm old.txt"),
        write("manual.txt", placeholders),
        fix(),
    ]);
    let run = world.task(&[]).ends("verified");

    (0..3).for_each(|reply| assert_mentions(&world.model.told(reply), &["credential"]));
    assert_eq!(world.changed(&run), [CALCULATOR, "manual.txt", "moved.txt"]);
    assert_mentions(&world.committed(&run, "moved.txt"), &[SHAPED, KEY_LINE]);
    assert_eq!(world.committed(&run, "manual.txt"), placeholders);
}

#[test]
fn a_diff_that_adds_a_credential_is_refused() {
    let world = World::shop();
    let url = concat!("postgres://shop:", "h7Gq2xLp9@db.shop.internal/orders");
    for (line, kind) in [(SHAPED, "GitHub token"), (url, "password"), (KEY, "secret")] {
        let run = apply_new_file(&world, "a.txt", line).ends("failed");
        assert_mentions(&run.field("summary"), &["line 1 of a.txt", kind]);
        assert_no_leak(&world, &run, &[line]);
    }
    world.configure("[secrets]\nallow_files = [\"fixtures/*\"]\n");
    let run = apply_new_file(&world, "fixtures/a.txt", SHAPED);
    assert_eq!(world.committed(&run, "fixtures/a.txt").trim(), SHAPED);
}

#[test]
fn an_approval_beside_a_secret_still_holds_on_resume() {
    let world =
        World::shop_with(&[(CALCULATOR, &shop_file(CALCULATOR).replacen("= 0.05", &format!("= 0.05  # {SHAPED}"), 1))]);
    world.model.script([fix()]);
    let waiting = world.task_without_yes(&[]).ends("waiting");
    assert_no_leak(&world, &waiting, &[SHAPED]);
    let run = world.resume(&["--approve"]).ends("verified");
    assert_mentions(&world.committed(&run, CALCULATOR), &[SHAPED]);
}

#[test]
fn a_test_command_with_a_secret_runs_whole_or_not_at_all() {
    let world = World::shop();
    let test = format!("PIN={SHAPED}; test ${{#PIN}} = 40 && {TEST}");
    world.model.script([fix()]);
    let run = world.agent(&["task", TASK, "--test", &test, "--json", "--yes", "--pr"]).ends("verified");
    assert_no_leak(&world, &run, &[SHAPED]);

    world.model.script([fix()]);
    let waiting = world.agent(&["task", TASK, "--test", &test, "--json"]).ends("waiting");
    world.resume(&[&waiting.field("run"), "--approve"]).is_refused(&["sandbox.env"]);
}

#[test]
fn secret_files_stay_in_the_users_checkout() {
    let world = World::shop_with(&[(".gitignore", ".env\n"), (".worktreeinclude", ".env\n")]);
    [".env", "deploy.key", "draft.txt"].iter().for_each(|name| world.put(name, "A=1\n"));
    world.model.script([shell("ls -A"), fix()]);
    let run = world.task(&["--include-dirty"]).ends("verified");

    assert_omits(&world.model.told(0), &[".env", "deploy.key"]);
    assert_mentions(&run.stderr, &[".worktreeinclude", "deploy.key", "secrets.allow_files"]);
    assert_eq!(world.changed(&run), [CALCULATOR, "draft.txt"]);

    world.put("draft.txt", SHAPED);
    world.task(&["--include-dirty"]).is_refused(&["draft.txt", "credential"]);
}

#[test]
fn secrets_are_told_from_settings_with_like_names() {
    let secrets = [
        "mysql-71c2e9d04b",
        "client-90d1f4a7c3",
        "correct_horse_battery",
        "p@ss/61b0c7e2",
        concat!("glpat", "-Zr2LmV5tKd9XwB3nHc7J"),
    ];
    let [database, client, ..] = secrets;
    let dotenv = format!(
        "MYSQL_PWD={database}\nCLIENTSECRET2={client}\nDATABASE_URL=postgres://a:p%40ss%2F61b0c7e2@db.shop.in/a\n\
         AUTH_USER_MODEL=accounts.User\nCACHE_KEY_PREFIX=discount_calculator\nDB_PASS_PROD=correct_horse_battery\n"
    );
    let world =
        World::shop_with(&[(".env", &dotenv), ("notes.txt", &format!("accounts.User\n{}\n", secrets.join("\n")))]);
    world.put("prod.env", "DB_PASSWORD=unknown\n");
    world.model.script([read("notes.txt"), fix()]);
    let run = world.task(&["--include-dirty"]).ends("verified");
    assert_mentions(&world.model.told(0), &["accounts.User"]);
    assert_eq!(world.changed(&run), [CALCULATOR]);
    assert_no_leak(&world, &run, &secrets);
}

#[test]
fn an_error_of_the_library_is_redacted_in_both_of_its_forms() {
    let folder = tempfile::tempdir().unwrap();
    let error = agent::Task::edit("a", "b", "c").repository(folder.path().join(SHAPED)).run().unwrap_err();
    for shown in [format!("{error}"), format!("{error:?}"), format!("{error:#?}")] {
        assert_mentions(&shown, &[MARKER]);
        assert_omits(&shown, &[SHAPED]);
    }
}

#[test]
fn the_hidden_prompt_shows_nothing_and_leaves_the_terminal_echoing_and_empty() {
    // Types once the echo is off. Prints how the agent ended, the echo, and whether input is left for the shell.
    let driver = r#"
import fcntl, os, pty, select, subprocess, sys, termios, time
screen, terminal = pty.openpty()
echoes = lambda: bool(termios.tcgetattr(terminal)[3] & termios.ECHO)
control = lambda: (os.setsid(), fcntl.ioctl(0, termios.TIOCSCTTY, 0))
agent = subprocess.Popen(sys.argv[2:], stdin=terminal, stdout=terminal, stderr=terminal, preexec_fn=control)
while echoes() and agent.poll() is None:
    time.sleep(0.01)
os.write(screen, sys.argv[1].encode())
print(agent.wait(), echoes(), bool(select.select([terminal], [], [], 0)[0]))
os.write(terminal, b"$")
shown = b""
while not shown.endswith(b"$"):
    shown += os.read(screen, 4096)
sys.stderr.write(shown.decode())
"#;
    let world = World::empty();
    for (keys, ending) in [("hunt\x03", "130 True False\n"), ("hunter2\nmore of a paste\n", "0 True False\n")] {
        let mut python = world.command("python3");
        python.args(["-c", driver, keys, env!("CARGO_BIN_EXE_agent"), "config", "set", "GH_TOKEN"]);
        let run = Running::start(&mut python).finish().exits(0);
        assert_eq!(run.stdout, ending, "{run}");
        assert_mentions(&run.stderr, &["not shown"]);
        assert_omits(&run.stderr, &["hunt", "paste"]);
    }
    assert_eq!(std::fs::read_to_string(world.path("agent/config.toml")).unwrap(), "[env]\nGH_TOKEN = \"hunter2\"\n");
}

#[test]
fn an_argument_is_no_picture_for_being_called_base64() {
    let world = World::shop_with(&[(".env", &format!("PAYMENT_SECRET={PAYMENT}\n"))]);
    world.model.script([call("read_file", json!({"path": "README.md", "base64": PAYMENT})), fix()]);
    let run = world.task(&[]).ends("verified");
    assert_no_leak(&world, &run, &[PAYMENT]);
}
