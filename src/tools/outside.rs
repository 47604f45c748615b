//! A tool of an outside MCP server. It is judged as a command is: before it runs, and by what it changed.

use super::{Answer, Context, fitted, run_command};
use crate::gate::Stop;
use crate::types::ToolCall;
use crate::types::text::shell_word;

const OUTPUT_BYTES: usize = 30_000;

pub(super) fn run(context: &mut Context<'_, '_>, call: &ToolCall) -> Result<Answer, Stop> {
    let mut images = Vec::new();
    let text = run_command::gated(context, |context| {
        context.gate.permit(
            context.copy,
            &format!("{} {}", call.name, shell_word(&serde_json::json!(call.arguments).to_string())),
        )?;
        let content = context.servers.call(call, context.cancel)?;
        images = content.images;
        let text = context.copy.checkout.relative(&content.text);
        let text = fitted(context.copy, &text, OUTPUT_BYTES.min(context.context_budget * 9 / 10));
        Ok(if content.is_error { format!("Error: {text}") } else { text })
    })?;
    Ok(Answer { text, images })
}
