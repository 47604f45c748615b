//! Where set-up may go. The user's own proxy, on loopback, stands in for every other host.

use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::kit::*;

/// Addresses that are set aside for documentation, and need no name server.
const BASES: &str = "198.51.100.1";
const MIRROR: &str = "198.51.100.2";
const NPM: &str = "198.51.100.3";
const STRANGE: &str = "198.51.100.4";

struct Listener {
    server: Server,
    heard: Arc<Mutex<Vec<String>>>,
}

impl Listener {
    fn start() -> Self {
        let heard = Arc::<Mutex<Vec<String>>>::default();
        let noted = Arc::clone(&heard);
        let server = Server::start(move |request| {
            noted.lock().unwrap().push(format!("{}{}", request.header("Host"), request.url.path()));
            Response::json(200, &json!({}))
        });
        Self { server, heard }
    }

    fn has_heard(&self, text: &str) -> bool {
        self.heard.lock().unwrap().iter().any(|url| url.contains(text))
    }
}

/// A set-up script that asks for each URL, and goes on whatever the answer.
fn fetching(urls: &[String]) -> String {
    format!(
        "import contextlib, urllib.request\n\nfor url in {urls:?}:\n    with contextlib.suppress(OSError):\n        \
         urllib.request.urlopen(url, timeout=60)\n"
    )
}

fn shop_that_fetches(urls: &[String], proxy: &Listener) -> World {
    let settings = "[checks]\nsetup = 'python3 prepare.py'\n";
    let mut world = World::shop_with(&[("agent.toml", settings), ("prepare.py", &fetching(urls))]);
    world.set_env("HTTP_PROXY", &proxy.server.origin);
    world.set_env("NO_PROXY", "127.0.0.1");
    world
}

#[test]
#[ignore = "needs user namespaces"]
fn a_changed_tree_reaches_what_the_base_did_and_the_users_registries_and_no_more() {
    let [proxy, service, mirror] = [(); 3].map(|()| Listener::start());
    let mut world = shop_that_fetches(&[format!("http://{BASES}/base")], &proxy);
    world.set_env("PIP_INDEX_URL", format!("http://{MIRROR}/simple"));
    world.put_outside("home/.npmrc", format!("registry={}/npm\n", mirror.server.origin));
    let others = [BASES, MIRROR, STRANGE].map(|host| format!("http://{host}/change"));
    let own = [&service, &mirror].map(|listener| format!("{}/change", listener.server.origin));
    world.put("prepare.py", fetching(&[&others[..], &own].concat()));
    world.put(CALCULATOR, fixed_calculator());
    world.repo.commit_all("Fetch more");

    let verify = || world.agent(&["verify", "--base", "origin/trunk", "--test", TEST, "--json"]).ends("verified");
    assert_mentions(&verify().stderr, &[&format!("keeps set-up from {STRANGE}:80"), "sandbox.hosts"]);
    assert_eq!(others.each_ref().map(|url| proxy.has_heard(&url["http://".len()..])), [true, true, false]);
    assert!(mirror.has_heard("/change") && !service.has_heard(""));

    world.configure(&format!("[sandbox]\nhosts = ['{STRANGE}']\n"));
    verify();
    assert!(proxy.has_heard(STRANGE));
}

#[test]
#[ignore = "needs user namespaces"]
fn a_registry_on_this_host_may_be_named_in_a_dependency_folder() {
    let [proxy, mirror] = [(); 2].map(|()| Listener::start());
    let world = shop_that_fetches(&[format!("{}/simple", mirror.server.origin)], &proxy);
    world.put(".venv/.gitignore", "*\n");
    world.put(".venv/pyvenv.cfg", "home = /usr/bin\n");
    world.put(".venv/pip.conf", format!("[global]\nindex-url = {}/simple\n", mirror.server.origin));
    world.model.script([fix()]);
    world.task(&[]).ends("verified");
    assert!(mirror.has_heard("/simple"));
}

#[test]
#[ignore = "needs user namespaces"]
fn not_even_the_base_reaches_this_host_through_the_proxy() {
    let [proxy, service] = [(); 2].map(|()| Listener::start());
    let port = service.server.origin.rsplit(':').next().unwrap();
    let urls =
        ["127.0.0.1", "localhost", "0.0.0.0", "[::ffff:127.0.0.1]"].map(|host| format!("http://{host}:{port}/admin"));
    let world = shop_that_fetches(&urls, &proxy);
    world.model.script([fix()]);
    let run = world.task(&["--setup", "NO_PROXY= no_proxy= python3 prepare.py"]).ends("verified");
    assert_mentions(&run.stderr, &["keeps set-up from"]);
    assert!(!service.has_heard("") && !proxy.has_heard(""));

    world.configure(&format!("[sandbox]\nports = [{port}]\n"));
    world.model.script([fix()]);
    world.task(&[]).ends("verified");
    assert!(service.has_heard("/admin"));
}

#[test]
#[ignore = "needs user namespaces"]
fn with_no_baseline_the_base_is_set_up_to_learn_its_hosts() {
    let proxy = Listener::start();
    let world = shop_that_fetches(&[format!("http://{BASES}/base")], &proxy);
    world.repo.git(&["rm", "test_suite.py"]);
    world.repo.commit_all("Do without tests");
    let more = fetching(&[BASES, STRANGE].map(|host| format!("http://{host}/change")));
    world.model.script([write("prepare.py", &more), shell("python3 -V")]);
    world.agent(&["task", TASK, "--yes", "--json", "--max-steps", "2"]);
    assert!(proxy.has_heard(&format!("{BASES}/change")) && !proxy.has_heard(STRANGE));
}

#[test]
#[ignore = "needs user namespaces and npm"]
fn a_package_manager_is_asked_for_the_registry_that_the_base_names() {
    let proxy = Listener::start();
    let world = shop_that_fetches(&[], &proxy);
    world.put("package.json", "{}");
    world.put(".npmrc", format!("registry=http://{NPM}/\n"));
    world.commit_and_push("Use a registry");
    world.put(".npmrc", format!("registry=http://{STRANGE}/\n"));
    world.put("prepare.py", fetching(&[NPM, STRANGE].map(|host| format!("http://{host}/change"))));
    world.repo.commit_all("Use another");
    world.agent(&["verify", "--base", "origin/trunk", "--test", "true", "--json"]);
    assert!(proxy.has_heard(NPM) && !proxy.has_heard(STRANGE));
}
