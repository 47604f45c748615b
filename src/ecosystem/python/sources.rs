use crate::ecosystem::sources::Sources;

pub(super) struct PythonSources;

impl Sources for PythonSources {}
