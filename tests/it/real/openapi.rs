//! What we send to GitHub, against GitHub's own description of its REST API.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::{Map, Value, json};

use super::program;
use crate::action::*;
use crate::kit::*;

struct Description(Value);

impl Description {
    fn read() -> Self {
        Self(serde_json::from_slice(&std::fs::read(program("github-openapi")).unwrap()).unwrap())
    }

    /// `value` with each reference replaced by what it names.
    fn whole(&self, value: &Value) -> Value {
        match (value, value["$ref"].as_str()) {
            (_, Some(reference)) => self.whole(self.0.pointer(&reference[1..]).unwrap()),
            (Value::Object(fields), _) => fields.iter().map(|(name, field)| (name, self.whole(field))).collect(),
            (Value::Array(items), _) => items.iter().map(|item| self.whole(item)).collect(),
            _ => value.clone(),
        }
    }

    /// The operation that a request is for, and the values in its path. A fixed word beats a parameter.
    fn operation(&self, request: &Value) -> Option<(&Value, Map<String, Value>)> {
        let (method, path) = (request["method"].as_str()?.to_lowercase(), request["path"].as_str()?);
        let matches = self.0["paths"].as_object()?.iter().filter_map(|(template, operations)| {
            let mut values = Map::new();
            for (wanted, given) in template.split('/').zip(path.split('/')) {
                match wanted.strip_prefix('{') {
                    Some(name) => _ = values.insert(name.trim_end_matches('}').into(), given.into()),
                    None if wanted != given => return None,
                    None => {}
                }
            }
            (template.split('/').count() == path.split('/').count()).then_some((operations.get(&method)?, values))
        });
        matches.min_by_key(|(_, values)| values.len())
    }

    /// The names of the operations, or the validator's complaint. A parameter or field that is not described is wrong.
    fn check(&self, requests: &[Value]) -> Result<BTreeSet<&str>, String> {
        let (mut names, mut schemas, mut instances) = (BTreeSet::new(), Vec::new(), Vec::new());
        for request in requests {
            let (operation, mut given) = self.operation(request).ok_or(format!("no operation for {request}"))?;
            names.insert(operation["operationId"].as_str().unwrap());
            given.extend(request["query"].as_object().unwrap().clone());
            let (mut properties, mut required) = (Map::new(), Vec::new());
            for parameter in self.whole(&operation["parameters"]).as_array().into_iter().flatten() {
                let name = parameter["name"].as_str().unwrap();
                if let Some(value) = given.get_mut(name).filter(|_| parameter["schema"]["type"] == "integer") {
                    *value = value.as_str().unwrap().parse::<u64>().map_or(value.clone(), Value::from);
                }
                required.extend((parameter["required"] == true).then(|| name.to_owned()));
                properties.insert(name.into(), parameter["schema"].clone());
            }
            if let Some(body) = operation.pointer("/requestBody/content/application~1json/schema") {
                let mut body = self.whole(body);
                body["additionalProperties"] = false.into();
                properties.insert("(body)".into(), body);
                required.extend((operation["requestBody"]["required"] == true).then(|| "(body)".into()));
            }
            given.extend(Some(("(body)".into(), request["body"].clone())).filter(|(_, body)| !body.is_null()));
            schemas.push(json!({"properties": properties, "required": required, "additionalProperties": false}));
            instances.push(given);
        }
        let folder = tempfile::tempdir().unwrap();
        let schema = json!({"$schema": "http://json-schema.org/draft-07/schema#", "items": schemas});
        std::fs::write(folder.path().join("schema.json"), schema.to_string()).unwrap();
        std::fs::write(folder.path().join("sent.json"), json!(instances).to_string()).unwrap();
        let mut validator = Command::new(program("check-jsonschema"));
        let said = validator.args(["--schemafile", "schema.json", "sent.json"]).current_dir(&folder).output().unwrap();
        let complaint = String::from_utf8_lossy(&[said.stdout, said.stderr].concat()).into();
        if said.status.success() { Ok(names) } else { Err(complaint) }
    }
}

fn requests_of_every_kind() -> Vec<Value> {
    let world = shop_with_the_agents_pull();
    world.github.add_job(1, "docs", "failure", "A note is missing");
    world.model.script([note("NOTES.md")]);
    handle(&world, &ci_failed(&world, 1)).run.ends("verified");
    world.model.script([bend_a_test()]);
    handle(&world, &review("changes_requested", "Make it a fifth.")).run.ends("needs_review");

    let reader = World::shop();
    reader.github.deny_pushes();
    reader.github.add_issue(ISSUE, "Too dear", "By a twentieth.");
    reader.github.fail_next_pull(Fault::LoseAnswer);
    reader.model.script([fix()]);
    reader.agent(&["task", "--issue", "7", "--pr", "--test", TEST, "--yes", "--json"]).ends("verified");

    let all = [world.github.requests(), reader.github.requests()].concat();
    all.into_iter().filter(|request| request["method"] != "PUSH" && request["path"] != "/graphql").collect()
}

#[test]
#[ignore = "needs github-openapi and check-jsonschema"]
fn every_request_is_one_that_github_describes() {
    let expected = BTreeSet::from([
        "actions/download-job-logs-for-workflow-run",
        "actions/list-jobs-for-workflow-run",
        "issues/create-comment",
        "issues/get",
        "issues/list-comments",
        "issues/update-comment",
        "pulls/create",
        "pulls/get",
        "pulls/list",
        "pulls/list-review-comments",
        "pulls/update",
        "repos/create-fork",
        "repos/get",
        "repos/get-collaborator-permission-level",
        "repos/list-branches",
        "users/get-authenticated",
    ]);
    assert_eq!(Description::read().check(&requests_of_every_kind()), Ok(expected));
}

#[test]
#[ignore = "needs github-openapi and check-jsonschema"]
fn a_wrong_request_is_noticed() {
    let description = Description::read();
    for (method, path, query, body, complaint) in [
        ("GET", "pull", json!({}), Value::Null, "no operation"),
        ("GET", "pulls/first", json!({}), Value::Null, "'first' is not of type 'integer'"),
        ("GET", "pulls", json!({"state": "opened"}), Value::Null, "'opened' is not one of"),
        ("GET", "pulls", json!({"limit": "50"}), Value::Null, "'limit' was unexpected"),
        ("POST", "pulls", json!({}), json!({"head": "a"}), "'base' is a required"),
        ("PATCH", "pulls/1", json!({}), json!({"draft": true}), "'draft' was unexpected"),
    ] {
        let request = json!({"method": method, "path": format!("/repos/a/b/{path}"), "query": query, "body": body});
        assert_mentions(&description.check(&[request]).unwrap_err(), &[complaint]);
    }
}
