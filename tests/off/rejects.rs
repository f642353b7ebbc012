//! Mistakes that must fail to compile, for the same reason whatever the backends.
//!
//! In the files, a line that must get an error ends in `// error: some of its words`.

use serde_json::Value;

use crate::compiler::{json_lines, rustc, source};

/// The line of the user's file that a span lies on, or was expanded from.
fn line_in(file: &str, span: &Value) -> Option<usize> {
    if span["file_name"].as_str()?.ends_with(file) {
        return Some(span["line_start"].as_u64()? as usize);
    }
    line_in(file, &span["expansion"]["span"])
}

#[track_caller]
fn fails_as_marked(file: &str) {
    let options = "--crate-type=lib --emit=metadata --error-format=json";
    let messages = json_lines(&rustc(file, options).run().exited_with(1).stderr);
    let errors = messages.iter().filter(|message| message["level"] == "error");
    let located = errors.filter_map(|error| {
        let mut spans: Vec<_> = error["spans"].as_array()?.iter().collect();
        spans.sort_by_key(|span| span["is_primary"] != true);
        spans.first()?;
        let line = spans.into_iter().find_map(|span| line_in(file, span));
        Some((line.unwrap_or(0), error["rendered"].as_str()?))
    });
    let errors: Vec<_> = located.collect();

    let text = std::fs::read_to_string(source(file)).unwrap();
    let marked =
        |(line, number): (&str, usize)| Some((number, line.split_once("// error: ")?.1.to_owned()));
    let marks: Vec<_> = text.lines().zip(1..).filter_map(marked).collect();
    for (line, error) in &errors {
        assert!(marks.iter().any(|mark| mark.0 == *line), "unexpected: {error}");
    }
    for (line, words) in &marks {
        // Only the heading, since the rest quotes the mark itself.
        let says = |error: &str| error.lines().next().unwrap().contains(words);
        let found = errors.iter().any(|(at, error)| at == line && says(error));
        assert!(found, "{file}:{line} should say {words:?}: {errors:#?}");
    }
}

#[test]
fn a_typo_in_any_macro_is_an_error() {
    fails_as_marked("rejected/typos.rs");
}

#[test]
fn arguments_of_the_wrong_type_are_errors() {
    fails_as_marked("rejected/types.rs");
}

#[test]
fn an_option_in_the_wrong_place_is_an_error_that_says_so() {
    fails_as_marked("rejected/options.rs");
    fails_as_marked("rejected/syntax.rs");
}

#[test]
fn a_zone_cannot_leave_its_thread() {
    fails_as_marked("rejected/threads.rs");
}

#[test]
fn errors_under_the_attribute_point_at_the_users_code() {
    fails_as_marked("rejected/attribute.rs");
}

#[test]
fn a_half_typed_body_gets_only_the_compilers_own_error() {
    fails_as_marked("rejected/half_typed.rs");
}
