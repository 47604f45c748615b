use serde_json::{Value, json};

use super::{Arguments, Context, Kind, Run, Tool};
use crate::gate::Stop;
use crate::types::PlanStep;
use crate::types::text::headline;

const MOST_STEPS: usize = 50;
const FIELDS: [&str; 3] = ["text", "files", "done"];

pub(super) const TOOL: Tool = Tool {
    name: "update_plan",
    description: include_str!("../prompts/tools/update_plan.md"),
    parameters: &[Kind::List(step_schema).required("steps")],
    run: Run::Acts(run),
};

fn step_schema() -> Value {
    let files = json!({"type": "array", "items": {"type": "string"}});
    let properties = json!({"text": {"type": "string"}, "files": files, "done": {"type": "boolean"}});
    json!({"type": "object", "properties": properties, "required": ["text"]})
}

fn run(context: &mut Context<'_, '_>, arguments: &Arguments<'_>) -> Result<String, Stop> {
    let read = |step: &Value| match step {
        Value::Object(fields) => {
            let given = fields.clone().into_iter().filter(|(_, value)| !value.is_null());
            serde_json::from_value(Value::Object(given.collect()))
        }
        text => serde_json::from_value(json!({"text": text})),
    };
    let given = arguments.value("steps");
    let mut fields = given.as_array().into_iter().flatten().filter_map(Value::as_object).flatten();
    if let Some((name, _)) = fields.find(|(name, value)| !FIELDS.contains(&name.as_str()) && !value.is_null()) {
        return Err(Stop::Refused(format!("Each step is {{text, files?, done?}}, with no `{}`.", headline(name, 80))));
    }
    let steps: Result<Vec<PlanStep>, _> = given.as_array().into_iter().flatten().map(read).collect();
    let steps = steps.map_err(|error| Stop::Refused(format!("Each step is {{text, files?, done?}}: {error}")))?;
    if steps.len() > MOST_STEPS {
        return Err(Stop::Refused(format!("A plan has at most {MOST_STEPS} steps.")));
    }
    context.effects.new_plan = Some(steps);
    Ok("Recorded.".into())
}
