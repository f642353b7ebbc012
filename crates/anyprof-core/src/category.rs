/// A group of sites, which filters can match and Nsight shows as a row.
///
/// The `category:` option takes one of these, a name, or a `(number, name)` pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Category<'a> {
    /// The NVTX category number. Without one, the backend picks a number for the name.
    pub number: Option<u32>,
    /// What people see.
    pub name: &'a str,
}

impl<'a> Category<'a> {
    /// A category known by name only.
    pub const fn named(name: &'a str) -> Self {
        Self { number: None, name }
    }

    /// A category with a fixed NVTX number.
    pub const fn numbered(number: u32, name: &'a str) -> Self {
        Self { number: Some(number), name }
    }
}
