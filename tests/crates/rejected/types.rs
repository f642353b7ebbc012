use anyprof::*;

pub struct Opaque;

pub fn wrong_types(number: u32) {
    profile_scope!("{}", Opaque); // error: `Opaque` doesn't implement `std::fmt::Display`
    profile_scope!(number); // error: a number is not text; format it
    profile_text!(number); // error: format it, as in `"{n}"`, or use `profile_value!(n)`
    profile_text!(&1.5); // error: a number is not text
    profile_text!(42); // error: a number is not text
    profile_log!(number + 1); // error: a number is not text
    profile_scope!(parent: number, "a"); // error: mismatched types
    profile_log!(Opaque); // error: str_or_profile_event
    profile_scope!(category: number, "a"); // error: profile_category
    profile_scope!(color: "red", "a"); // error: Color
    profile_scope!(when: number, "a"); // error: mismatched types
    profile_log!(level: 1, "a"); // error: mismatched types
    profile_plot!("a", "b"); // error: `&str` is not a number or a `Duration`; for text, use `profile_text!`
    profile_value!(Opaque); // error: `Opaque` is not a number
    profile_value!("flop", "b"); // error: is not a number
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
