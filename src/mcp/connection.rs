//! One outside server: starting it, listing its tools, calling one, and ending it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use http::{HeaderName, HeaderValue};
use rmcp::model::{CallToolRequest, CallToolRequestParams, ClientConfig, ClientRequest, ProtocolVersion, ServerResult};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RoleClient, RunningService, ServiceError};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig as HttpConfig;
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport};
use serde_json::{Map, Value, json};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::task::JoinHandle;

use super::identity::identity;
use crate::config::ServerSettings;
use crate::net;
use crate::process::{Process, Resident, Shell};
use crate::types::text::{headline, pattern};
use crate::types::{Cancel, Result};

const START_TIME: Duration = Duration::from_secs(60);
const CALL_TIME: Duration = Duration::from_secs(300);
const ASK_AGAIN_AFTER: Duration = Duration::from_millis(250);
const MOST_PAGES: usize = 100;
const FAREWELL_TIME: Duration = Duration::from_secs(1);

type Client = RunningService<RoleClient, ClientConfig>;
/// A server with the tools that it listed, or why there is none.
type Opened<T> = Result<(T, Vec<Value>), String>;

/// A server that may be started, with its variables filled in.
pub(crate) struct Launch {
    pub name: String,
    pub settings: ServerSettings,
    pub dir: PathBuf,
}

impl Launch {
    fn time_limit(&self, usual: Duration) -> Duration {
        self.settings.timeout.map_or(usual, |seconds| Duration::from_secs(seconds.get()))
    }
}

pub(super) struct Connection {
    client: Client,
    process: Option<Resident>,
    call_time: Duration,
}

/// The handshake is `None` if it ran out of time.
struct Opening {
    handshake: JoinHandle<Option<Opened<Client>>>,
    process: Option<Resident>,
}

/// Every process starts on the calling thread, since it does not outlive the thread that started it.
pub(super) fn open_all(launches: &[Launch], cancel: &Cancel) -> Result<Vec<Opened<Connection>>> {
    if launches.is_empty() {
        return Ok(Vec::new());
    }
    let either = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::LATEST],
        legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
    };
    let begin = |launch, mode| net::wait(cancel, async { Opening::begin(launch, mode) });
    let openings: Vec<_> = launches.iter().map(|launch| begin(launch, either.clone())).collect::<Result<_>>()?;
    let mut opened = Vec::new();
    for (launch, opening) in launches.iter().zip(openings) {
        let mut result = Opening::finish(opening, launch, cancel)?;
        // Some older servers hang up on a first request that is not `initialize`.
        if matches!(result, Some(Err(_))) {
            result = Opening::finish(begin(launch, ClientLifecycleMode::Initialize)?, launch, cancel)?;
        }
        let seconds = launch.time_limit(START_TIME).as_secs();
        opened
            .push(result.unwrap_or_else(|| Err(format!("it was not ready in {seconds} s; `timeout` gives it longer"))));
    }
    Ok(opened)
}

impl Opening {
    fn begin(launch: &Launch, mode: ClientLifecycleMode) -> Result<Self, String> {
        let settings = &launch.settings;
        let limit = launch.time_limit(START_TIME);
        match (&settings.command, &settings.url) {
            (Some(command), None) => {
                let mut env = Shell::inherited();
                env.extend(settings.env.iter().map(|(name, value)| (name.clone(), value.into())));
                let start = || -> std::io::Result<Self> {
                    let (process, output, input) =
                        Process::new(command).args(&settings.args).dir(&launch.dir).stay(env)?;
                    let pipes = (ChildStdout::from_std(output)?, ChildStdin::from_std(input)?);
                    Ok(Self { handshake: shake_hands(pipes, mode, limit), process: Some(process) })
                };
                start().map_err(|error| format!("cannot run {}: {error}", headline(command, 200)))
            }
            (None, Some(url)) => {
                let header = |(name, value): (&String, &String)| {
                    let parsed = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
                    parsed.ok_or_else(|| format!("its header {} is not valid", headline(name, 80)))
                };
                let headers = settings.headers.iter().map(header).collect::<Result<HashMap<_, _>, _>>()?;
                // A redirect would carry the headers to a host that nobody named.
                let client = net::client().redirect(reqwest::redirect::Policy::none()).build();
                let transport = StreamableHttpClientTransport::with_client(
                    client.map_err(|error| net::root_cause(&error))?,
                    HttpConfig::with_uri(url.as_str()).custom_headers(headers),
                );
                Ok(Self { handshake: shake_hands(transport, mode, limit), process: None })
            }
            _ => Err("it needs either `command` or `url`".into()),
        }
    }

