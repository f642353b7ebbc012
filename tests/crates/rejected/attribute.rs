use anyprof::profile;

#[profile]
pub const fn constant() {} // error: a `const fn` cannot be profiled

#[profile] // error: goes on a function with a body
pub struct Grid;

#[profile("name")] // error: a name belongs on one function
impl Grid {}

#[profile(range: true)] // error: `range:` applies to futures
pub fn synchronous() {}

#[profile]
pub fn wrong_result() -> u8 {
    "text" // error: mismatched types
}

#[profile]
pub async fn wrong_async_result() -> u8 {
    "text" // error: mismatched types
}

#[profile]
#[deny(unused_variables)]
pub async fn keeps_its_lints(
    unused: u8, // error: unused variable
) {
    let local = 1; // error: unused variable
}

pub fn the_items_are_still_there() -> Grid {
    constant();
    Grid
}
