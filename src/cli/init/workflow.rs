//! The workflows that need a model: one turns issues into pull requests, and one learns from those.

use super::action_address::on_github_com;
use crate::config::Settings;
use crate::git::Repo;
use crate::model::hosted_keys;
use crate::types::text::pattern;
use crate::types::{Error, Result};

pub(super) struct Workflow {
    model: String,
    secret: Option<&'static str>,
    /// The variable for the address of a server of the user's own.
    address: Option<&'static str>,
}

impl Workflow {
    pub fn choose(model: Option<String>, settings: &Settings) -> Result<Self> {
        let with_a_key = hosted_keys().find(|(_, key)| settings.env.get(key).is_some()).map(|(provider, _)| provider);
        let model = model.or(settings.model.clone()).unwrap_or_else(|| with_a_key.unwrap_or("anthropic").into());
        let refusal = || {
            let hint = "give --model as anthropic, openai, gemini or groq, with or without :NAME, or as compat:NAME or \
                        ollama:NAME";
            Error::usage(format!("a workflow cannot use the model `{model}`"), hint)
        };
        if !pattern!(r"^[a-z]+(:[\w.:/@+-]+)?$").is_match(&model) {
            return Err(refusal());
        }
        let (secret, address) = match model.split_once(':').unwrap_or((&model, "")) {
            ("compat", name) if !name.is_empty() => (Some("AGENT_API_KEY"), Some("AGENT_BASE_URL")),
            ("ollama", _) => (None, Some("OLLAMA_HOST")),
            (provider, _) => (Some(hosted_keys().find(|(name, _)| *name == provider).ok_or_else(refusal)?.1), None),
        };
        Ok(Self { model, secret, address })
    }

    /// `ci` names the workflows whose failure starts a repair.
    pub fn text(&self, ci: &[String], repo: &Repo) -> Result<String> {
        let default = repo.default_branch()?.and_then(|name| repo.branch_behind(&name));
        let branch = default.or(repo.current_branch()?).unwrap_or("main".into());
        // Other servers refuse a workflow that has it.
        let queue = if on_github_com(repo).is_some() { "  queue: max\n" } else { "" };
        Ok(self
            .with_model(include_str!("workflow.yml"))
            .replace("%queue%", queue)
            .replace("%wanted%", &include_str!("wanted.txt").trim_end().replace('\n', "\n      "))
            .replace("%repairs%", &repairs(ci))
            .replace("%branch%", &literal(&branch)))
    }

    pub fn for_lessons(&self) -> String {
        self.with_model(include_str!("lessons_workflow.yml"))
    }

    fn with_model(&self, text: &str) -> String {
        let secret = self.secret.map(|name| format!("{name}: ${{{{ secrets.{name} }}}}"));
        let address = self.address.map(|name| format!("{name}: ${{{{ vars.{name} }}}}"));
        let variables: Vec<_> = secret.into_iter().chain(address).collect();
        text.replace("%model%", &quoted(&self.model)).replace("%variables%", &variables.join("\n          "))
    }

    /// What has to be done before the workflow can run.
    pub fn preparations(&self) -> Vec<String> {
        let model = &self.model;
        let steps = [
            self.secret.map(|name| format!("Add the key for {model} as a secret: `gh secret set {name}`.")),
            self.address.map(|name| format!("Name a server that the runner can reach: `gh variable set {name}`.")),
            Some(
                "In Settings > Actions > General, tick \"Allow GitHub Actions to create and approve pull requests\"."
                    .into(),
            ),
        ];
        steps.into_iter().flatten().collect()
    }
}

fn repairs(ci: &[String]) -> String {
    let trigger = |names: &str, start: &str| {
        ["workflow_run:", &format!("  workflows: [{names}]"), "  types: [completed]", "  branches: [\"agent/**\"]"]
            .map(|line| format!("{start}{line}"))
            .join("\n")
    };
    if ci.is_empty() {
        let example = trigger("CI", "  # ");
        return format!("  # To have failed CI start a repair, name its workflow here.\n{example}");
    }
    let names: Vec<_> = ci.iter().map(|name| literal(name)).collect();
    trigger(&names.join(", "), "  ")
}

/// For a list in which GitHub reads each name as a pattern.
fn literal(name: &str) -> String {
    quoted(&pattern!(r"[\\*?+\[\]!]").replace_all(name, r"\$0"))
}

/// A JSON string is a YAML string too.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
