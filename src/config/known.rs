//! The settings and variables that there are. The file's own types decide what is valid; these tables only describe it.

pub(super) struct Known {
    pub name: &'static str,
    /// Completes "it takes …".
    pub takes: &'static str,
    /// As TOML.
    pub default: Option<&'static str>,
    /// The variable that is stronger than the files.
    pub variable: Option<&'static str>,
}

const fn known(name: &'static str, takes: &'static str) -> Known {
    Known { name, takes, default: None, variable: None }
}

pub(super) const SETTINGS: &[Known] = &[
    Known { variable: Some("AGENT_MODEL"), ..known("model", "one PROVIDER:NAME") },
    Known { variable: Some("AGENT_FALLBACK"), ..known("fallback", "models, each as PROVIDER:NAME") },
    Known { variable: Some("AGENT_EFFORT"), ..known("effort", "one level, such as low, medium or high") },
    Known { variable: Some("AGENT_WORKER"), ..known("worker", "codex, claude, gemini or one command, in quotes") },
    Known { variable: Some("AGENT_REFLECTIONS"), ..known("reflections", "one folder") },
    Known { default: Some("10"), ..known("cache_gb", "a number of gigabytes") },
    known("sign_off", "true or false"),
    known("checks.test", "one command, in quotes"),
    known("checks.extra", "commands, each in quotes"),
    known("checks.setup", "one command, in quotes"),
    Known { default: Some("true"), ..known("checks.install", "true or false") },
    Known { default: Some("3600"), ..known("checks.timeout", "a positive whole number of seconds") },
    known("checks.unpinned_budget", "a whole number of seconds"),
    known("checks.known_failures", "names of tests"),
    Known { variable: Some("AGENT_EVOLVE_REPOSITORY"), ..known("evolve.repository", "one folder or URL") },
    Known { variable: Some("AGENT_SERVE_URL"), ..known("evolve.report_to", "one URL") },
    Known { default: Some("cargo build --locked"), ..known("evolve.build", "one command, in quotes") },
    Known { default: Some("target/debug/agent"), ..known("evolve.binary", "one path") },
    Known { default: Some("1800"), ..known("evolve.timeout", "a positive whole number of seconds") },
    Known { variable: Some("AGENT_EMBEDDINGS"), ..known("index.embeddings", "one PROVIDER:NAME, or none") },
    known("hooks.before_tool", "commands, each in quotes"),
    known("hooks.after_tool", "commands, each in quotes"),
    known("approval.hook", "one command, in quotes"),
    known("commands.allow", "rules, each in quotes"),
    known("commands.ask", "rules, each in quotes"),
    known("commands.deny", "rules, each in quotes"),
    Known {
        default: Some("'auto'"),
        variable: Some("AGENT_SANDBOX"),
        ..known("sandbox.mode", "auto, partial, container or none")
    },
    Known { variable: Some("AGENT_SANDBOX_IMAGE"), ..known("sandbox.image", "the name of one image") },
    Known { default: Some("false"), ..known("sandbox.network", "true or false") },
    known("sandbox.env", "names of variables"),
    known("sandbox.ports", "port numbers from 1 to 65535"),
    known("sandbox.hosts", "names of hosts"),
    known("sandbox.read", "paths"),
    known("sandbox.write", "paths"),
    known("secrets.allow_files", "globs"),
];

pub(super) const VARIABLES: &[&str] = &[
    "AGENT_BASE_URL",
    "AGENT_API_KEY",
    "AGENT_MODEL_TIMEOUT",
    "AGENT_WORKER_TIMEOUT",
    "AGENT_SERVE_TOKEN",
    "OPENAI_API_KEY",
    "OPENAI_BASE_URL",
    "OPENAI_CUSTOM_HEADERS",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_BASE_URL",
    "ANTHROPIC_CUSTOM_HEADERS",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "GOOGLE_GEMINI_BASE_URL",
    "GROQ_API_KEY",
    "GROQ_BASE_URL",
    "GROQ_CUSTOM_HEADERS",
    "OLLAMA_HOST",
    "OLLAMA_API_KEY",
    "GITHUB_TOKEN",
    "GH_TOKEN",
    "GITHUB_API_URL",
    "OTEL_EXPORTER_OTLP_ENDPOINT",
    "OTEL_EXPORTER_OTLP_HEADERS",
    "OTEL_EXPORTER_OTLP_PROTOCOL",
    "OTEL_EXPORTER_OTLP_TIMEOUT",
    "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
    "OTEL_EXPORTER_OTLP_TRACES_HEADERS",
    "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL",
    "OTEL_EXPORTER_OTLP_TRACES_TIMEOUT",
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT",
    "OTEL_RESOURCE_ATTRIBUTES",
    "OTEL_SDK_DISABLED",
    "OTEL_SERVICE_NAME",
    "OTEL_TRACES_EXPORTER",
    "LANGSMITH_TRACING",
    "LANGSMITH_API_KEY",
    "LANGSMITH_ENDPOINT",
    "LANGSMITH_PROJECT",
];

/// Whether a variable's value may be shown. Any that the agent does not know to be harmless counts as a key.
pub(super) fn is_public(variable: &str) -> bool {
    const HARMLESS: [&str; 11] = [
        "_URL",
        "_HOST",
        "_TIMEOUT",
        "_ENDPOINT",
        "_PROTOCOL",
        "_CONTENT",
        "_DISABLED",
        "_NAME",
        "_EXPORTER",
        "_TRACING",
        "_PROJECT",
    ];
    let is_harmless = HARMLESS.iter().any(|end| variable.ends_with(end));
    (is_harmless && VARIABLES.contains(&variable)) || SETTINGS.iter().any(|known| known.variable == Some(variable))
}
