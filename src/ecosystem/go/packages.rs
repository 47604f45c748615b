use crate::ecosystem::packages::Packages;

pub(super) struct GoPackages;

impl Packages for GoPackages {}
