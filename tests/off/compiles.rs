//! Crates that must compile, with no warning, whatever the backends.

use testkit::Program;

use crate::compiler::{rustc, rustc_with_facade_as};

const CHECK: &str = "--crate-type=lib --emit=metadata -Dwarnings";

#[test]
fn the_macros_need_no_prelude_std_or_unsafe_in_any_edition() {
    for edition in ["2018", "2021", "2024"] {
        rustc("strict.rs", &format!("{CHECK} --edition={edition}")).run().succeeded();
    }
}

#[test]
fn the_facade_may_be_renamed_or_reexported() {
    rustc_with_facade_as("prof", "renamed/lib.rs", CHECK).run().succeeded();
}

#[test]
fn public_types_have_the_same_auto_traits_under_every_backend() {
    rustc("auto_traits.rs", CHECK).run().succeeded();
}

#[test]
fn a_variable_used_only_in_a_macro_is_used_but_never_evaluated() {
    let built = rustc("unevaluated.rs", "-Dwarnings -Cdebuginfo=0").run().succeeded();
    let run = Program::new(built.path("unevaluated")).run().succeeded();
    assert_eq!((&*run.stdout, &*run.stderr), ("evaluated 0\n", ""));
}