    fn finish(begun: Result<Self, String>, launch: &Launch, cancel: &Cancel) -> Result<Option<Opened<Connection>>> {
        let Self { handshake, process } = match begun {
            Ok(opening) => opening,
            Err(why) => return Ok(Some(Err(why))),
        };
        let ended = net::wait(cancel, handshake)?.unwrap_or_else(|error| Some(Err(error.to_string())));
        Ok(ended.map(|result| match result {
            Ok((client, tools)) => Ok((Connection { client, process, call_time: launch.time_limit(CALL_TIME) }, tools)),
            Err(why) => Err(with_last_words(&why, process.as_ref())),
        }))
    }
}

fn shake_hands<E: std::error::Error + Send + Sync + 'static, A: 'static>(
    transport: impl IntoTransport<RoleClient, E, A>,
    mode: ClientLifecycleMode,
    limit: Duration,
) -> JoinHandle<Option<Opened<Client>>> {
    let steps = async move {
        let version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        let hello = json!({"protocolVersion": version, "capabilities": {}, "clientInfo": identity()});
        let hello: ClientConfig = serde_json::from_value(hello).map_err(|error| error.to_string())?;
        let client = hello.serve_with_lifecycle(transport, mode).await.map_err(|error| explain(&error))?;
        let tools = list_tools(&client).await?;
        Ok((client, tools))
    };
    tokio::spawn(async move { tokio::time::timeout(limit, steps).await.ok() })
}

/// As plain JSON, so that one malformed tool does not cost the whole page.
async fn list_tools(client: &Client) -> Result<Vec<Value>, String> {
    let mut tools = Vec::new();
    let mut params = json!({});
    for _ in 0..MOST_PAGES {
        let request = serde_json::from_value(json!({"method": "tools/list", "params": params}));
        let request = ClientRequest::ListToolsRequest(request.map_err(|error| error.to_string())?);
        let page = json!(client.send_request(request).await.map_err(|error| explain(&error))?);
        tools.extend(page["tools"].as_array().into_iter().flatten().cloned());
        match page["nextCursor"].as_str().filter(|cursor| !cursor.is_empty() && params["cursor"] != *cursor) {
            Some(cursor) => params = json!({"cursor": cursor}),
            None => break,
        }
    }
    tools.sort_by_key(Value::to_string);
    tools.dedup();
    Ok(tools)
}

impl Connection {
    pub fn call(&self, tool: &str, arguments: &Map<String, Value>, cancel: &Cancel) -> Result<Result<Value, String>> {
        let params = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments.clone());
        let answer = async { tokio::time::timeout(self.call_time, self.result_of(params)).await };
        Ok(match net::wait(cancel, answer)? {
            Ok(Ok(result)) => Ok(result),
            Ok(Err(ServiceError::McpError(error))) => Err(error.message.into()),
            Ok(Err(error)) => Err(with_last_words(&explain(&error), self.process.as_ref())),
            Err(_) => Err(format!("it gave no answer in {} s", self.call_time.as_secs())),
        })
    }

    /// As plain JSON, so that a block of an unknown kind does not cost the others.
    async fn result_of(&self, mut params: CallToolRequestParams) -> Result<Value, ServiceError> {
        loop {
            let request = ClientRequest::CallToolRequest(CallToolRequest::new(params.clone()));
            match self.client.send_request(request).await? {
                // The server wants to be asked again. One that wants an answer gets none, since none was offered.
                ServerResult::InputRequiredResult(more) if more.input_requests.iter().all(|asked| asked.is_empty()) => {
                    params.request_state = Some(more.request_state.ok_or(ServiceError::UnexpectedResponse)?);
                    tokio::time::sleep(ASK_AGAIN_AFTER).await;
                }
                ServerResult::InputRequiredResult(_) | ServerResult::CreateTaskResult(_) => {
                    return Err(ServiceError::UnexpectedResponse);
                }
                result => return Ok(json!(result)),
            }
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // This closes a process's input or an HTTP session. The process is ended next, whatever comes of it.
        let _ = net::wait(&Cancel::default(), self.client.close_with_timeout(FAREWELL_TIME));
    }
}

fn explain(error: &(dyn std::error::Error + 'static)) -> String {
    // The library names its own types, which say nothing to a user.
    headline(&pattern!(r"\[rmcp::.*?\] ").replace_all(&net::root_cause(error), ""), 400)
}

fn with_last_words(why: &str, process: Option<&Resident>) -> String {
    match process.map(Resident::last_words).filter(|words| !words.is_empty()) {
        Some(words) => format!("{why}. It last said:\n{words}"),
        None => why.into(),
    }
}
