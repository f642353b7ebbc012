//! Projects that have a Tracy client of their own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use testkit::{Program, or_skip};

const WORKSPACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const ANYPROF: &str = concat!(
    "anyprof = { path = '",
    env!("CARGO_MANIFEST_DIR"),
    "/../crates/anyprof', features = ['tracy'] }\n"
);

/// A library in a workspace of its own. `rest` goes on with its dependencies.
fn project(name: &str, source: &str, rest: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&folder).unwrap();
    let manifest = format!(
        "[workspace]\n[package]\nname = '{name}'\nedition = '2024'\n\
         [lib]\npath = 'lib.rs'\ncrate-type = ['staticlib']\n\
         [profile.dev]\ndebug = 'line-tables-only'\n[dependencies]\n{rest}"
    );
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::write(folder.join("lib.rs"), source).unwrap();
    folder
}

fn cargo(folder: &Path, arguments: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(arguments.split(' ')).current_dir(folder);
    cargo
}

#[track_caller]
fn stdout_of(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// The code in the block of `docs/tracy.md` that contains `marker`.
fn documented(marker: &str) -> &'static str {
    let mut blocks = include_str!("../../docs/tracy.md").split("```").skip(1).step_by(2);
    blocks.find(|block| block.contains(marker)).unwrap().split_once('\n').unwrap().1
}

#[test]
fn a_cpp_program_and_a_static_library_share_one_capture() {
    let work =
        "#[unsafe(no_mangle)] pub extern \"C\" fn solve() { anyprof::profile_scope!(\"rust\"); }";
    let dependencies =
        format!("{ANYPROF}tracy-client = {{ version = '0.19.1', default-features = false }}");
    let folder =
        project("solver", &format!("{}{work}", documented("fn start_tracy")), &dependencies);
    fs::copy(Path::new(WORKSPACE).join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    // The workspace's own folder already has the client.
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    stdout_of(cargo(&folder, "build --offline").env("CARGO_TARGET_DIR", target));
    fs::copy(target.join("debug/libsolver.a"), folder.join("libsolver.a")).unwrap();

    let metadata = stdout_of(&mut cargo(
        &folder,
        "metadata --offline --format-version=1 --filter-platform=host-tuple",
    ));
    let metadata: serde_json::Value = serde_json::from_str(&metadata).unwrap();
    let mut packages = metadata["packages"].as_array().unwrap().iter();
    let sys = packages.find(|package| package["name"] == "tracy-client-sys").unwrap();
    let headers = Path::new(sys["manifest_path"].as_str().unwrap()).with_file_name("tracy");

    let main = "#include <tracy/Tracy.hpp>\nextern \"C\" void start_tracy(), solve();\n\
        int main() { start_tracy(); for (int i = 0; i < 40000; i++) { ZoneScopedN(\"c++\"); solve(); } }";
    fs::write(folder.join("main.cpp"), main).unwrap();
    let mut compile = Command::new("sh");
    stdout_of(
        compile.args(["-c", documented("libsolver.a")]).env("TRACY", headers).current_dir(&folder),
    );

    let (finished, capture) = or_skip!(testkit::tracy::capture(Program::new(folder.join("a.out"))));
    assert_eq!(finished.succeeded().stderr, "");
    assert_eq!(capture.count("c++/rust"), 40_000);
}

#[test]
fn an_older_client_in_the_lock_file_gets_an_error_whose_command_works() {
    let theirs =
        |version| format!("tracy-client = {{ version = '{version}', default-features = false }}\n");
    let folder = project("locked", "", &theirs("=0.19.0"));
    stdout_of(&mut cargo(&folder, "generate-lockfile"));
    project("locked", "", &(theirs("0.19") + ANYPROF));
    // Naming a library keeps the client from being compiled, which a check does not need.
    let check = || cargo(&folder, "check").env("TRACY_CLIENT_LIB", "none").output().unwrap();

    let error = String::from_utf8(check().stderr).unwrap();
    let advice = error.split_once("run `cargo ").unwrap_or_else(|| panic!("{error}")).1;
    stdout_of(&mut cargo(&folder, advice.split_once('`').unwrap().0));
    assert!(check().status.success());
}
