//! Finds the name by which the user's crate knows the facade.
//!
//! An attribute has no `$crate`. But it runs inside the compiler, whose command line names every
//! dependency, as `--extern prof=…/libanyprof-….rlib`. That holds however the name was chosen: in
//! the manifest, in the workspace, or by a build system other than Cargo.

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

const OWN_NAME: &str = "anyprof";

/// The facade's path, such as `::anyprof`.
pub fn path() -> TokenStream {
    static FROM_COMPILER: LazyLock<Option<String>> = LazyLock::new(from_command_line);
    let name = FROM_COMPILER.clone().or_else(guess_for_an_editor);
    let name = Ident::new(name.as_deref().unwrap_or(OWN_NAME), Span::call_site());
    quote!(::#name)
}

fn from_command_line() -> Option<String> {
    env::args_os().find_map(|argument| match argument.to_string_lossy() {
        // A command line that is too long for the system comes in a file.
        file if file.starts_with('@') => {
            fs::read_to_string(&file[1..]).ok()?.lines().find_map(name_in_argument)
        }
        argument => name_in_argument(&argument),
    })
}

fn name_in_argument(argument: &str) -> Option<String> {
    let (name, library) = argument.trim_start_matches("--extern=").split_once('=')?;
    let file = Path::new(library).file_name()?.to_str()?;
    let (stem, _hash) = file.strip_prefix("lib")?.split_once(['-', '.'])?;
    // Options may precede the name, as in `priv:prof`.
    identifier(name.rsplit(':').next()?).filter(|_| stem == OWN_NAME)
}

/// An editor expands macros with no compiler. It does name the package's folder, and the usual way
/// to rename a dependency is one line of a manifest there or above.
fn guess_for_an_editor() -> Option<String> {
    Path::new(&env::var_os("CARGO_MANIFEST_DIR")?).ancestors().find_map(|folder| {
        fs::read_to_string(folder.join("Cargo.toml")).ok()?.lines().find_map(name_in_manifest_line)
    })
}

fn name_in_manifest_line(line: &str) -> Option<String> {
    let line = line.replace(' ', "");
    let (name, details) = line.split_once("={")?;
    identifier(&name.replace('-', "_")).filter(|_| details.contains(r#"package="anyprof""#))
}

fn identifier(text: &str) -> Option<String> {
    let is_word = text.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    (is_word && text.starts_with(|first: char| !first.is_numeric())).then(|| text.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_facades_own_library_gives_its_name() {
        for (argument, expected) in [
            ("prof=/out/libanyprof-0a1b.rmeta", Some("prof")),
            ("--extern=priv:my_prof=out/libanyprof.rlib", Some("my_prof")),
            ("anyprof_core=/out/libanyprof_core-0a1b.rmeta", None),
            ("other=/libanyprof-0a1b/libother.rlib", None),
            ("link-arg=/out/libanyprof.a", None),
            ("--edition=2024", None),
        ] {
            assert_eq!(name_in_argument(argument).as_deref(), expected, "{argument}");
        }
    }

    #[test]
    fn an_editor_gets_the_name_from_a_line_of_the_manifest() {
        for (line, expected) in [
            (r#"my-prof = { version = "0.1", package = "anyprof" }"#, Some("my_prof")),
            (r#"# prof = { package = "anyprof" }"#, None),
            (r#"report = { package = "anyprof-report" }"#, None),
        ] {
            assert_eq!(name_in_manifest_line(line).as_deref(), expected, "{line}");
        }
    }
}
