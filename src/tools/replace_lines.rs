use super::unseen::Typed;
use super::{Arguments, Context, Kind, Run, Tool, file, unseen};
use crate::edit::{self, decode};
use crate::gate::Stop;

/// On each side of a range, to recognise it by.
const NEIGHBOURS: usize = 2;

pub(super) const TOOL: Tool = Tool {
    name: "replace_lines",
    description: include_str!("../prompts/tools/replace_lines.md"),
    parameters: &[
        Kind::Text.required("path"),
        Kind::Number.required("start_line"),
        Kind::Number.required("end_line"),
        Kind::Text.required("content"),
    ],
    run: Run::Acts(run),
};

fn run(context: &mut Context<'_, '_>, arguments: &Arguments<'_>) -> Result<String, Stop> {
    let copy = &mut *context.copy;
    let target = copy.locate_file(arguments.text("path"))?;
    let before = file::read(copy, &target)?;
    let mut range = ["start_line", "end_line"].map(|name| arguments.number(name).unwrap_or_default());
    if !target.is_scratch && context.tree_at_reply != copy.tree() {
        let [seen, now] = [context.tree_at_reply, copy.tree()].map(|tree| copy.store.read(tree, &target.name));
        if let (Some(seen), Some(now)) = (seen?, now?) {
            let [seen, now] = [&seen, &now].map(|bytes| file::as_shown(&target.name, bytes));
            range = renumber(&seen, &now, range).ok_or_else(|| {
                Stop::Refused(format!(
                    "Not applied: an earlier call in this reply moved or changed these lines of {}. Use edit_file, or \
                     read the file again.",
                    target.name
                ))
            })?;
        }
    }
    let content = arguments.text("content");
    let edited = file::edit_as_shown(&target.name, &before, |shown| {
        let edited = edit::replace_lines(shown, range[0], range[1], content)?;
        unseen::require_no_cut_line(&target, shown, &edited.bytes)?;
        unseen::require_no_loss(copy, context.history, &target, [shown, &edited.bytes], Typed::Part(content))?;
        Ok(edited)
    })?;
    file::save(context.gate, copy, &target, Some(&before), edited)
}

/// Where lines of the file that the model saw are now, if that is beyond doubt.
fn renumber(seen: &[u8], now: &[u8], [start, end]: [usize; 2]) -> Option<[usize; 2]> {
    if seen == now {
        return Some([start, end]);
    }
    let seen = decode(seen)?;
    let now = decode(now)?;
    let seen: Vec<_> = seen.lines().collect();
    let now: Vec<_> = now.lines().collect();
    let same_head = seen.iter().zip(&now).take_while(|(a, b)| a == b).count();
    let same_tail = seen.iter().rev().zip(now.iter().rev()).take_while(|(a, b)| a == b).count();
    let shifted = |line: usize| line.checked_add(now.len())?.checked_sub(seen.len());
    match (end <= same_head, start > seen.len() - same_tail) {
        (true, false) => Some([start, end]),
        (false, true) => Some([shifted(start)?, shifted(end)?]),
        (false, false) => between_changes(&seen, &now, [start, end]),
        // Among repeated lines both can hold, and then nothing tells which was meant.
        (true, true) => None,
    }
}

/// Finds the range by its text and its neighbours', which must occur once in the file, both then and now.
fn between_changes(seen: &[&str], now: &[&str], [start, end]: [usize; 2]) -> Option<[usize; 2]> {
    if start == 0 || start > end || end > seen.len() {
        return None;
    }
    let first = start.saturating_sub(NEIGHBOURS + 1);
    let passage = &seen[first..seen.len().min(end + NEIGHBOURS)];
    let only_place = |lines: &[&str]| {
        let mut places = lines.windows(passage.len()).enumerate().filter(|(_, window)| *window == passage);
        let (place, _) = places.next()?;
        if places.next().is_none() { Some(place) } else { None }
    };
    only_place(seen)?;
    let place = only_place(now)?;
    Some([start, end].map(|line| line - first + place))
}
