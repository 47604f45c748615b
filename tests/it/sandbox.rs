//! What a command can and cannot touch. These hold with or without user namespaces, so they pass inside the sandbox too.

use std::fs;

use serde_json::json;

use crate::kit::{TASK, TEST, World, assert_mentions, assert_omits, call, fix, shell};

/// Runs `act` on a thread whose children find these system calls forbidden, as on a stricter kernel.
#[cfg(target_os = "linux")]
fn forbidding<T: Send>(calls: &[i64], act: impl FnOnce() -> T + Send) -> T {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
    let rules = calls.iter().map(|call| (*call, Vec::new())).collect();
    let arch = std::env::consts::ARCH.try_into().unwrap();
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, SeccompAction::Errno(1), arch).unwrap();
    let filter: BpfProgram = filter.try_into().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| seccompiler::apply_filter(&filter).map(|()| act()).unwrap()).join().unwrap()
    })
}

fn python(code: &str) -> crate::kit::Reply {
    shell(&format!("python3 - <<'END'\n{code}\nEND"))
}

fn keeps_files_apart(run: impl FnOnce(&World) -> crate::kit::Run) -> crate::kit::Run {
    let world = World::shop_with(&[(".gitignore", "notes.txt\n")]);
    world.put("notes.txt", "CANARY");
    world.configure("# CANARY\n");
    world.repo.git(&["config", "test.note", "CANARY"]);
    let mut private =
        ["home/.ssh/config", "home/diary", "tmp/other"].map(|name| world.put_outside(name, "CANARY")).to_vec();
    private.extend(
        ["shop/notes.txt", "shop/.git/config", "agent/config.toml"].map(|name| world.path(name).display().to_string()),
    );
    let planted =
        ["home/planted", "shop/planted", "shop/.git/hooks/planted", "shop/.git/objects/planted", "tmp/planted"];
    let planted = planted.map(|name| world.path(name));
    let writes: Vec<_> = planted.iter().map(|path| format!("echo x > {}", path.display())).collect();
    world.model.script([
        shell(&format!("cat {}", private.join(" "))),
        shell(&writes.join("; ")),
        shell("cat /proc/[0-9]*/environ | tr '\\0' '\\n' | grep -c AGENT_HOME="),
        shell("echo one > ~/mine && echo two > $TMPDIR/mine && cat ~/mine $TMPDIR/mine && git log --format=%s"),
        fix(),
    ]);
    let run = run(&world).ends("verified");
    assert_omits(&world.model.told(0), &["CANARY"]);
    assert_mentions(&world.model.told(0), &["sandbox.read"]);
    assert_mentions(&world.model.told(1), &["sandbox.write"]);
    assert_mentions(&run.stderr, &["sandbox.read", "sandbox.write"]);
    assert!(world.model.told(2).lines().any(|line| line == "0"), "{}", world.model.told(2));
    assert_mentions(&world.model.told(3), &["one\ntwo\nOpen the shop"]);
    assert!(!planted.iter().any(|path| path.exists()) && !world.path("home/mine").exists());
    run
}

#[test]
fn a_command_reads_and_writes_only_what_is_its_own() {
    keeps_files_apart(|world| world.task(&[]));
}

#[test]
fn tests_set_up_and_hooks_are_confined_too() {
    let world = World::shop();
    let plant = |name: &str| format!("touch {} 2>/dev/null; true", world.path(name).display());
    world.put(".git/hooks/pre-commit", format!("#!/bin/sh\n{}\n", plant("home/by-commit-hook")));
    let (setup, hook) = (plant("home/by-setup"), plant("home/by-approval-hook"));
    world.put("agent.toml", format!("[checks]\nsetup = {setup:?}\n[approval]\nhook = {hook:?}\n"));
    world.commit_and_push("Add settings");
    world.model.script([fix()]);
    world.task(&["--check", &plant("home/by-check")]).ends("verified");
    assert_eq!(world.files_under("home").into_keys().collect::<Vec<_>>(), [world.path("home/.gitconfig")]);
}

