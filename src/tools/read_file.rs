use super::{Answer, Arguments, Kind, Reading, Run, Tool, file};
use crate::edit::{decode, numbered};
use crate::gate::Stop;
use crate::types::Image;
use crate::types::limits::SHOWN_PICTURE_BYTES;
use crate::types::secrets::redact;
use crate::types::text::count;

/// A read with no end is a look around, so it gets less room than a range that was asked for.
const OPEN_ENDED_BYTES: usize = 12_000;
const RANGE_BYTES: usize = 32_000;
pub(super) const LINE_BYTES: usize = 2000;

pub(super) const TOOL: Tool = Tool {
    name: "read_file",
    description: include_str!("../prompts/tools/read_file.md"),
    parameters: &[
        Kind::Text.required("path"),
        Kind::Number.optional("start_line").or_named("offset"),
        Kind::Number.optional("end_line"),
        Kind::Number.unlisted("limit"),
    ],
    run: Run::Reads(run),
};

fn run(reading: &Reading<'_, '_>, arguments: &Arguments<'_>) -> Result<Answer, Stop> {
    let target = reading.copy.locate_file(arguments.text("path"))?;
    let bytes = file::read(reading.copy, &target)?;
    if let Some(image) = Image::of(&bytes) {
        if bytes.len() > SHOWN_PICTURE_BYTES {
            let size = count(bytes.len(), "byte");
            return Ok(
                format!("{} is a picture of {size}, too large to show. Read a smaller copy.", target.name).into()
            );
        }
        return Ok(Answer { text: format!("{} is a picture.", target.name), images: vec![image] });
    }
    let bytes = file::as_shown(&target.name, &bytes);
    let Some(text) = decode(&bytes) else {
        return Ok(format!("{} is a binary file of {}.", target.name, count(bytes.len(), "byte")).into());
    };
    // Before lines are numbered or cut, which would disguise a secret.
    let text = redact(&text);
    let total = text.lines().count();
    let start = arguments.number("start_line").unwrap_or(1).max(1);
    let by_limit = arguments.number("limit").map(|lines| (start - 1).saturating_add(lines));
    let end = arguments.number("end_line").into_iter().chain(by_limit).min();
    let (last, context_budget) = end.map_or((total, OPEN_ENDED_BYTES), |end| (end.min(total), RANGE_BYTES));
    let context_budget = context_budget.min(reading.context_budget.saturating_sub(LINE_BYTES + 200));
    if start > last {
        return Ok(format!("Nothing to show: {} has {}.", target.name, count(total, "line")).into());
    }
    let mut shown = String::new();
    for (number, line) in (1..=last).zip(text.lines()).skip(start - 1) {
        if shown.len() > context_budget {
            return Ok(format!("{shown}[cut: the file has {total} lines; go on with start_line={number}]").into());
        }
        let kept = line.floor_char_boundary(LINE_BYTES);
        shown += &numbered(number, &line[..kept]);
        if kept < line.len() {
            shown += &format!("[… {} bytes cut]", line.len() - kept);
        }
        shown.push('\n');
    }
    Ok(shown.into())
}
