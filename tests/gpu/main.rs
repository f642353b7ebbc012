//! GPU zones with no GPU: without a driver, and with a stand-in for one. `scripts/gpu-check` has
//! the checks for a real GPU.
#![cfg(all(feature = "cuda", feature = "recorder", target_os = "linux"))]
#![allow(clippy::unwrap_used)]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyprof::gpu::{self, Stream};
use anyprof::{profile_gpu_scope, profile_scope};
use serde_json::Value;
use testkit::{Finished, Program, isolated, or_skip, tool};

const COMPUTE: usize = 10;
const COPY: usize = 11;
/// The stand-in knows no such stream.
const UNKNOWN: usize = 1000;
const MS: u64 = 1_000_000;

fn with_stand_in(program: Program) -> Program {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("cuda-stand-in");
        std::fs::create_dir_all(&folder).unwrap();
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/gpu/driver.rs");
        let mut rustc = Command::new("rustc");
        rustc.args([source, "--edition=2024", "--crate-type=cdylib", "-o"]);
        assert!(rustc.arg(folder.join("libcuda.so.1")).status().unwrap().success());
        folder
    });
    program.env("LD_LIBRARY_PATH", &*FOLDER)
}

fn stream(handle: usize) -> Stream<'static> {
    // SAFETY: the stand-in takes a handle as a number, and checks it.
    unsafe { Stream::from_raw(std::ptr::without_provenance::<()>(handle)) }
}

fn launch(stream: usize, ns: u64) {
    // SAFETY: the stand-in exports this function with this signature.
    unsafe {
        let driver = libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_NOW);
        let address = libc::dlsym(driver, c"launch".as_ptr());
        let launch: Option<extern "C" fn(usize, u64) -> u64> = std::mem::transmute(address);
        launch.unwrap()(stream, ns);
    }
}

/// Queues 120 ms of work, and does not wait for it.
fn two_streams() {
    gpu::name_device(0, "card");
    gpu::name_stream(stream(COMPUTE), "compute");
    for step in 0..10 {
        profile_gpu_scope!(stream(COMPUTE), "step {step}");
        launch(COMPUTE, 2 * MS);
        profile_gpu_scope!(stream(COMPUTE), "kernel");
        launch(COMPUTE, 10 * MS);
    }
    let upload = || {
        profile_gpu_scope!(stream(COPY), "upload");
        launch(COPY, 5 * MS);
    };
    (0..3).for_each(|_| std::thread::spawn(upload).join().unwrap());
}

fn recorded(program: Program) -> (Finished, Value) {
    let run = program.env("ANYPROF", "recorder").env("ANYPROF_REPORT", "r.json").run().succeeded();
    let report = serde_json::from_slice(&std::fs::read(run.path("r.json")).unwrap()).unwrap();
    (run, report)
}

/// Runs Python on `file`, with the readers of `scripts/gpu-check`.
fn reader(script: &str, file: &Path) -> Program {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/gpu/check");
    let start = "import sys; _, folder, file = sys.argv; sys.path += [folder]";
    let script = format!("{start}\nfrom readers import *\n{script}");
    Program::new("python3").args(["-B", "-c", &script, folder]).arg(file)
}