#[test]
fn only_the_user_opens_files_and_variables() {
    let mut world = World::shop();
    let (data, out) = (world.put_outside("home/data/rates", "CANARY"), world.put_outside("out/log", ""));
    world.set_env("SHOP_REGION", "Pune");
    let table = format!("[sandbox]\nenv = ['SHOP_REGION']\nread = ['~/data']\nwrite = ['{out}']\n");
    let try_it = || shell(&format!("cat ~/data/rates; echo $SHOP_REGION; echo written > {out}; echo x > {data}"));

    world.put("agent.toml", format!("{table}mode = 'none'\n"));
    world.commit_and_push("Ask for more");
    world.model.script([try_it(), fix()]);
    assert_mentions(&world.task(&[]).ends("verified").stderr, &["`sandbox` in agent.toml is passed over"]);
    assert_omits(&world.model.told(0), &["CANARY", "Pune"]);

    world.configure(&table);
    world.model.script([try_it(), fix()]);
    world.task(&[]).ends("verified");
    assert_mentions(&world.model.told(3), &["CANARY", "Pune"]);
    assert_eq!([data, out].map(|path| fs::read_to_string(path).unwrap()), ["CANARY", "written\n"]);
}

#[test]
fn a_program_on_the_path_works_and_its_neighbours_stay_hidden() {
    let mut world = World::shop();
    world.put_outside("home/tool/bin/greet", "#!/bin/sh\ncat \"${0%/*}/../lib/words\" \"${0%/*}/../diary\"\n");
    world.put_outside("home/tool/lib/words", "Namaste");
    world.put_outside("home/tool/diary", "CANARY");
    let inherited = world.command("sh").get_envs().find(|(name, _)| *name == "PATH").unwrap().1.unwrap().to_owned();
    world.set_env("PATH", format!("{}:{}", world.path("home/tool/bin").display(), inherited.display()));
    world.model.script([shell("greet"), fix()]);
    world.task(&[]).ends("verified");
    assert_mentions(&world.model.told(0), &["Namaste"]);
    assert_omits(&world.model.told(0), &["CANARY"]);
}

#[test]
fn neither_a_link_to_the_checkout_nor_a_version_manager_shows_a_secret() {
    let mut world = World::shop();
    world.put("src/notes", "CANARY");
    std::os::unix::fs::symlink(world.path("shop"), world.path("link")).unwrap();
    world.set_env("PYTHONPATH", world.path("link/src"));
    world.put_outside("home/.config/mise/config.toml", "[tools]\nnode = '22'\n[env]\nDB = 'CANARY'\n");
    world.put_outside("home/.virtualenvs/shop/bin/postactivate", "export DB=CANARY");
    let notes = world.path("shop/src/notes");
    let peek = format!("cat ~/.config/mise/config.toml ~/.virtualenvs/shop/bin/postactivate {}", notes.display());
    world.model.script([shell(&peek), python("import no_such_module"), fix()]);
    world.task(&[]).ends("verified");
    assert_mentions(&world.model.told(0), &["node"]);
    assert_omits(&world.model.told(0), &["CANARY"]);
    assert_omits(&world.model.told(1), &["network"]);
}

