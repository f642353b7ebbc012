//! What `/proc` shows of the client's own threads. Only Linux has it.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyprof_host::wait_until;

/// The `/proc` folder of the client's thread with this name.
fn task(name: &str) -> Option<PathBuf> {
    let mut tasks = fs::read_dir("/proc/self/task").ok()?.flatten().map(|task| task.path());
    tasks
        .find(|task| fs::read_to_string(task.join("comm")).is_ok_and(|comm| comm.starts_with(name)))
}

/// Just after it starts, the client reads `/proc/kallsyms` through stdio. An `exit` meanwhile, also
/// a forked child's, moves the file under it and aborts the process.
pub(crate) fn wait_for_kernel_symbols() {
    let Ok(true) = fs::exists("/proc/kallsyms") else { return };
    let is_asleep = |task: PathBuf| {
        fs::read_to_string(task.join("stat")).is_ok_and(|stat| stat.contains(") S"))
    };
    let is_reading = || {
        let descriptors = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
        descriptors
            .flat_map(|entry| fs::read_link(entry.path()))
            .any(|file| file.ends_with("kallsyms"))
    };
    wait_until(Duration::from_secs(2), || {
        task("Tracy Symbol").is_some_and(is_asleep) && !is_reading()
    });
    // On an overloaded machine the reading itself takes longer than that.
    wait_until(Duration::from_secs(30), || !is_reading());
}

/// The CPU time that the client's sending thread has used.
pub(super) fn sender_cpu_time() -> Option<Duration> {
    let statistics = fs::read_to_string(task("Tracy Profiler")?.join("schedstat")).ok()?;
    statistics.split(' ').next()?.parse().ok().map(Duration::from_nanos)
}