/// Each row's depth, name and calls.
fn rows(tree: &Value) -> Vec<String> {
    let line = |row: &Value| format!("{} {} {}", row["depth"], row["name"], row["calls"]);
    tree["zones"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn with_no_driver_zones_are_host_zones_and_that_is_said_once() {
    let (run, report) = recorded(isolated(|| {
        gpu::name_stream(Stream::DEFAULT, "main");
        profile_scope!("outer");
        for _ in 0..100 {
            profile_gpu_scope!(Stream::DEFAULT, "kernel");
        }
    }));
    assert_eq!(rows(&report), [r#"0 "outer" 1"#, r#"1 "kernel" 100"#]);
    assert_eq!(report["gpu"], Value::Array(Vec::new()));
    assert_eq!(run.stderr.matches("GPU zones fall back to host time").count(), 1, "{run:?}");
    // The second is for a machine that has a driver.
    let causes = ["cannot load the CUDA driver: libcuda.so.1", "CUDA_ERROR_NOT_INITIALIZED"];
    assert!(causes.iter().any(|cause| run.stderr.contains(cause)), "{run:?}");
}

#[test]
fn an_idle_zone_evaluates_nothing_and_leaves_the_driver_alone() {
    let program = isolated(|| {
        let evaluated = || -> Stream<'static> { panic!("evaluated") };
        gpu::name_stream(stream(COMPUTE), "compute");
        profile_gpu_scope!(evaluated(), "kernel");
    });
    assert_eq!(program.run().succeeded().stderr, "");
}

#[test]
fn a_cuda_error_is_named_once_and_other_streams_go_on() {
    let (run, report) = recorded(with_stand_in(isolated(|| {
        for _ in 0..5 {
            profile_gpu_scope!(stream(COMPUTE), "timed");
            profile_gpu_scope!(stream(UNKNOWN), "refused");
        }
    })));
    assert_eq!(run.stderr.matches("CUDA error 400 (BAD_HANDLE)").count(), 1, "{run:?}");
    assert_eq!(rows(&report), [r#"0 "timed" 5"#, r#"1 "refused" 5"#]);
    assert_eq!(rows(&report["gpu"][0]), [r#"0 "timed" 5"#]);
}

#[test]
fn exit_delivers_each_stream_to_the_report() {
    let (run, report) = recorded(with_stand_in(isolated(two_streams)));
    let [compute, copy] = &report["gpu"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!([&compute["name"], &copy["name"]], ["card: compute", "card: stream 2"]);
    assert_eq!(rows(compute), [r#"0 "step {step}" 10"#, r#"1 "kernel" 10"#]);
    assert_eq!(rows(copy), [r#"0 "upload" 3"#]);
    for (row, ms) in [(&compute["zones"][0], 120), (&compute["zones"][1], 100)] {
        assert!(row["total_ns"].as_u64().unwrap().abs_diff(ms * MS) < MS / 4, "{row}");
    }
    assert!(run.stderr.contains("card: compute"), "{run:?}");
}

#[test]
fn the_default_streams_are_timed_with_no_event_on_the_legacy_one() {
    const PER_THREAD: usize = 2;
    let (run, report) = recorded(with_stand_in(isolated(|| {
        for (stream, name) in [(Stream::DEFAULT, "null"), (Stream::PER_THREAD, "own")] {
            profile_gpu_scope!(stream, name);
            launch(PER_THREAD, 4 * MS);
        }
    })));
    assert!(!run.stderr.contains("host time"), "{run:?}");
    for (index, name) in ["GPU 0: default stream", "GPU 0: per-thread stream"].iter().enumerate() {
        let tree = &report["gpu"][index];
        assert_eq!(tree["name"], *name);
        assert!(tree["zones"][0]["total_ns"].as_u64().unwrap().abs_diff(4 * MS) < MS / 4, "{tree}");
    }
}

#[test]
fn a_green_context_is_never_made_current() {
    const IN_GREEN_CONTEXT: usize = 20;
    let (_, report) = recorded(with_stand_in(isolated(|| {
        profile_gpu_scope!(stream(IN_GREEN_CONTEXT), "green");
    })));
    assert_eq!(rows(&report["gpu"][0]), [r#"0 "green" 1"#]);
}

#[test]
fn a_zone_keeps_its_gpu_time_when_the_host_zone_around_it_ends_first() {
    let (_, report) = recorded(with_stand_in(isolated(|| {
        let outer = anyprof::profile_zone!("outer");
        profile_gpu_scope!(stream(COMPUTE), "kernel");
        outer.end();
        launch(COMPUTE, 4 * MS);
    })));
    let row = &report["gpu"][0]["zones"][0];
    assert!(row["total_ns"].as_u64().unwrap().abs_diff(4 * MS) < MS / 4, "{row}");
}

#[test]
fn exit_inside_a_zone_delivers_the_others_and_shows_that_one_as_open() {
    let (_, report) = recorded(with_stand_in(isolated(|| {
        profile_gpu_scope!(stream(COMPUTE), "open");
        for _ in 0..3 {
            profile_gpu_scope!(stream(COMPUTE), "kernel");
            launch(COMPUTE, MS);
        }
        std::process::exit(0);
    })));
    let [open, kernel] = &report["gpu"][0]["zones"].as_array().unwrap()[..] else { panic!() };
    assert_eq!([&open["unfinished"], &kernel["calls"], &kernel["unfinished"]], [1, 3, 0]);
}

#[test]
fn the_trace_has_a_track_for_each_stream() {
    let program = with_stand_in(isolated(two_streams)).env("ANYPROF_TRACE", "t.pftrace");
    let schema = or_skip!(tool("perfetto"));
    let (run, _) = recorded(program);
    let script = "for track, zones in perfetto_tracks(file):
        for z in zones: print(track, z.depth, z.name, round((z.end - z.begin) / 1e6), sep='|')";
    let read = reader(script, &run.path("t.pftrace")).env("PYTHONPATH", schema).run().succeeded();
    let step = |i| [format!("card: compute|0|step {i}|12"), "card: compute|1|kernel|10".into()];
    let on = |track| read.stdout.lines().filter(|line| line.starts_with(track)).collect::<Vec<_>>();
    assert_eq!(on("card: compute"), (0..10).flat_map(step).collect::<Vec<String>>());
    assert_eq!(on("card: stream 2"), ["card: stream 2|0|upload|5"; 3]);
}

#[cfg(feature = "tracy")]
#[test]
fn the_capture_tool_saves_the_gpu_zones() {
    use testkit::tracy::{Port, Viewer};
    let program = with_stand_in(isolated(two_streams)).env("ANYPROF_TRACY_WAIT", "100s");
    let port = Port::free();
    let viewer = or_skip!(Viewer::waiting_on(port.number));
    assert_eq!(port.serve(program).run().succeeded().stderr, "");
    let saved = viewer.0.finish().succeeded();
    let script = "for zones in tracy_gpu_tracks(tracy_file(file)):
        for depth, ns, _ in zones: print(depth, round(ns / 1e6))";
    let read = reader(script, &saved.path("capture.tracy")).run().succeeded();
    assert_eq!(read.stdout, "1 10\n0 12\n".repeat(10) + &"0 5\n".repeat(3));
}
