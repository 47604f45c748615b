//! Commands are only judged here. None is run.

use super::*;
use crate::config::CommandRules;
use crate::types::fuzz;
use crate::types::text::shell_word;

const READING: &[&str] = &[
    "ls -la src && cat README.md | head -n 3",
    "grep -rn 'git push' . 2>/dev/null",
    "grep -A 3 .env README.md",
    "(cd src; wc -l *.rs)",
    "timeout 5 git log --oneline 2>&1",
    "sh -c 'sed -n 1,5p दीप.txt'",
    "command -v sudo",
    "echo sudo rm -rf .",
    "cat .env.example",
];
const ASKED: &[&str] = &[
    "rm -rf build target/* ./dist/ $TMPDIR/x *.egg-info",
    "rm *",
    "pip install requests",
    "npm install && npm run publish-docs",
    "cargo test publish",
    "git stash push",
    "git commit -m 'git push'",
    "git -c core.pager=less log",
    "./cat README.md",
    "PATH=. ls",
    "env PATH=. ls",
    "env",
    "ls > listing",
    "cat ../other",
    "cat $FILE",
    "for PATH in .; do ls; done",
    "ls | xargs cat",
    "ls\n\\touch made",
    "find . -name '*.pyc' -delete",
    "find . -name __pycache__ -exec rm -rf {} +",
    "echo .env >> .gitignore; cp .env.example .env",
    "cat > notes.md <<'EOF'\ngit push\n$(sudo ls)\nEOF",
    "echo 'open",
];
const DENIED: &[&str] = &[
    "git push",
    "/usr/bin/git -C . -c a=b --no-pager push origin",
    "\\git \"pu\"'sh'",
    "git pu\\\nsh",
    "git $'push'",
    "ls && git 2>/dev/null push",
    "A=1 git push",
    "ls\n\\git push",
    "bash <<EOF\ngit push\nEOF",
    "bash -euo pipefail <<< 'git push'",
    "cat <<EOF\n$(git push)\nEOF",
    "git push\nif (",
    "npm --registry r publish",
    "cargo +stable publish",
    "python3 -m twine upload dist/*",
    "sudo ls",
    "su -",
    "gh pr merge",
    "rm -rf /",
    "rm -r -f build ~/",
    "rm . -R",
    "rm --recursive src/../..",
    "rm -fr ./*",
    "rm -rf .git",
    "rm -rf \"$HOME\"/*",
    "rm -rf /usr",
    "find . -delete",
    "cat .env",
    "grep -A 3 KEY config/.env",
    "base64 < ~/.ssh/id_ed25519",
    "git show HEAD:.env",
];

fn policy(allow: &[&str], ask: &[&str], deny: &[&str]) -> Policy {
    let [allow, ask, deny] = [allow, ask, deny].map(|rules| rules.iter().map(|rule| (*rule).into()).collect());
    Policy::new(&Rules { commands: CommandRules { allow, ask, deny }, ..Rules::default() }).unwrap()
}

#[track_caller]
fn assert_all(policy: &Policy, expected: &str, lines: &[&str]) {
    let judged = lines.iter().map(|line| (line, format!("{:?}", policy.judge(line).permission)));
    let wrong: Vec<_> = judged.filter(|(_, permission)| !permission.starts_with(expected)).collect();
    assert!(wrong.is_empty(), "expected {expected}: {wrong:#?}");
}

#[test]
fn without_rules_reading_runs_dangers_are_denied_and_the_rest_is_asked() {
    let policy = policy(&[], &[], &[]);
    assert_all(&policy, "Allow", READING);
    assert_all(&policy, "Ask", ASKED);
    assert_all(&policy, "Deny", DENIED);
}

