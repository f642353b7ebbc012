//! Compiles single files against the facade, which is far quicker than a Cargo build for each.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use testkit::Program;

pub const HAS_BACKENDS: bool = cfg!(feature = "custom");

/// The facade with all its syntax features, and with every backend or none.
pub static FACADE: LazyLock<PathBuf> = LazyLock::new(|| {
    if HAS_BACKENDS {
        // This finds what the running test was built from, and builds nothing.
        facade_from("test --no-run --test off --all-features")
    } else {
        facade_from("build --release -p anyprof --features attributes,ufmt,cuda,tracing")
    }
});

pub fn cargo(arguments: &str) -> String {
    let mut cargo = Command::new(env!("CARGO"));
    // Build scripts watch some of these, and would run again.
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("CARGO_PKG")) {
        cargo.env_remove(name);
    }
    let output = cargo.args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn facade_from(command: &str) -> PathBuf {
    let messages = json_lines(&cargo(&format!("{command} --message-format=json")));
    let is_facade = |message: &&Value| {
        message["reason"] == "compiler-artifact" && message["target"]["name"] == "anyprof"
    };
    let files = messages.iter().find(is_facade).unwrap()["filenames"].as_array().unwrap();
    // The library may be listed by its copy one folder up, away from its dependencies.
    Path::new(files.last().unwrap().as_str().unwrap()).with_extension("rlib")
}

pub fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("crates").join(name)
}

pub fn rustc_path() -> PathBuf {
    Path::new(env!("CARGO")).with_file_name("rustc")
}

/// `rustc` on a file of `tests/crates`, which knows the facade as `name`.
pub fn rustc_with_facade_as(name: &str, file: &str, options: &str) -> Program {
    let dependencies = format!("dependency={}", FACADE.parent().unwrap().display());
    Program::new(rustc_path())
        .env("CARGO_MANIFEST_DIR", source(file).parent().unwrap())
        .arg(source(file))
        .args(["--edition=2024"].into_iter().filter(|_| !options.contains("--edition")))
        .args(["-L", &dependencies, "--extern", &format!("{name}={}", FACADE.display())])
        .args(options.split_whitespace())
}

pub fn rustc(file: &str, options: &str) -> Program {
    rustc_with_facade_as("anyprof", file, options)
}

/// The option that links a library built earlier.
pub fn external(name: &str, library: &Path) -> [String; 2] {
    ["--extern".to_owned(), format!("{name}={}", library.display())]
}
