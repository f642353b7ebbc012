//! Prints how many instructions each call adds to a function, by running it one step at a time.

use std::arch::asm;
use std::hint::black_box;
use std::pin::pin;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::task::{Context, Waker};
use std::time::Duration;

use anyprof::*;

const SIGTRAP: i32 = 5;
/// With this flag set, the processor raises `SIGTRAP` after each instruction.
const TRAP_FLAG: i32 = 0x100;
static STEPS: AtomicU32 = AtomicU32::new(0);

unsafe extern "C" {
    fn signal(number: i32, handler: extern "C" fn(i32)) -> usize;
}

extern "C" fn count_step(_: i32) {
    STEPS.fetch_add(1, Relaxed);
}

#[inline(never)]
fn instructions(function: fn(u32)) -> u32 {
    // The first call starts the facade.
    function(1);
    STEPS.store(0, Relaxed);
    // SAFETY: this only sets the flag, and the signal has a handler.
    unsafe { asm!("pushfq", "or qword ptr [rsp], {}", "popfq", const TRAP_FLAG) };
    black_box(function)(1);
    // SAFETY: this only clears the flag.
    unsafe { asm!("pushfq", "and qword ptr [rsp], {}", "popfq", const !TRAP_FLAG) };
    STEPS.load(Relaxed)
}

#[inline(never)]
fn work() {
    black_box(());
}

/// Prints the cost of one more `$statement`, in a function that has set up its frame already.
macro_rules! measure {
    ($name:literal, |$n:pat_param| $statement:expr) => {
        let twice: fn(u32) = |$n| {
            $statement;
            work();
            $statement;
            work();
            work();
        };
        let three_times: fn(u32) = |$n| {
            $statement;
            work();
            $statement;
            work();
            $statement;
            work();
        };
        println!("{} {}", $name, instructions(three_times) - instructions(twice));
    };
}

fn poll_once(future: impl Future) {
    let _ = pin!(future).poll(&mut Context::from_waker(Waker::noop()));
}

fn main() {
    // SAFETY: the handler only counts.
    unsafe { signal(SIGTRAP, count_step) };
    measure!("scope", |_| { profile_scope!(); });
    measure!("formatted scope", |n| { profile_scope!(color: n, when: n > 0, "{n}"); });
    measure!("current_zone", |_| _ = current_zone());
    measure!("scope with a parent", |_| { profile_scope!(parent: current_zone(), "child"); });
    measure!("gpu scope", |_| { profile_gpu_scope!(gpu::Stream::DEFAULT, "kernel"); });
    measure!("range", |n| profile_range!("{n}").end());
    measure!("text", |n| profile_text!("{n}"));
    measure!("value", |n| profile_value!(n));
    measure!("named value", |n| profile_value!(unit: Unit::Bytes, "read", n));
    measure!("log", |n| profile_log!("{n}"));
    measure!("ulog", |n| profile_ulog!("{}", n));
    measure!("plot", |n| profile_plot!("latency", Duration::from_millis(u64::from(n))));
    measure!("frame", |_| profile_frame!());
    measure!("future", |_| poll_once(profile_future!(async {})));

    static STD_MUTEX: std::sync::Mutex<u32> = std::sync::Mutex::new(0);
    static STD_RW_LOCK: std::sync::RwLock<u32> = std::sync::RwLock::new(0);
    static MUTEX: sync::Mutex<u32> = sync::Mutex::named("mutex", 0);
    static RW_LOCK: sync::RwLock<u32> = sync::RwLock::named("rw lock", 0);
    measure!("std's mutex", |n| *STD_MUTEX.lock().unwrap() = n);
    measure!("mutex", |n| *MUTEX.lock().unwrap() = n);
    measure!("std's writer", |n| *STD_RW_LOCK.write().unwrap() = n);
    measure!("writer", |n| *RW_LOCK.write().unwrap() = n);
    measure!("std's reader", |_| drop(STD_RW_LOCK.read()));
    measure!("reader", |_| drop(RW_LOCK.read()));
}