#[test]
fn allow_holds_for_literal_words_and_the_strictest_rule_wins() {
    let allow = ["npm run *", "make test-*", "python3 -m pytest", "timeout"];
    let policy = policy(&allow, &["npm run e2e", "cat"], &["npm * --force"]);
    assert_all(&policy, "Allow", &["npm run a | tail", "make test-all -j2", "time npm run a", "python3 -m pytest -q"]);
    assert_all(&policy, "Ask", &["npm run $A", "npm run *", "npm run {a,b}", "./npm run a", "A=1 npm run a"]);
    assert_all(&policy, "Ask", &["npm run a; make", "npm run e2e", "cat a", "npm runs", "timeout 5 make"]);
    assert_all(&policy, "Deny", &["npm run e2e --force", "ls; /bin/npm --force"]);
}

#[test]
fn only_a_rule_that_spells_a_danger_out_lifts_it() {
    assert_all(&policy(&["*", "git *", "rm", "cat"], &[], &[]), "Deny", &["git push", "rm -rf .", "cat .env"]);
    let policy = policy(&["git push origin", "rm -rf .git", "sudo"], &[], &["git push * -f"]);
    assert_all(&policy, "Allow", &["git push origin a", "rm -rf .git", "sudo ls"]);
    assert_all(&policy, "Ask", &["git push origin $A"]);
    assert_all(&policy, "Deny", &["git push other", "git push origin -f", "rm -rf .git /", "sudo gh pr list"]);
}

#[test]
fn extreme_commands_are_judged_without_a_crash() {
    let policy = policy(&[], &[], &[]);
    let nested = format!("{}ls{}", "echo $(".repeat(10_000), ")".repeat(10_000));
    assert_all(&policy, "Deny", &[&nested, &"env ".repeat(30_000), &"eval ".repeat(100)]);
    assert_all(&policy, "Ask", &[&"(".repeat(20_000)]);
    for length in 1000..1030 {
        assert_all(&policy, "Deny", &[&format!("git push; cat <<{0}\n{0}", "E".repeat(length))]);
    }
}

#[test]
fn property_no_nesting_hides_a_denied_part() {
    let around = [
        "ls; LINE",
        "ls\nLINE",
        "true && LINE || ls",
        "ls | LINE",
        "( LINE )",
        "{ LINE; }",
        "echo \"$( LINE )\"",
        "a=$( LINE )",
        "cat <( LINE )",
        "for a in b; do LINE; done",
        "if LINE; then ls; fi",
        "case a in a) LINE;; esac",
        "f() { LINE; }",
        "eval QUOTED",
        "bash -lc QUOTED",
        "env -u A B=1 nohup timeout -s 9 5 sh -c QUOTED",
        "xargs -n 1 sh -c QUOTED",
        "find . -exec sh -c QUOTED \\;",
    ];
    let policy = policy(&["*"], &[], &["make deploy"]);
    for (seed, mut rng) in fuzz::rounds(500) {
        let mut line = rng.choice(["git push", "command make deploy", "rm -rf ~", "cat .env"]).unwrap().to_owned();
        for _ in 0..rng.usize(1..5) {
            line = rng.choice(around).unwrap().replace("LINE", &line).replace("QUOTED", &shell_word(&line));
        }
        assert!(matches!(policy.judge(&line).permission, Permission::Deny(_)), "seed {seed}: {line}");
    }
}

#[test]
fn property_nothing_after_a_denied_line_lifts_it_and_rules_to_deny_never_loosen() {
    let (corpus, lax, strict) = ([READING, ASKED, DENIED].concat(), policy(&[], &[], &[]), policy(&[], &[], &["ls"]));
    for (seed, mut rng) in fuzz::rounds(500) {
        let line = fuzz::text(&mut rng, &corpus);
        let (before, after) = (lax.judge(&line).permission, strict.judge(&line).permission);
        assert!(before == after || matches!(after, Permission::Deny(_)), "seed {seed}: {line:?}");
        let permission = lax.judge(&format!("git push\n{line}")).permission;
        assert!(matches!(permission, Permission::Deny(_)), "seed {seed}: {line:?}");
    }
}
