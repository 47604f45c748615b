pub(crate) trait Packages: Sync {}
