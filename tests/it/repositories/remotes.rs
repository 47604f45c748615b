//! The remote is reached as git would reach it, and nothing waits for a person.

use super::*;

/// An `ssh` on `PATH` that notes its arguments and runs the command in the server's folder.
fn use_ssh(world: &mut World, url: &str) {
    let (log, server) = (world.path("ssh.log"), world.path("github"));
    let (log, server) = (log.display(), server.display());
    world.put_outside(
        "bin/ssh",
        format!("#!/bin/sh\necho \"$@\" >> {log}\nfor last; do :; done\ncd {server} && eval \"$last\"\n"),
    );
    let path = world.command("sh").args(["-c", r#"printf %s "$PATH""#]).output().unwrap().stdout;
    world.set_env("PATH", format!("{}:{}", world.path("bin").display(), String::from_utf8(path).unwrap()));
    world.repo.git(&["remote", "set-url", "origin", url]);
}

#[test]
fn an_ssh_alias_is_used_and_may_not_ask() {
    let mut world = World::shop();
    use_ssh(&mut world, "work:acme/shop.git");
    published(&world, &[]);
    assert_matches(&fs::read_to_string(world.path("ssh.log")).unwrap(), "BatchMode=yes.* work git-receive-pack");
}

#[test]
fn a_fork_is_pushed_to_over_ssh_if_its_parent_is() {
    let mut world = World::shop();
    use_ssh(&mut world, "git@work:acme/shop.git");
    world.github.deny_pushes();
    fixed(&world, &["--pr"]);
    assert_mentions(&fs::read_to_string(world.path("ssh.log")).unwrap(), &["git-receive-pack 'asha/shop.git'"]);
}

#[test]
fn instead_of_expands_a_shorthand_or_leads_to_another_address() {
    for written in ["shop:", "git@git.invalid:acme/"] {
        let world = World::shop();
        let key = format!("url.{}.insteadOf", world.github.web_url().trim_end_matches("shop"));
        set(&world, &[(&key, written), ("remote.origin.url", &format!("{written}shop.git"))]);
        published(&world, &[]);
    }
}

#[test]
fn a_credential_helper_serves_when_the_token_is_missing_or_refused() {
    let mut world = World::shop();
    set(&world, &[("credential.helper", &format!("!echo username=asha; echo password={TOKEN}; :"))]);
    for token in ["", "expired"] {
        world.set_env("GITHUB_TOKEN", token);
        let run = fixed(&world, &["--push"]);
        assert_eq!(world.github.repo.sha(&run.field("branch")), run.field("commit"));
    }
}

#[test]
fn a_header_left_by_another_tool_does_not_shadow_the_token() {
    let world = World::shop();
    let key = format!("http.{}.extraheader", world.github.web_url().trim_end_matches("acme/shop"));
    set(&world, &[(&key, "AUTHORIZATION: basic c3RhbGU=")]);
    published(&world, &[]);
}

#[test]
fn without_credentials_the_push_fails_and_asks_nothing() {
    let mut world = World::shop();
    world.unset_env("GITHUB_TOKEN");
    world.model.script([fix()]);
    let run = world.task(&["--push"]).ends("error");
    assert_mentions(&run.output(), &["prompts disabled", "GITHUB_TOKEN"]);
    assert_omits(&run.output(), &["askpass"]);
    world.github.assert_nothing_published();
}

#[test]
fn a_remote_that_has_moved_on_changes_none_of_the_users_refs() {
    for flags in [&[][..], &["--depth=1"], &["--filter=blob:none"]] {
        let world = World::shop();
        clone_again(&world, flags);
        let server = &world.github.repo;
        let newer = server.git(&["commit-tree", "-p", "trunk", "-m", "Someone else's", "trunk^{tree}"]);
        server.git(&["update-ref", "refs/heads/trunk", newer.trim()]);
        assert_eq!(published(&world, &[]).field("base"), server.sha("trunk~"));

        world.put("private.txt", "Not yet.\n");
        world.repo.commit_all("Keep this here");
        assert_mentions(&world.task(&["--pr"]).exits(2).output(), &["1 unpushed commit"]);
    }
}

#[test]
fn a_branch_that_has_another_name_on_the_remote_is_the_pull_requests_base() {
    let world = World::shop();
    world.repo.git(&["switch", "--create", "mine", "--track", "origin/trunk"]);
    published(&world, &[]);
    assert_eq!(world.github.only_pull()["base"]["ref"], "trunk");
}

#[test]
fn git_is_given_the_private_authority_that_the_api_is() {
    let mut world = World::shop();
    let (bundle, seen) = (world.put_outside("authority.pem", ""), world.path("seen"));
    world.set_env("SSL_CERT_FILE", &bundle);
    world.unset_env("GIT_SSL_CAINFO");
    let receive = format!("echo $GIT_SSL_CAINFO > {}; git-receive-pack", seen.display());
    set(
        &world,
        &[("remote.origin.url", world.github.repo.path.to_str().unwrap()), ("remote.origin.receivepack", &receive)],
    );
    fixed(&world, &["--push"]);
    assert_eq!(fs::read_to_string(&seen).unwrap().trim(), bundle);

    set(&world, &[("http.https://git.shop.invalid/.sslCAInfo", "own.pem")]);
    fixed(&world, &["--push"]);
    assert_eq!(fs::read_to_string(&seen).unwrap().trim(), "");
}

#[test]
fn a_commit_that_was_purged_from_the_remote_is_not_pushed_back() {
    let world = World::shop();
    let clean = world.repo.sha("HEAD");
    world.put("customers.csv", "Published by mistake.\n");
    world.commit_and_push("Add customers");
    let remote = world.github.repo.path.clone();
    world.model.script([later(move || {
        let purged = std::process::Command::new("git")
            .current_dir(remote)
            .args(["update-ref", "refs/heads/trunk", &clean])
            .status();
        assert!(purged.unwrap().success());
        fix()
    })]);
    assert_mentions(&world.task(&["--push"]).ends("error").field("summary"), &["removed from origin/trunk"]);
    for flag in ["--push", "--pr"] {
        world.task(&[flag]).is_refused(&["removed from origin/trunk", "git fetch"]);
    }
    world.repo.git(&["fetch"]);
    world.task(&["--push"]).is_refused(&["removed from origin/trunk"]);
    world.github.assert_nothing_published();
}
