//! A stand-in for libcuda, which the tests build. A stream's time advances only by the kernels
//! that it is given. It refuses to make the green context current, and events on the legacy stream.
#![allow(non_snake_case)]

use std::ffi::c_char;
use std::sync::{LazyLock, Mutex};
use std::time::Instant;

const CONTEXT: usize = 0x1000;
const GREEN_CONTEXT: usize = 0x2000;
const IN_GREEN_CONTEXT: usize = 20;
const LEGACY_STREAM: usize = 1;
const PROFILERS_STREAM: usize = 63;
const INVALID_HANDLE: i32 = 400;
const NOT_READY: i32 = 600;

/// By stream: when its work ends, or 0 before its first use.
static STREAMS: Mutex<[u64; 64]> = Mutex::new([0; 64]);
/// By event: when it completes.
static EVENTS: Mutex<Vec<u64>> = Mutex::new(Vec::new());

fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64 + 1
}

fn answer<T>(place: &mut T, value: T) -> i32 {
    *place = value;
    0
}

/// Queues a kernel, and returns when it ends.
#[unsafe(no_mangle)]
extern "C" fn launch(stream: usize, ns: u64) -> u64 {
    let end = &mut STREAMS.lock().unwrap()[stream];
    *end = if *end == 0 || stream == PROFILERS_STREAM { now() } else { *end } + ns;
    *end
}

macro_rules! exports {
    ($($name:ident($($argument:tt: $type:ty),*) => $code:expr;)*) => {
        $(#[unsafe(no_mangle)] extern "C" fn $name($($argument: $type),*) -> i32 { $code })*
    };
}

// It has only the older `cuEventElapsedTime`, like a driver before CUDA 12.8.
exports! {
    cuGetErrorName(_: i32, name: &mut *const c_char) => answer(name, c"BAD_HANDLE".as_ptr());
    cuCtxPushCurrent_v2(context: usize) => if context == CONTEXT { 0 } else { INVALID_HANDLE };
    cuCtxPopCurrent_v2(context: &mut usize) => answer(context, CONTEXT);
    cuCtxGetId(_: usize, id: &mut u64) => answer(id, 1);
    cuCtxGetDevice(device: &mut i32) => answer(device, 0);
    cuDevicePrimaryCtxRetain(context: &mut usize, _: i32) => answer(context, CONTEXT);
    cuDevicePrimaryCtxRelease_v2(_: i32) => 0;
    cuDevicePrimaryCtxGetState(_: i32, _: &mut u32, is_active: &mut i32) => answer(is_active, 1);
    cuThreadExchangeStreamCaptureMode(_: &mut i32) => 0;
    cuStreamCreate(stream: &mut usize, _: u32) => answer(stream, PROFILERS_STREAM);
    cuStreamGetId(stream: usize, id: &mut u64) => answer(id, stream as u64);
    cuStreamGetCtx(stream: usize, context: &mut usize) => {
        answer(context, if stream == IN_GREEN_CONTEXT { GREEN_CONTEXT } else { CONTEXT })
    };
    cuStreamGetCtx_v2(stream: usize, primary: &mut usize, green: &mut usize) => {
        *green = if stream == IN_GREEN_CONTEXT { GREEN_CONTEXT } else { 0 };
        answer(primary, CONTEXT)
    };
    cuStreamIsCapturing(stream: usize, status: &mut i32) => {
        if stream < PROFILERS_STREAM { answer(status, 0) } else { INVALID_HANDLE }
    };
    cuEventCreate(event: &mut usize, _: u32) => {
        let mut events = EVENTS.lock().unwrap();
        events.push(u64::MAX);
        answer(event, events.len() - 1)
    };
    cuEventRecord(event: usize, stream: usize) => {
        if stream <= LEGACY_STREAM {
            return INVALID_HANDLE;
        }
        answer(&mut EVENTS.lock().unwrap()[event], launch(stream, 0))
    };
    cuEventQuery(event: usize) => if EVENTS.lock().unwrap()[event] <= now() { 0 } else { NOT_READY };
    cuEventElapsedTime(ms: &mut f32, from: usize, to: usize) => {
        let [from, to] = [from, to].map(|event| EVENTS.lock().unwrap()[event]);
        let gap = (to as f64 - from as f64) / 1e6;
        if from.max(to) <= now() { answer(ms, gap as f32) } else { NOT_READY }
    };
}
