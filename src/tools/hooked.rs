//! A call between its hooks.

use super::{Answer, Context};
use crate::gate::{Hooks, Review, Stop};
use crate::journal::Held;
use crate::types::ToolCall;
use crate::types::text::list;

pub(super) fn hooked(
    context: &mut Context<'_, '_>,
    call: &ToolCall,
    act: impl FnOnce(&mut Context<'_, '_>) -> Result<Answer, Stop>,
) -> Result<Answer, Stop> {
    if let Some(held) = context.effects.held.take_if(|held| held.by_hook) {
        let admitted = context.gate.admit_tree(context.copy, &held.tree);
        return with_the_hooks_change(context, held.output.into(), admitted);
    }
    if context.effects.held.is_none() {
        require_no_block(context.hooks, call)?;
    }
    let mut answer = act(context)?;
    let Some(hooks) = context.hooks else { return Ok(answer) };
    let Some(complaints) = hooks.after_tool(&mut context.copy.checkout, call, &answer.text)? else { return Ok(answer) };
    answer.text += &complaints;
    let admitted = context.admit_changes(&mut answer.text);
    with_the_hooks_change(context, answer, admitted)
}

pub(crate) fn require_no_block(hooks: Option<&Hooks>, call: &ToolCall) -> Result<(), Stop> {
    let Some(hooks) = hooks else { return Ok(()) };
    hooks.before_tool(call)?.map_or(Ok(()), |why| Err(Stop::Refused(why)))
}

fn with_the_hooks_change(
    context: &mut Context<'_, '_>,
    mut answer: Answer,
    admitted: Result<Review, Stop>,
) -> Result<Answer, Stop> {
    match admitted {
        Ok(admitted) if admitted.paths.is_empty() => {}
        Ok(admitted) => {
            answer.text += &format!("\nA hook then changed {}.{}", list(&admitted.paths, 20), admitted.amendment)
        }
        Err(Stop::Refused(why) | Stop::Rejected(why)) => {
            answer.text += &format!("\nWhat a hook then changed was undone: {why}")
        }
        Err(stop) => {
            if let Stop::Wait { tree: Some(tree), .. } = &stop {
                context.effects.held = Some(Held { tree: tree.clone(), output: answer.text, by_hook: true });
            }
            return Err(stop);
        }
    }
    Ok(answer)
}
