//! Crates that must compile, with no warning, whatever the backends.

use testkit::Program;

use crate::compiler::{compile, rustc};

const CHECK: &str = "--crate-type=lib --emit=metadata -Dwarnings";

#[test]
fn the_macros_need_no_prelude_std_or_unsafe_in_any_edition() {
    for edition in ["2018", "2021", "2024"] {
        rustc("strict.rs", &format!("{CHECK} --edition={edition}")).run().succeeded();
    }
}

#[test]
fn no_expansion_trips_a_lint_of_clippys() {
    let options = format!("{CHECK} -Dclippy::pedantic -Dclippy::nursery");
    compile("clippy-driver", "anyprof", "pedantic.rs", &options).run().succeeded();
}

#[test]
fn the_attribute_keeps_the_order_of_drops_in_any_edition() {
    for edition in ["2018", "2021", "2024"] {
        let options = format!("-Dwarnings -Cdebuginfo=0 --edition={edition}");
        let built = rustc("drop_order.rs", &options).run().succeeded();
        let run = Program::new(built.path("drop_order")).env("ANYPROF", "recorder").run();
        assert!(run.succeeded().stdout.ends_with("runs are alike\n"));
    }
}

#[test]
fn a_function_may_return_a_future_in_any_way() {
    rustc("returned_futures.rs", CHECK).run().succeeded();
}

#[test]
fn the_facade_may_be_renamed_or_reexported() {
    compile("rustc", "prof", "renamed.rs", CHECK).run().succeeded();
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
