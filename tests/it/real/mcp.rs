//! MCP against the official Python SDK, the reference server and Playwright. The scripts are in `tests/mcp_sdk`.

use std::fs;
use std::net::TcpStream;

use serde_json::json;

use super::{free_port, program};
use crate::kit::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
#[ignore = "needs mcp-python"]
fn the_python_sdk_serves_over_stdio_and_streamable_http() {
    let (mut world, port) = (World::shop(), free_port());
    let (python, script) = (program("mcp-python"), format!("{ROOT}/tests/mcp_sdk/server.py"));
    let _server = Running::start(world.command(&python).arg(&script).arg(port.to_string()));
    eventually(|| TcpStream::connect(("127.0.0.1", port)).ok()).unwrap();
    world.set_env("SHOP", "marigold");
    world.configure(&format!(
        "[mcp.near]\ncommand = {python:?}\nargs = [{script:?}]\n\
         [mcp.far]\nurl = 'http://127.0.0.1:{port}/mcp'\nheaders = {{ X-Shop = '${{SHOP}}' }}\n"
    ));
    let sale = || json!({"sale": "Diwali"});
    world.model.script([
        call("near__lookup", sale()),
        call("far__lookup", sale()),
        call("far__lookup", json!({})),
        fix(),
    ]);
    world.task(&[]).ends("verified");
    assert_mentions(&world.model.told(0), &["Diwali is ten percent"]);
    assert_mentions(&world.model.told(1), &["Diwali is ten percent, over 2026-07-28, for marigold"]);
    assert_mentions(&world.model.told(2), &["error", "sale"]);
}

#[test]
#[ignore = "needs mcp-python"]
fn the_python_sdk_is_served_and_asked_in_both_generations() {
    for (mode, version) in [("legacy", "2025-11-25"), ("2026-07-28", "2026-07-28")] {
        let world = World::shop();
        let mut command = world.command(program("mcp-python"));
        command.arg(format!("{ROOT}/tests/mcp_sdk/client.py")).args([env!("CARGO_BIN_EXE_agent"), mode]);
        let said = Running::start(&mut command).finish().exits(0).stdout;
        assert_matches(
            &said,
            &format!(r"(?s){version}.*preview_patch.*asked:.*\+DIWALI.*failed:.*asked:.*done: Edited"),
        );
        assert_eq!(fs::read_to_string(world.repo.path.join(CALCULATOR)).unwrap(), fixed_calculator());
    }
}

#[test]
#[ignore = "needs mcp-python and mcp-node"]
fn the_sdks_call_verify_and_receive_its_progress() {
    for (runner, script, mode) in [
        ("mcp-python", "verify.py", "legacy"),
        ("mcp-python", "verify.py", "2026-07-28"),
        ("mcp-node", "verify.cjs", ""),
    ] {
        let world = World::shop();
        world.put(CALCULATOR, fixed_calculator());
        let mut command = world.command(program(runner));
        command.arg(format!("{ROOT}/tests/mcp_sdk/{script}")).args([env!("CARGO_BIN_EXE_agent"), mode]);
        let said = Running::start(&mut command).finish().exits(0).stdout;
        assert_matches(&said, r"(?s)progress: running .* on the change.*status: verified");
    }
}

#[test]
#[ignore = "needs mcp-server-everything"]
fn the_reference_server_gives_text_pictures_and_structures() {
    let world = World::shop();
    world.configure(&format!("[mcp.all]\ncommand = {:?}\nargs = ['stdio']\n", program("mcp-server-everything")));
    world.model.script([
        call("all__get-sum", json!({"a": 40, "b": 2})),
        call("all__get-env", json!({})),
        call("all__get-structured-content", json!({"location": "Chicago"})),
        call("all__get-tiny-image", json!({})),
        fix(),
    ]);
    assert_omits(&world.task(&[]).ends("verified").stderr, &["left out"]);
    assert_mentions(&world.model.told(0), &["42"]);
    assert_mentions(&world.model.told(1), &["AGENT_CHECKOUT"]);
    assert_omits(&world.model.told(1), &["GITHUB_TOKEN", "AGENT_API_KEY"]);
    assert_mentions(&world.model.told(2), &["temperature"]);
    assert_mentions(&world.model.everything_sent(), &["data:image/png;base64,"]);
}

mod slow {
    use super::*;

    /// The example's own settings, with the installed server in place of `npx`.
    fn example_settings(port: u16) -> String {
        let text = fs::read_to_string(format!("{ROOT}/example/playwright/config.toml")).unwrap();
        let mut settings: toml::Table = text.replace(":8000", &format!(":{port}")).parse().unwrap();
        let server = &mut settings["mcp"]["playwright"];
        server["command"] = program("playwright-mcp").to_str().unwrap().into();
        let args = server["args"].as_array_mut().unwrap();
        args.drain(..2);
        // Chromium's own sandbox does not start as root.
        args.extend(rustix::process::geteuid().is_root().then(|| "--no-sandbox".into()));
        settings.to_string()
    }

    #[test]
    #[ignore = "needs playwright-mcp and chromium"]
    fn playwright_opens_a_page_reads_it_and_takes_a_screenshot() {
        let (mut world, port) = (World::shop(), free_port());
        let mut command = world.command("python3");
        command.args(["-m", "http.server", "--bind", "127.0.0.1", &port.to_string()]);
        let _pages = Running::start(command.current_dir(format!("{ROOT}/example/playwright")));
        eventually(|| TcpStream::connect(("127.0.0.1", port)).ok()).unwrap();
        world.set_env("CHROMIUM", program("chromium"));
        world.configure(&example_settings(port));
        world.model.script([
            call("playwright__browser_navigate", json!({"url": format!("http://127.0.0.1:{port}/sale.html")})),
            call("playwright__browser_snapshot", json!({})),
            call("playwright__browser_take_screenshot", json!({"type": "png"})),
            fix(),
        ]);
        let run = world.task(&[]).ends("verified");
        assert_mentions(&world.model.told(1), &["Diwali sale", "You save 10%"]);
        assert_mentions(&world.model.everything_sent(), &["data:image/png;base64,iVBORw0KGgo"]);
        assert_eq!(world.changed(&run), [CALCULATOR]);
    }
}
