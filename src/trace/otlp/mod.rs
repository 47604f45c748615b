//! Sends a run to OpenTelemetry collectors, over HTTP.

mod collector;
mod content;
mod conventions;
mod span;
mod wire;

use std::path::Path;

use collector::Collector;
use conventions::Tracer;
use span::{Attributes, Caller, Value};

use super::timeline::moments;
use crate::config::Env;
use crate::journal::read_folder;
use crate::types::secrets::comma_pairs;
use crate::types::{Cancel, Event, Observer, Result};

/// With their content, this many spans stay well within the request sizes that collectors take.
const SPANS_IN_A_REQUEST: usize = 64;

/// Sends what the journal in `folder` has gained since the run last ended. A failure is only ever a warning.
pub(crate) fn export(folder: &Path, env: &Env, observer: &dyn Observer, cancel: &Cancel) {
    let caller = env.get("TRACEPARENT").and_then(Caller::parse);
    if caller.is_some_and(|caller| !caller.is_sampled) {
        return;
    }
    for collector in Collector::all(env) {
        if let Err(error) = collector.and_then(|collector| send(folder, env, caller, &collector, cancel)) {
            observer.see(Event::Warning(&format!("the trace was not sent: {error}")));
        }
    }
}

fn send(folder: &Path, env: &Env, caller: Option<Caller>, collector: &Collector, cancel: &Cancel) -> Result<()> {
    let entries = read_folder(folder)?;
    let spans = Tracer::new(&entries, caller, collector)?.spans(&moments(&entries)?);
    let resource = resource(env);
    collector.send(
        spans.chunks(SPANS_IN_A_REQUEST).map(|spans| collector.encoding.encode(&resource, spans)).collect(),
        cancel,
    )
}

fn resource(env: &Env) -> Attributes {
    let mut all = std::collections::BTreeMap::from([
        ("service.name".to_owned(), env!("CARGO_PKG_NAME").to_owned()),
        ("service.version".to_owned(), env!("CARGO_PKG_VERSION").to_owned()),
    ]);
    all.extend(comma_pairs(env.get("OTEL_RESOURCE_ATTRIBUTES").unwrap_or_default()));
    all.extend(env.get("OTEL_SERVICE_NAME").map(|name| ("service.name".into(), name.into())));
    all.into_iter().map(|(name, value)| (name, Value::Text(value))).collect()
}