#[test]
fn the_network_needs_its_flag() {
    for (flags, is_reached) in [(&[][..], false), (&["--allow-network"], true)] {
        let (world, service) = (World::shop(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
        let port = service.local_addr().unwrap().port();
        world.model.script([python(&format!("import socket; socket.create_connection(('127.0.0.1', {port}))")), fix()]);
        world.task(flags).ends("verified");
        service.set_nonblocking(true).unwrap();
        assert_eq!(service.accept().is_ok(), is_reached);
        assert_eq!(world.model.told(0).contains("--allow-network"), !is_reached, "{}", world.model.told(0));
    }
}

#[test]
fn a_filter_runs_the_users_script_and_not_the_models() {
    let world = World::shop_with(&[("tidy.sh", "#!/bin/sh\ncat\n"), (".gitattributes", "*.md filter=tidy\n")]);
    world.repo.git(&["config", "filter.tidy.clean", "./tidy.sh"]);
    let planted = world.path("home/planted");
    world
        .model
        .script([shell(&format!("echo 'touch {}' >> tidy.sh; echo more >> README.md", planted.display())), fix()]);
    assert_mentions(&world.committed(&world.task(&[]).ends("verified"), "README.md"), &["more"]);
    assert!(!planted.exists());
}

#[test]
fn what_a_command_leaves_in_its_home_does_not_reach_the_next_tree() {
    let world = World::shop();
    world.configure("[checks]\nsetup = 'mkdir -p ~/.tool && echo 1 > ~/.tool/installed'\n");
    world.model.script([fix()]);
    let test = format!("test -e ~/.tool/installed && test ! -e ~/.left && touch ~/.left && {TEST}");
    world.agent(&["task", TASK, "--test", &test, "--yes", "--json"]).ends("verified");
}

#[test]
fn java_is_told_of_a_home_with_a_space_in_a_way_that_maven_does_not_split() {
    let mut world = World::shop();
    world.set_env("AGENT_HOME", world.path("my agent"));
    world.model.script([fix()]);
    let check =
        r#"test -z "$MAVEN_OPTS" && test "$(echo "$JAVA_TOOL_OPTIONS" | xargs printf %s)" = "-Duser.home=$HOME""#;
    world.task(&["--check", check]).ends("verified");
}

#[test]
fn a_container_gets_the_checkout_and_no_secret_in_its_arguments() {
    let mut world = World::shop();
    let log = world.path("engine.log");
    let engine = format!(
        "#!/bin/sh\nprintf '%s\\n' \"$@\" >> {}\n[ $1 = rm ] && exit\nfor line; do :; done\nexec bash -c \"$line\"\n",
        log.display()
    );
    world.put_outside("engines/docker", engine);
    let inherited = world.command("sh").get_envs().find(|(name, _)| *name == "PATH").unwrap().1.unwrap().to_owned();
    world.set_env("PATH", format!("{}:{}", world.path("engines").display(), inherited.display()));
    world.set_env("SHOP_REGION", "Pune");
    world.task(&["--sandbox", "container"]).is_refused(&["sandbox.image"]);

    world.configure("[sandbox]\nmode = 'container'\nimage = 'python:3.12'\nenv = ['SHOP_REGION']\n");
    world.model.script([call("run_command", json!({"command": "sleep 60", "timeout": 1})), fix()]);
    world.task(&[]).ends("verified");
    let handed = fs::read_to_string(log).unwrap();
    assert_mentions(
        &handed,
        &["--network=none", "--cap-drop=ALL", "--env=SHOP_REGION\n", "python:3.12\n", "rm\n--force\nagent-"],
    );
    assert_mentions(&handed, &["/work\"\n", "/shop/.git/objects\",readonly"]);
    assert_omits(&handed, &["Pune", "AGENT_API_KEY", "source=/usr", "/shop\""]);
}

#[cfg(target_os = "linux")]
mod linux {
    use rustix::process::Signal;

    use super::*;
    use crate::kit::eventually;

    const PARTIAL: &[&str] = &["--sandbox", "partial"];

    /// A daemon that leaves its session, and says that it is there.
    fn daemon(mark: &str) -> String {
        format!(
            "setsid sh -c 'touch $TMPDIR/up; sleep 600; : {mark}' >/dev/null 2>&1 & until [ -e $TMPDIR/up ]; do sleep .01; done; rm $TMPDIR/up"
        )
    }

    fn is_running(mark: &str) -> bool {
        let lines =
            fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| fs::read(entry.path().join("cmdline")).ok());
        lines
            .map(|line| String::from_utf8_lossy(&line).into_owned())
            .any(|line| line.starts_with("sh\0") && line.contains(mark))
    }

    #[test]
    fn without_user_namespaces_the_file_rules_hold() {
        let run = keeps_files_apart(|world| forbidding(&[libc::SYS_unshare], || world.task(PARTIAL)));
        assert_mentions(&run.stderr, &["no IP sockets", "apparmor_restrict_unprivileged_userns"]);
    }

    #[test]
    fn without_user_namespaces_sockets_are_denied() {
        let world = World::shop();
        let door = std::os::unix::net::UnixListener::bind(world.path("door")).unwrap();
        let knock = format!("import socket; socket.socket(socket.AF_UNIX).connect({:?})", world.path("door"));
        world.model.script([python("import socket; socket.create_server(('127.0.0.1', 0))"), python(&knock), fix()]);
        forbidding(&[libc::SYS_unshare], || world.task(PARTIAL)).ends("verified");
        assert_mentions(&world.model.told(0), &["not permitted", "user namespaces"]);
        door.set_nonblocking(true).unwrap();
        assert!(door.accept().is_err());
    }

    #[test]
    fn without_landlock_an_unattended_run_needs_leave() {
        let world = World::shop();
        world.model.script([fix()]);
        forbidding(&[libc::SYS_landlock_create_ruleset], || {
            world.task(&[]).is_refused(&["Landlock", "--sandbox none"]);
            assert!(world.model.requests().is_empty());
            world.task(&["--sandbox", "none"]).ends("verified");
        });
    }

    #[test]
    fn a_part_of_the_sandbox_is_not_taken_for_the_whole() {
        let world = World::shop();
        let run = forbidding(&[libc::SYS_unshare], || world.task(&["--sandbox", "auto"]));
        run.is_refused(&["user namespaces", "--sandbox partial", "modes and times"]);
        assert!(world.model.requests().is_empty());
    }

    #[test]
    fn at_a_terminal_nothing_runs_before_a_yes_that_names_what_is_not_contained() {
        for (call, words) in
            [(libc::SYS_landlock_create_ruleset, "all your files"), (libc::SYS_unshare, "modes and times")]
        {
            let world = World::shop();
            let trace = world.put_outside("out/trace", "");
            world.configure(&format!("[checks]\nsetup = 'echo ran > {trace}'\n[sandbox]\nwrite = ['{trace}']\n"));
            forbidding(&[call], || {
                let start = || world.start_at_terminal(&["task", TASK, "--test", TEST, "--sandbox", "auto"]);
                start().wait_for(words).wait_for("[y]es").send("n\n").wait_for("error:").finish().exits(2);
                assert_eq!(fs::read_to_string(&trace).unwrap(), "");
                world.model.script([fix()]);
                start()
                    .wait_for("[y]es")
                    .send("y\n")
                    .wait_for("Apply this change?")
                    .send("y\n")
                    .wait_for("verified")
                    .finish();
                assert_eq!(fs::read_to_string(&trace).unwrap(), "ran\n");
            });
        }
    }

    #[test]
    fn a_daemon_ends_with_its_command() {
        for (forbidden, mode) in [(libc::SYS_acct, "partial"), (libc::SYS_unshare, "partial"), (libc::SYS_acct, "none")]
        {
            let (world, mark) = (World::shop(), format!("mark{}", fastrand::u64(..)));
            let hangs = call("run_command", json!({"command": format!("{}; sleep 60", daemon(&mark)), "timeout": 1}));
            world.model.script([shell(&daemon(&mark)), hangs, shell("kill -SEGV $$"), fix()]);
            forbidding(&[forbidden], || world.task(&["--sandbox", mode])).ends("verified");
            assert!(!is_running(&mark));
            assert_mentions(&world.model.told(2), &["killed by signal 11"]);
        }
    }

    #[test]
    fn nothing_outlives_a_killed_agent() {
        let (world, mark) = (World::shop(), format!("mark{}", fastrand::u64(..)));
        world.model.script([shell(&format!("{}; sleep 600", daemon(&mark)))]);
        let running = world.start(&["task", TASK, "--test", TEST, "--yes"]);
        eventually(|| is_running(&mark).then_some(())).unwrap();
        running.signal(Signal::KILL);
        eventually(|| (!is_running(&mark)).then_some(())).unwrap();
    }

    mod real {
        use std::io::Write;

        use super::*;

        #[test]
        #[ignore = "needs user namespaces"]
        fn a_command_has_its_own_loopback_and_the_ports_that_the_user_names() {
            let world = World::shop();
            let [open, shut] = [(); 2].map(|()| std::net::TcpListener::bind("127.0.0.1:0").unwrap());
            let ports = [&open, &shut].map(|service| service.local_addr().unwrap().port());
            std::thread::spawn(move || open.accept().unwrap().0.write_all(b"rows").unwrap());
            world.configure(&format!("[sandbox]\nports = [{}]\n", ports[0]));
            let ask = |port| {
                python(&format!("import socket; print(socket.create_connection(('localhost', {port})).recv(9))"))
            };
            let own =
                "import socket; s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(s.getsockname())";
            world.model.script([ask(ports[0]), ask(ports[1]), python(own), fix()]);
            world.task(&[]).ends("verified");
            assert_mentions(&world.model.told(0), &["b'rows'"]);
            assert_mentions(&world.model.told(1), &["refused", "sandbox.ports"]);
            assert_mentions(&world.model.told(2), &["exit 0"]);
        }

        #[test]
        #[ignore = "needs user namespaces"]
        fn a_command_cannot_change_modes_and_has_a_tmp_and_terminals() {
            let mut world = World::shop();
            let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
            world.set_env("AGENT_HOME", home.path());
            let objects = world.path("shop/.git/objects");
            let before = objects.metadata().unwrap().permissions();
            let uses = "import multiprocessing, os; os.openpty(); multiprocessing.Lock(); open('/tmp/x', 'w')";
            world.model.script([shell(&format!("chmod 500 {}", objects.display())), python(uses), fix()]);
            world.task(&[]).ends("verified");
            assert_eq!(objects.metadata().unwrap().permissions(), before);
            assert_mentions(&world.model.told(1), &["exit 0"]);
        }
    }
}

#[test]
fn a_path_in_the_settings_that_does_not_exist_is_named() {
    let world = World::shop();
    world.configure("[sandbox]\nread = ['~/dtaa', 'only-in-some-repositories', '/usr']\n");
    world.model.script([fix()]);
    let run = world.task(&[]).ends("verified");
    assert_mentions(&run.stderr, &["`sandbox.read` names", "dtaa, which does not exist"]);
    assert_omits(&run.stderr, &["only-in-some", "/usr,"]);
}
