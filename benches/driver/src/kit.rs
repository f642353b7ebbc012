//! The kit: one folder with this driver, the stripped programs and Tracy's capture tool.
//!
//! Only building it needs Cargo and the repository. It can be copied to any other x86-64 Linux
//! machine whose C library is at least as new, and run there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde::Deserialize;

use crate::shell::{Result, output_of};

/// Says what the kit was built from, and shows the driver that it lies in one.
const LABEL_FILE: &str = "built-from.txt";

/// The folder `benches`, on the machine that built this driver.
pub fn benches() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

pub fn cargo(arguments: &str) -> Command {
    let mut cargo = Command::new("cargo");
    cargo.current_dir(benches()).args(arguments.split(' '));
    cargo
}

/// The path of a pinned tool, which is fetched if need be.
pub fn pinned_tool(name: &[&str]) -> Result<PathBuf> {
    Ok(output_of(Command::new(benches().join("../scripts/tools")).args(name))?.trim().into())
}

/// One program with one backend, so that dispatch is what an application with that one gets.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Program {
    pub feature: &'static str,
    pub name: &'static str,
}

/// The example that is a package of its own.
pub const RAPIER: Program = Program { feature: "recorder", name: "rapier-example" };

pub struct Kit {
    pub folder: PathBuf,
}

impl Kit {
    /// The kit that this driver was copied into, if it was.
    pub fn around_the_driver() -> Option<Self> {
        let folder = env::current_exe().ok()?.parent()?.to_owned();
        folder.join(LABEL_FILE).exists().then_some(Self { folder })
    }

    pub fn in_the_repository() -> Self {
        Self { folder: benches().join("../target/bench-kit") }
    }

    pub fn path(&self, Program { feature, name }: Program) -> PathBuf {
        self.folder.join(format!("{name}-{}", if feature.is_empty() { "off" } else { feature }))
    }

    pub fn capture_tool(&self) -> PathBuf {
        self.folder.join("tracy-capture")
    }

    /// The compiler and the commit.
    pub fn label(&self) -> Result<String> {
        Ok(fs::read_to_string(self.folder.join(LABEL_FILE))?.trim().to_owned())
    }

    /// Replaces the kit with one of just these programs, so that none in it is stale.
    pub fn build(&self, programs: &BTreeSet<Program>) -> Result<()> {
        if self.folder.exists() {
            fs::remove_dir_all(&self.folder)?;
        }
        fs::create_dir_all(&self.folder)?;
        let (rapier, ours): (Vec<Program>, Vec<_>) = programs.iter().partition(|&&p| p == RAPIER);
        for programs in ours.chunk_by(|a, b| a.feature == b.feature) {
            self.add(programs, "--package programs")?;
        }
        if !rapier.is_empty() {
            self.add(&rapier, "--manifest-path ../examples/rapier/Cargo.toml")?;
        }
        if programs.iter().any(|program| program.feature == "tracy") {
            strip(&pinned_tool(&["tracy"])?, &self.capture_tool())?;
        }
        strip(&env::current_exe()?, &self.folder.join("run"))?;

        let rustc = output_of(Command::new("rustc").current_dir(benches()).arg("--version"))?;
        let mut label = rustc.split(" (").next().unwrap_or_default().to_owned();
        let describe = ["describe", "--always", "--dirty"];
        if let Ok(commit) = output_of(Command::new("git").current_dir(benches()).args(describe)) {
            label += &format!(", from commit {}", commit.trim());
        }
        Ok(fs::write(self.folder.join(LABEL_FILE), label)?)
    }

    /// Builds programs that have the same feature, and copies them from where Cargo says they are.
    fn add(&self, programs: &[Program], package: &str) -> Result<()> {
        #[derive(Deserialize)]
        struct Artifact {
            executable: PathBuf,
        }

        let feature = programs[0].feature;
        let names: Vec<_> = programs.iter().map(|program| program.name).collect();
        eprintln!("building {} with the features [{feature}]", names.join(", "));
        let mut build = cargo("build --release --message-format json-render-diagnostics");
        build.args(package.split(' ')).args(["--features", feature]);
        let messages = output_of(build.args(names.iter().flat_map(|name| ["--bin", name])))?;
        let artifacts = messages.lines().filter_map(|line| serde_json::from_str(line).ok());
        let built: Vec<PathBuf> = artifacts.map(|Artifact { executable }| executable).collect();
        for &program in programs {
            let path = built.iter().find(|path| path.ends_with(program.name));
            strip(path.ok_or(format!("Cargo built no {}", program.name))?, &self.path(program))?;
        }
        Ok(())
    }
}

/// Copies a program without its symbols, but for those whose size is measured.
fn strip(from: &Path, to: &Path) -> Result<()> {
    let options = ["--strip-all", "--wildcard", "--keep-symbol=code_size_*", "-o"];
    output_of(Command::new("strip").args(options).arg(to).arg(from)).map(drop)
}
