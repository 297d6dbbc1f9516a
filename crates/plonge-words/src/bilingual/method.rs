//! The two ways to fit a shared space.

/// Names the method of a [`BilingualRun`].
pub trait Method {
    const NAME: &'static str;
    const IS_CCA: bool;
}

/// Canonical correlation analysis.
pub struct Cca;

/// The best rotation of one space onto the other.
pub struct Procrustes;

impl Method for Cca {
    const NAME: &'static str = "cca";
    const IS_CCA: bool = true;
}

impl Method for Procrustes {
    const NAME: &'static str = "procrustes";
    const IS_CCA: bool = false;
}
