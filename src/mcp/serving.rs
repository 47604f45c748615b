//! The server's side of the protocol, on standard input and output. What a call does is the caller's business.

use std::sync::mpsc;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ErrorData, ListToolsResult, PaginatedRequestParams, ProtocolVersion,
    ServerCapabilities, ServerConfig, ServerRequest,
};
use rmcp::service::{RequestContext, RoleServer, ServerInitializeError};
use rmcp::{ServerHandler, ServiceExt};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::content::Content;
use super::identity::identity;
use crate::net;
use crate::types::threads::joined;
use crate::types::{Cancel, Context, Result, ToolCall, ToolSpec};

const QUESTION: &str = "approval";
const HEARTBEAT: Duration = Duration::from_secs(2);

pub(crate) struct Request {
    pub call: ToolCall,
    /// The ticket of a [`Response::Question`] about this call, and whether the user said yes.
    pub answer: Option<(String, bool)>,
    /// Whether the client can put a question to its user.
    pub can_ask: bool,
    /// Set when the client withdraws the call.
    pub cancel: Cancel,
    /// Takes a line on how the call is getting on.
    pub progress: ProgressSender,
}

pub(crate) type ProgressSender = tokio::sync::mpsc::UnboundedSender<String>;

pub(crate) enum Response {
    Done(Content),
    Question { text: String, ticket: String },
}

struct Handler {
    hello: ServerConfig,
    tools: ListToolsResult,
    calls: mpsc::Sender<(Request, oneshot::Sender<Response>)>,
    cancel: Cancel,
}

/// Gives `respond` one call at a time, on this thread, until the input ends. Each tool comes with whether it only reads.
pub(crate) fn serve(
    tools: &[(ToolSpec, bool)],
    instructions: &str,
    cancel: &Cancel,
    mut respond: impl FnMut(Request) -> Response,
) -> Result<()> {
    let describe = |(spec, only_reads): &(ToolSpec, bool)| {
        let hints = json!({"readOnlyHint": only_reads});
        json!({"name": spec.name, "description": spec.description, "inputSchema": spec.parameters, "annotations": hints})
    };
    let tools = typed(tools.iter().map(describe).collect()).context("describe the tools")?;
    let hello = ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
        .with_server_info(typed(identity()).context("describe the server")?)
        .with_instructions(instructions);
    let (calls, received) = mpsc::channel();
    let open = cancel.child();
    let handler = Handler { hello, tools: ListToolsResult::with_all_items(tools), calls, cancel: open.clone() };
    std::thread::scope(|scope| {
        let protocol = scope.spawn(|| {
            let ended = net::wait(cancel, speak(handler));
            open.cancel();
            ended?
        });
        while !open.is_cancelled() {
            if let Ok((request, reply)) = received.recv_timeout(Cancel::POLL) {
                // The client may have gone.
                let _ = reply.send(respond(request));
            }
        }
        joined(protocol)
    })
}

async fn speak(handler: Handler) -> Result<()> {
    match handler.serve(rmcp::transport::stdio()).await {
        Ok(service) => service.waiting().await.map(drop).context("serve MCP"),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(error).context("begin the MCP session"),
    }
}

impl Handler {
    async fn submit(
        &self,
        call: &ToolCall,
        answer: Option<(String, bool)>,
        sent: &mut u32,
        context: &RequestContext<RoleServer>,
    ) -> Response {
        let asking = context.client_capabilities().and_then(|can| can.elicitation);
        let can_ask = asking.is_some_and(|modes| modes.form.is_some() || modes.url.is_none());
        let (reply, response) = oneshot::channel();
        let cancel = self.cancel.child();
        let (progress, lines) = tokio::sync::mpsc::unbounded_channel();
        let request = Request { call: call.clone(), answer, can_ask, cancel: cancel.clone(), progress };
        // If nobody takes it, `reply` is dropped, which is seen below.
        let _ = self.calls.send((request, reply));
        let response = with_progress(response, lines, sent, context);
        context.ct.run_until_cancelled(response).await.and_then(Result::ok).unwrap_or_else(|| {
            cancel.cancel();
            Response::Done(Content::error("The call was cancelled."))
        })
    }
}

/// Waits for `work`, and tells a client that has asked for it of each of `lines`. The latest is repeated while there is
/// no other, since a client may give up on a call that is silent. `sent` counts the notifications of the whole call.
async fn with_progress<T>(
    work: impl Future<Output = T>,
    mut lines: tokio::sync::mpsc::UnboundedReceiver<String>,
    sent: &mut u32,
    context: &RequestContext<RoleServer>,
) -> T {
    let Some(token) = context.meta.get_progress_token() else { return work.await };
    let mut work = std::pin::pin!(work);
    let mut latest = String::from("working");
    loop {
        tokio::select! {
            biased;
            Some(line) = lines.recv() => latest = line,
            done = &mut work => return done,
            () = tokio::time::sleep(HEARTBEAT) => {}
        }
        *sent += 1;
        if let Ok(notification) = typed(json!({"progressToken": token, "progress": *sent, "message": latest})) {
            // A client that has gone shows that by cancelling.
            let _ = context.peer.notify_progress(notification).await;
        }
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        self.hello.clone()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(self.tools.clone())
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = request.arguments.unwrap_or_default();
        let call = ToolCall { name: request.name.into(), arguments, ..ToolCall::default() };
        let mut answer =
            request.request_state.map(|ticket| (ticket, is_yes(&json!(request.input_responses)[QUESTION])));
        let mut sent = 0;
        loop {
            let (text, ticket) = match self.submit(&call, answer.take(), &mut sent, &context).await {
                Response::Done(content) => return typed(content.into_result()).map(CallToolResponse::Complete),
                Response::Question { text, ticket } => (text, ticket),
            };
            let form =
                json!({"mode": "form", "message": text, "requestedSchema": {"type": "object", "properties": {}}});
            let question = json!({"method": "elicitation/create", "params": form});
            // The stateless generation has no requests to the client, which sends the call again with the answer.
            if context.protocol_version().is_some_and(|used| used.as_str() >= ProtocolVersion::V_2026_07_28.as_str()) {
                let result = json!({"resultType": "input_required", "inputRequests": {QUESTION: question}, "requestState": ticket});
                return typed(result).map(CallToolResponse::InputRequired);
            }
            let asked = context.peer.send_request(ServerRequest::ElicitRequest(typed(question)?));
            let said = context.ct.run_until_cancelled(asked).await.and_then(Result::ok);
            answer = Some((ticket, is_yes(&json!(said))));
        }
    }
}

fn is_yes(elicited: &Value) -> bool {
    elicited["action"] == "accept"
}

fn typed<T: DeserializeOwned>(message: Value) -> Result<T, ErrorData> {
    serde_json::from_value(message).map_err(|error| ErrorData::internal_error(error.to_string(), None))
}
