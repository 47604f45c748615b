use crate::ecosystem::sources::Sources;

pub(super) struct RustSources;

impl Sources for RustSources {}
