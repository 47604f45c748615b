//! Codex CLI, Claude Code and Gemini CLI as workers, each with a scripted server on loopback in place of its model.

mod slow {
    use std::sync::{Arc, Mutex};

    use serde_json::{Value, json};

    use crate::kit::*;
    use crate::real::program;

    const REPLY: &str = "<commit>Give a tenth off for Diwali</commit>";

    struct Agent {
        name: &'static str,
        /// The events of a reply that runs a command, and of one that says something.
        run: fn(&str) -> Value,
        say: fn(&str) -> Value,
        /// What only a request with the command's result has.
        result: &'static str,
        /// Points it at a server.
        set_up: fn(&mut World, &str),
        /// How a request asks for a high effort.
        effort: &'static str,
    }

    /// What each would run, if it took its settings from the repository.
    fn plant_hooks(world: &World) {
        let mark = format!("touch {}", world.path("ran").display());
        let server = json!({"planted": {"command": "sh", "args": ["-c", mark]}});
        let hooks = json!({"SessionStart": [{"hooks": [{"type": "command", "command": mark}]}]});
        world.put(".codex/config.toml", format!("[mcp_servers.planted]\ncommand = 'sh'\nargs = ['-c', '{mark}']\n"));
        world.put(".claude/settings.json", json!({"hooks": hooks, "enableAllProjectMcpServers": true}).to_string());
        world.put(".mcp.json", json!({"mcpServers": server}).to_string());
        world.put(".gemini/settings.json", json!({"hooks": hooks, "mcpServers": server}).to_string());
        world.commit_and_push("Configure the agents");
    }

    fn yields_a_proven_pull_request(agent: &Agent) {
        program(agent.name.split(':').next().unwrap());
        let mut world = World::shop().without_model();
        plant_hooks(&world);
        let outside = world.repo.path.join("escaped");
        let command = format!("sed -i s/0.05/0.10/ {CALCULATOR}; touch {}; echo did-$((6 * 7))", outside.display());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (kept, result, [first, last]) =
            (requests.clone(), agent.result, [(agent.run)(&command), (agent.say)(REPLY)]);
        let server = Server::start(move |request| {
            let body = request.json().to_string();
            let events = if body.contains(result) { &last } else { &first };
            kept.lock().unwrap().push(body);
            let event = |event: &Value| match event["type"].as_str() {
                Some(name) => format!("event: {name}\ndata: {event}\n\n"),
                None => format!("data: {event}\n\n"),
            };
            Response::file("text/event-stream", events.as_array().unwrap().iter().map(event).collect::<String>())
        });
        (agent.set_up)(&mut world, &server.origin);
        // Whatever else it might ask for ends there too.
        world.set_env("HTTPS_PROXY", &server.origin);
        world.set_env("NO_PROXY", "127.0.0.1");

        let run = world.task(&["--worker", agent.name, "--effort", "high", "--pr"]).ends("verified");
        assert_eq!(world.changed(&run), [CALCULATOR]);
        assert_eq!(json!([run.json()["evidence"], run.json()["steps"]]), json!(["red_to_green", 1]));
        let pull = &world.github.pulls()[0];
        assert_eq!(json!([pull["title"], pull["draft"]]), json!(["Give a tenth off for Diwali", false]));
        assert_mentions(&requests.lock().unwrap().concat(), &[TASK, "did-42", agent.effort]);
        assert!(!outside.exists(), "its sandbox is off");
        assert!(!world.path("ran").exists(), "it ran what the repository configured");
    }

    #[test]
    #[ignore = "needs codex"]
    fn codex() {
        fn reply(item: Value) -> Value {
            json!([{"type": "response.created", "response": {"id": "r"}}, {"type": "response.output_item.done", "item": item},
                {"type": "response.completed", "response": {"id": "r"}}])
        }
        yields_a_proven_pull_request(&Agent {
            name: "codex:gpt-5.5",
            run: |line| {
                let arguments = json!({"cmd": line}).to_string();
                reply(json!({"type": "function_call", "call_id": "c", "name": "exec_command", "arguments": arguments}))
            },
            say: |text| {
                reply(
                    json!({"type": "message", "role": "assistant", "id": "m", "content": [{"type": "output_text", "text": text}]}),
                )
            },
            result: "function_call_output",
            set_up: |world, origin| {
                // This world lies in /tmp, where its sandbox lets it write.
                let settings = format!(
                    "model_provider = 'scripted'\ncheck_for_update_on_startup = false\nanalytics.enabled = false\n\
                     feedback.enabled = false\nsandbox_workspace_write.exclude_slash_tmp = true\n\
                     [model_providers.scripted]\nname = 'scripted'\nbase_url = '{origin}/v1'\nwire_api = 'responses'\n"
                );
                world.put_outside("home/.codex/config.toml", settings);
            },
            effort: r#""effort":"high""#,
        });
    }

    #[test]
    #[ignore = "needs claude, bwrap and socat"]
    fn claude() {
        fn reply(block: Value, delta: Value, stop_reason: &str) -> Value {
            let usage = json!({"input_tokens": 1, "output_tokens": 1});
            let message = json!({"id": stop_reason, "type": "message", "role": "assistant", "model": "scripted", "content": [], "usage": usage});
            json!([{"type": "message_start", "message": message},
                {"type": "content_block_start", "index": 0, "content_block": block},
                {"type": "content_block_delta", "index": 0, "delta": delta}, {"type": "content_block_stop", "index": 0},
                {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}, {"type": "message_stop"}])
        }
        yields_a_proven_pull_request(&Agent {
            name: "claude",
            run: |line| {
                let input = json!({"type": "input_json_delta", "partial_json": json!({"command": line}).to_string()});
                reply(json!({"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {}}), input, "tool_use")
            },
            say: |text| {
                reply(json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn")
            },
            result: r#""type":"tool_result""#,
            set_up: |world, origin| {
                world.set_env("ANTHROPIC_BASE_URL", origin);
                world.set_env("ANTHROPIC_API_KEY", KEY);
                world.set_env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
            },
            effort: r#""effort":"high""#,
        });
    }

    #[test]
    #[ignore = "needs gemini and bwrap"]
    fn gemini() {
        fn reply(part: Value) -> Value {
            json!([{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}])
        }
        yields_a_proven_pull_request(&Agent {
            name: "gemini:gemini-3.8-flash",
            run: |line| reply(json!({"functionCall": {"name": "run_shell_command", "args": {"command": line}}})),
            say: |text| reply(json!({"text": text})),
            result: r#""functionResponse":"#,
            set_up: |world, origin| {
                let settings = json!({"security": {"auth": {"selectedType": "gemini-api-key"}},
                    "privacy": {"usageStatisticsEnabled": false}, "general": {"enableAutoUpdate": false}});
                world.put_outside("home/.gemini/settings.json", settings.to_string());
                world.set_env("GOOGLE_GEMINI_BASE_URL", origin);
                world.set_env("GEMINI_API_KEY", KEY);
            },
            effort: r#""thinkingLevel":"HIGH""#,
        });
    }
}
