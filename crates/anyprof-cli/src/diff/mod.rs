//! What changed between two builds.
//!
//! The comparison goes in steps, each in its own module: which sites are the same ([`identity`]),
//! the tree that both sides share ([`shared_tree`]), each run's figures in it ([`totals`]), and the
//! zones that only changed their caller ([`moves`]). Then [`judge`] sets each row against the
//! threshold and the [`noise`], [`causes`] says why, and [`text`] prints it.

mod causes;
mod comparison;
mod identity;
mod judge;
mod moves;
mod noise;
mod shared_tree;
mod sides;
pub mod text;
mod totals;

pub use self::comparison::Comparison;
pub use self::judge::{Judgement, Metric, Rules, Verdict};
pub use self::sides::Sides;
