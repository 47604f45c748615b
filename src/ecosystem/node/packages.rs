use crate::ecosystem::packages::Packages;

pub(super) struct NodePackages;

impl Packages for NodePackages {}
