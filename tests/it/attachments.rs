//! The logs and pictures that are attached to an issue.

use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::kit::*;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n and the rest of it";

fn solve_issue(world: &World, body: &str, first: Reply) -> Run {
    world.github.add_issue(7, "Festival orders cost too much", body);
    world.model.script([first, fix()]);
    world.agent(&["task", "--issue", "7", "--pr", "--test", TEST, "--yes", "--json"]).ends("verified")
}

/// Another host, which notes the `Authorization` header of each request.
fn elsewhere() -> (Server, Arc<Mutex<Vec<String>>>) {
    let seen = Arc::<Mutex<Vec<String>>>::default();
    let shared = seen.clone();
    let server = Server::start(move |request| {
        shared.lock().unwrap().push(request.header("Authorization").into());
        Response::file("image/png", PNG)
    });
    (server, seen)
}

#[test]
fn a_long_log_is_shown_in_part_and_kept_whole_and_a_picture_is_sent() {
    let world = World::shop();
    let (store, seen) = elsewhere();
    let filler = "all is well\r\n".repeat(5000);
    let log: Vec<u8> = format!("\u{feff}{filler}the middle\r\n{filler}ERROR the end\r\n")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let log = world.github.upload("/user-attachments/files/1/run.log", Response::file("text/plain", log));
    let picture =
        world.github.upload("/user-attachments/assets/ab-12", Response::redirect(&format!("{}/a?sig=1", store.origin)));
    world.github.add_comment(7, "maintainer", &format!("<img width=\"9\" alt=\"SMUGGLED\" src=\"{picture}\" />"));
    solve_issue(&world, &format!("See {log}. Again: [run.log]({log})"), shell("grep -rh middle \"$TMPDIR\""));

    let first = world.model.steps()[0]["messages"].to_string();
    assert_mentions(&first, &["Issue #7", "ERROR the end", "data:image/png;base64,"]);
    assert_omits(&first, &["the middle", "SMUGGLED"]);
    assert_mentions(&world.model.told(0), &["the middle"]);
    let tokens: Vec<_> = world.github.page_requests().into_iter().map(|(_, header)| header).collect();
    assert_eq!(tokens, [format!("Bearer {TOKEN}"), format!("Bearer {TOKEN}")]);
    assert_eq!(*seen.lock().unwrap(), [""]);
}

#[test]
fn only_the_forges_attachment_paths_are_asked_and_a_redirect_there_loses_the_token() {
    let world = World::shop();
    let (other, seen) = elsewhere();
    let at = |path: &str| world.github.upload(path, Response::file("text/plain", "SMUGGLED"));
    let moved = world.github.upload("/acme/shop/files/2/a.log", Response::redirect("/moved"));
    let links = [
        format!("{}/user-attachments/assets/1", other.origin),
        at("/acme/shop/raw/trunk/a.txt"),
        at("/acme/private/files/1/a.log"),
        at("/user-attachments/files/1/../../../settings"),
        at("/user-attachments/files/1/..%2f..%2fsettings"),
        format!("<!-- {} -->", at("/user-attachments/assets/hidden")),
        moved,
    ];
    world.github.add_comment(7, "customer", &at("/user-attachments/assets/strangers"));
    world.github.upload("/moved", Response::file("text/plain", "It was moved."));
    solve_issue(&world, &links.join("\n\n"), read(CALCULATOR));

    let asked = [("/acme/shop/files/2/a.log".into(), format!("Bearer {TOKEN}")), ("/moved".into(), String::new())];
    assert_eq!((world.github.page_requests(), seen.lock().unwrap().len()), (asked.into(), 0));
    assert_mentions(&world.model.briefing(), &["It was moved."]);
}

#[test]
fn one_that_cannot_be_had_is_named_with_its_cause_and_the_work_goes_on() {
    let world = World::shop();
    let cases = [
        ("gone.log", Response::json(404, &json!({})), "it is gone"),
        ("huge.log", Response::file("text/plain", vec![b'a'; 11 << 20]), "limit of 10 MiB"),
        ("huge.png", Response::file("image/png", [PNG, &vec![0; 4 << 20]].concat()), "limit for a picture"),
        ("core.zip", Response::file("application/zip", &b"PK\x03\x04\0\0"[..]), "neither text nor a picture"),
        ("login.log", Response::file("text/html", "<form>"), "login"),
        ("loop.log", Response::redirect("loop.log"), "too often"),
    ];
    let upload = |(name, response, _): &(&str, Response, _)| {
        world.github.upload(&format!("/user-attachments/files/1/{name}"), response.clone())
    };
    let run = solve_issue(&world, &cases.each_ref().map(upload).join(" "), read(CALCULATOR));

    assert_eq!(run.json()["notices"][0]["code"], "attachment_unread");
    for text in [&run.stderr, &world.model.briefing(), world.github.only_pull()["body"].as_str().unwrap()] {
        cases.iter().for_each(|(name, _, why)| assert_mentions(text, &[name, why]));
    }
}
