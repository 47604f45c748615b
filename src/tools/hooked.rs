//! A call between its hooks.

use super::{Answer, Context};
use crate::gate::{Admitted, Stop};
use crate::journal::Held;
use crate::types::ToolCall;
use crate::types::text::list;

pub(crate) fn hooked(
    context: &mut Context<'_, '_>,
    call: &ToolCall,
    act: impl FnOnce(&mut Context<'_, '_>) -> Result<Answer, Stop>,
) -> Result<Answer, Stop> {
    if let Some(held) = context.held.take_if(|held| held.by_hook) {
        let admitted = context.gate.admit_tree(&held.tree);
        return with_the_hooks_change(context, held.output.into(), admitted);
    }
    if context.held.is_none() {
        context.gate.before_tool(call)?;
    }
    let mut answer = act(context)?;
    let Some(complaints) = context.gate.after_tool(call, &answer.text)? else { return Ok(answer) };
    answer.text += &complaints;
    let admitted = context.gate.admit_changes();
    with_the_hooks_change(context, answer, admitted)
}

fn with_the_hooks_change(
    context: &mut Context<'_, '_>,
    mut answer: Answer,
    admitted: Result<Admitted, Stop>,
) -> Result<Answer, Stop> {
    match admitted {
        Ok(admitted) if admitted.paths.is_empty() => {}
        Ok(admitted) => answer.text += &format!("\nA hook then changed {}.", list(&admitted.paths, 20)),
        Err(Stop::Refused(why) | Stop::Rejected(why)) => {
            answer.text += &format!("\nWhat a hook then changed was undone: {why}")
        }
        Err(stop) => {
            if let Stop::Wait { tree: Some(tree), .. } = &stop {
                context.held = Some(Held { tree: tree.clone(), output: answer.text, by_hook: true });
            }
            return Err(stop);
        }
    }
    Ok(answer)
}
