//! Compiles single files against the facade, which is far quicker than a Cargo build for each.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use testkit::Program;

pub const HAS_BACKENDS: bool = cfg!(feature = "custom");

/// The facade with all its syntax features, and with every backend or none.
static FACADE: LazyLock<Build> = LazyLock::new(|| {
    let syntax = "attributes,cuda,locks,tracing,ufmt";
    if HAS_BACKENDS {
        // Under `scripts/test` this is the build of the running test, so nothing is compiled.
        let sampling = if cfg!(feature = "tracy-sampling") { ",tracy-sampling" } else { "" };
        let features = format!("{syntax},custom,fine,nvtx,recorder,tracy{sampling}");
        Build::of(&format!("test --no-run --workspace --test off --features {features}"))
    } else {
        Build::of(&format!("build --release --package anyprof --features {syntax}"))
    }
});

/// Cargo's own account of what it built, and where that is.
pub struct Build {
    pub artifacts: Vec<Value>,
}

impl Build {
    pub fn of(command: &str) -> Self {
        let mut cargo = Command::new(env!("CARGO"));
        // Build scripts watch some of these, and would run again.
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("CARGO_PKG")) {
            cargo.env_remove(name);
        }
        let output = cargo.args(command.split(' ')).arg("--message-format=json").output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let mut artifacts = json_lines(&String::from_utf8(output.stdout).unwrap());
        artifacts.retain(|message| message["reason"] == "compiler-artifact");
        Self { artifacts }
    }

    /// The compiler's options for a crate that knows the facade as `name`.
    pub fn facade_as(&self, name: &str) -> Vec<String> {
        let facade = self.artifacts.iter().find(|built| built["target"]["name"] == "anyprof");
        // The code and the metadata may be in separate files.
        let libraries = files(facade.unwrap()).flat_map(|file| external(name, file));
        let all_files = self.artifacts.iter().flat_map(files);
        let folders: BTreeSet<_> = all_files.map(|file| file.parent().unwrap()).collect();
        let search = folders.iter().map(|folder| format!("-Ldependency={}", folder.display()));
        libraries.chain(search).collect()
    }
}

fn files(artifact: &Value) -> impl Iterator<Item = &Path> {
    artifact["filenames"].as_array().unwrap().iter().map(|file| Path::new(file.as_str().unwrap()))
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("crates").join(name)
}

/// A program of the toolchain that built this test, such as `rustc`.
pub fn toolchain(program: &str) -> Program {
    Program::new(Path::new(env!("CARGO")).with_file_name(program))
}

/// `compiler` on a file of `tests/crates`, which knows the facade as `name`.
pub fn compile(compiler: &str, name: &str, file: &str, options: &str) -> Program {
    toolchain(compiler)
        .arg(source(file))
        .args(["--edition=2024"].into_iter().filter(|_| !options.contains("--edition")))
        .args(FACADE.facade_as(name))
        .args(options.split_whitespace())
}

pub fn rustc(file: &str, options: &str) -> Program {
    compile("rustc", "anyprof", file, options)
}

/// The option that links a library built earlier.
pub fn external(name: &str, library: &Path) -> [String; 2] {
    ["--extern".to_owned(), format!("{name}={}", library.display())]
}
