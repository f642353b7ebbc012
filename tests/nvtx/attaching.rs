//! Each way in which a tool can be there, or seem to be.

use std::ffi::c_char;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use anyprof::{profile_log, profile_scope};
use testkit::{Program, isolated, or_skip, tool};

use crate::program;

/// The stand-in, under the name of the CUDA driver.
static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let library = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("nvtx-stand-in/libcuda.so.1");
    std::fs::create_dir_all(library.parent().unwrap()).unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/nvtx/stand_in.rs");
    let options = [source, "--edition=2024", "--crate-type=cdylib", "-o"];
    assert!(Command::new("rustc").args(options).arg(&library).status().unwrap().success());
    library
});

#[track_caller]
fn seen_by_tool(program: Program) -> Vec<String> {
    let finished = program.env("ANYPROF", "nvtx").run().succeeded();
    assert_eq!(finished.stderr, "");
    finished.stdout.lines().filter_map(|line| Some(line.split_once("tool: ")?.1.into())).collect()
}

#[track_caller]
fn assert_sees_each_zone(program: Program) {
    let seen = seen_by_tool(program.env("STAND_IN", "1"));
    let count = |text| seen.iter().filter(|line| *line == text).count();
    assert_eq!(["outer", "work", "pop"].map(count), [1, 1000, 1001]);
}

#[test]
fn a_tool_that_the_variable_names_gets_the_events() {
    assert_sees_each_zone(program("returns").env("NVTX_INJECTION64_PATH", &*LIBRARY));
}

#[test]
fn a_tool_that_the_cuda_driver_injects_gets_the_events() {
    // NVTX looks for root's announcement in `/run`, and for another user's in this folder.
    let program =
        program("returns").under(or_skip!(tool("network-namespace")), &["--map-user=1000"]);
    let folder = program.folder().to_owned();
    std::fs::create_dir_all(folder.join("nvidia/nvtx")).unwrap();
    std::fs::write(folder.join("nvidia/nvtx/nvtx-cuda.yaml"), "").unwrap();
    let program = program.env("XDG_RUNTIME_DIR", folder);
    assert_sees_each_zone(program.env("LD_LIBRARY_PATH", LIBRARY.parent().unwrap()));
}

#[test]
fn a_tool_that_is_linked_in_gets_the_events() {
    let program = isolated(|| {
        profile_scope!("zone");
        profile_log!("message");
    });
    assert_eq!(seen_by_tool(program.env("STAND_IN", "1")), ["zone", "message", "pop"]);
}

#[test]
fn a_tools_arithmetic_leaves_the_programs_flags_alone() {
    let program = program("keeps_float_flags").env("NVTX_INJECTION64_PATH", &*LIBRARY);
    assert!(seen_by_tool(program.env("STAND_IN", "1")).len() > 1000);
}

#[test]
fn with_a_stale_variable_or_no_tool_nothing_records_or_starts() {
    let body = || {
        let state = || {
            let status = std::fs::read_to_string("/proc/self/status").unwrap();
            let is_wanted = |line: &&str| line.starts_with("Threads") || line.starts_with("SigCgt");
            status.lines().filter(is_wanted).collect::<String>()
        };
        let before = state();
        profile_scope!("zone");
        assert_eq!((anyprof::is_recording(), state()), (false, before));
    };
    assert!(seen_by_tool(isolated(body)).is_empty());
    // The last two are a library that is no tool, and a tool that declines.
    for path in ["/no/such/tool.so", "", "./.", "libc.so.6", LIBRARY.to_str().unwrap()] {
        assert!(seen_by_tool(isolated(body).env("NVTX_INJECTION64_PATH", path)).is_empty());
    }
}

#[test]
fn a_program_can_still_bring_its_own_tool_after_an_idle_event() {
    unsafe extern "C" {
        fn nvtxMarkA(text: *const c_char);
    }
    let program = isolated(|| {
        profile_log!("too early");
        // SAFETY: no other thread reads the environment, and the text is a C string.
        unsafe {
            std::env::set_var("STAND_IN", "1");
            nvtxMarkA(c"the program's own".as_ptr());
        }
    });
    assert_eq!(seen_by_tool(program), ["the program's own"]);
}
