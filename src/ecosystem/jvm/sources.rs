use crate::ecosystem::sources::Sources;

pub(super) struct JvmSources;

impl Sources for JvmSources {}
