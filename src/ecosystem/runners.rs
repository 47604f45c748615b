pub(crate) trait Runners: Sync {}
