//! A value for each side of a comparison.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sides<T> {
    /// What is compared with.
    pub base: T,
    /// What is judged.
    pub new: T,
}

impl<T> Sides<T> {
    pub fn map<'a, U>(&'a self, change: impl Fn(&'a T) -> U) -> Sides<U> {
        Sides { base: change(&self.base), new: change(&self.new) }
    }
}
