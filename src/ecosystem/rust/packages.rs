use crate::ecosystem::packages::Packages;

pub(super) struct RustPackages;

impl Packages for RustPackages {}
