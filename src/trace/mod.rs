//! A journal, retold as a web page or as OpenTelemetry spans.

mod otlp;
mod page;
mod timeline;

pub(crate) use otlp::export;
pub(crate) use page::page;
