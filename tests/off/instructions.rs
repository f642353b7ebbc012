//! The machine code of instrumented functions, beside that of the same functions left plain.

use std::collections::BTreeMap;

use testkit::Finished;

use crate::compiler::{HAS_BACKENDS, external, rustc};

/// The instructions of each function whose name starts with `case_`.
type Functions = BTreeMap<String, Vec<String>>;

fn functions(built: &Finished, file: &str) -> Functions {
    let assembly = std::fs::read_to_string(built.path(file)).unwrap();
    let (mut functions, mut current) = (Functions::new(), None);
    for line in assembly.lines() {
        match line.strip_suffix(':').map(|label| label.trim_start_matches('_')) {
            Some(name) if name.starts_with("case_") => current = Some(name),
            Some(_) => {}
            None if line.contains(".cfi_endproc") => current = None,
            None if line.trim_start().starts_with('.') => {}
            None => {
                if let Some(name) = current {
                    functions.entry(name.to_owned()).or_default().push(without_labels(line));
                }
            }
        }
    }
    functions
}

/// Local labels are numbered across the whole file, and a destructor is named after its type.
fn without_labels(instruction: &str) -> String {
    let is_label = |word: &str| [".L", "LBB", "drop_glue"].iter().any(|mark| word.contains(mark));
    let words = instruction.split_whitespace();
    words.map(|word| if is_label(word) { "label" } else { word }).collect::<Vec<_>>().join(" ")
}

/// The functions of a crate, which also calls into a second one.
fn compiled(cfg: &str) -> Functions {
    let options = format!("--crate-type=lib -Copt-level=3 --cfg={cfg}");
    let callee = rustc("instructions/callee.rs", &options).run().succeeded();
    let caller = rustc("instructions/caller.rs", &format!("{options} --emit=asm"));
    let caller = caller.args(external("callee", &callee.path("libcallee.rlib")));
    functions(&caller.run().succeeded(), "caller.s")
}

/// With backends every case differs, which shows that the comparison can fail.
#[test]
fn instrumented_code_is_the_plain_code_exactly_when_there_is_no_backend() {
    let (plain, instrumented) = (compiled("plain"), compiled("instrumented"));
    assert_eq!(plain.len(), 14, "{plain:#?}");
    let surprises: Vec<_> = plain
        .iter()
        .filter(|(name, instructions)| (instrumented[*name] == **instructions) == HAS_BACKENDS)
        .map(|(name, instructions)| (name, instructions, &instrumented[name]))
        .collect();
    assert!(surprises.is_empty(), "{surprises:#?}");
}
