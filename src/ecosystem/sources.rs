pub(crate) trait Sources: Sync {}
