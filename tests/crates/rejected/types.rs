use anyprof::*;

pub struct Opaque;

pub fn wrong_types(number: u32) {
    profile_scope!("{}", Opaque); // error: `Opaque` doesn't implement `std::fmt::Display`
    profile_scope!(number); // error: str_or_profile_event
    profile_log!(Opaque); // error: str_or_profile_event
    profile_scope!(category: number, "a"); // error: profile_category
    profile_scope!(color: "red", "a"); // error: Color
    profile_scope!(when: number, "a"); // error: mismatched types
    profile_log!(level: 1, "a"); // error: mismatched types
    profile_plot!("a", "b"); // error: Value
    profile_value!(Opaque); // error: Value
    profile_ulog!("{}", 1.5f32); // error: uDisplay
    let _ = profile_future!(number, "a"); // error: is not a future
}

pub fn moved(name: String) {
    drop(name);
    profile_scope!("{name}"); // error: moved value
}

#[profile("{name}")]
pub async fn consumed(name: String) {
    drop(name);
    drop(name); // error: moved value
}

#[profile("{}", name.into_boxed_str())] // error: moved value
pub async fn consumed_by_its_name(name: String) {
    drop(name);
}

pub const fn constant() {
    profile_frame!(); // error: cannot call non-const
}
