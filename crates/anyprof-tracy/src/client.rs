//! Safe calls into Tracy's client library.
//!
//! They all rest on three facts. The client has started, since the backend attaches only then. It
//! is never freed: see [`begin_shutdown`]. Text is under Tracy's 65,535 bytes, by the facade's limit.
//! Whatever Tracy reads later by address is `'static` here.

use std::ffi::{CStr, CString, c_int, c_void};
use std::ptr;
use std::sync::Mutex;

use anyprof_core::{Color, Level, Unit, Value, limits};
use anyprof_host::lock;
use tracy_client::Client;
use tracy_client_sys as sys;

const _: () = assert!(limits::TEXT_BYTES < u16::MAX as usize);

// C++ functions that the client exports, but has no C binding for.
unsafe extern "C" {
    #[cfg_attr(not(target_env = "msvc"), link_name = "_ZN5tracy23SetReservedListenSocketEi")]
    #[cfg_attr(target_env = "msvc", link_name = "?SetReservedListenSocket@tracy@@YAXH@Z")]
    fn set_reserved_listen_socket(socket: c_int);

    #[cfg_attr(not(target_env = "msvc"), link_name = "_ZN5tracy9GetGpuCtxEv")]
    #[cfg_attr(target_env = "msvc", link_name = "?GetGpuCtx@tracy@@YAAEAUGpuCtxWrapper@1@XZ")]
    fn thread_gpu_context() -> *mut c_void;

    #[cfg(all(feature = "sampling", any(target_os = "linux", target_os = "macos", windows)))]
    #[cfg_attr(not(target_env = "msvc"), link_name = "_ZN5tracy12SysTraceStopEv")]
    #[cfg_attr(target_env = "msvc", link_name = "?SysTraceStop@tracy@@YAXXZ")]
    fn stop_system_trace();
}

/// Makes the client listen on `socket`, whoever starts it, instead of opening a port.
pub(crate) fn listen_on(socket: socket2::Socket) {
    // SAFETY: it only stores the descriptor, whose ownership it gets here.
    unsafe { set_reserved_listen_socket(crate::platform::into_raw(socket)) }
}

/// Starts the client, which takes 200 ms.
pub(crate) fn start(sampling: bool) {
    let _ = Client::start();
    #[cfg(all(feature = "sampling", any(target_os = "linux", target_os = "macos", windows)))]
    if !sampling {
        // SAFETY: it ends the sampling thread's loop. What that has queued is dropped when the
        // first viewer connects.
        unsafe { stop_system_trace() }
    }
    let _ = sampling;
}

/// Has the client send what is queued and tell the viewer that the program has ended.
///
/// # Safety
///
/// The client must be connected and stay so, with no request to terminate passed on. This call then
/// blocks for ever, short of freeing memory that other threads may still use.
pub(crate) unsafe fn begin_shutdown() {
    // SAFETY: the caller's promise.
    unsafe { sys::___tracy_shutdown_profiler() }
}

/// Tracy reads 0 as "no colour".
#[inline]
fn rgb(color: Option<Color>) -> u32 {
    color.map_or(0, |color| color.to_hex().max(1))
}

pub(crate) fn lasting(text: &str) -> &'static CStr {
    Box::leak(CString::new(text).unwrap_or_default().into_boxed_c_str())
}

/// Names the thread, and makes the client set up its thread-locals now.
pub(crate) fn introduce_thread(name: Option<&str>) {
    // Tracy's allocator maps each thread's heap under a spin lock. With more threads than cores,
    // those that start together would spin for minutes; here they sleep.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = lock(&ONE_AT_A_TIME);
    // SAFETY: see the module. The result is not used.
    unsafe { thread_gpu_context() };
    if let Some(name) = name.and_then(|name| CString::new(name).ok()) {
        // SAFETY: the name is copied.
        anyprof_host::os::keeping_thread_name(|| unsafe {
            sys::___tracy_set_thread_name(name.as_ptr())
        });
    }
}

/// A place in the source, which the viewer asks about later.
#[repr(transparent)]
pub(crate) struct Source(sys::___tracy_source_location_data);

// SAFETY: it is never changed, and points only to constant strings.
unsafe impl Sync for Source {}

impl Source {
    pub fn leak(
        name: &str,
        function: &str,
        file: &str,
        line: u32,
        color: Option<Color>,
    ) -> &'static Self {
        let [name, function, file] = [name, function, file].map(|text| lasting(text).as_ptr());
        let data =
            sys::___tracy_source_location_data { name, function, file, line, color: rgb(color) };
        Box::leak(Box::new(Self(data)))
    }
}

/// An open zone. Calls on one from an earlier connection do nothing.
#[derive(Clone, Copy)]
pub struct Zone(sys::___tracy_c_zone_context);

impl Zone {
    #[inline(always)]
    pub(crate) fn begin(source: &'static Source, callstack: u8) -> Self {
        // SAFETY: see the module. The facade keeps `callstack` within Tracy's limit.
        Self(unsafe {
            match callstack {
                0 => sys::___tracy_emit_zone_begin(&source.0, 1),
                frames => sys::___tracy_emit_zone_begin_callstack(&source.0, frames.into(), 1),
            }
        })
    }

    #[inline(always)]
    pub(crate) fn end(self) {
        // SAFETY: see the module.
        unsafe { sys::___tracy_emit_zone_end(self.0) }
    }

    #[inline]
    pub(crate) fn rename(self, name: &str) {
        // SAFETY: see the module. The text is copied.
        unsafe { sys::___tracy_emit_zone_name(self.0, name.as_ptr().cast(), name.len()) }
    }

    #[inline]
    pub(crate) fn recolor(self, color: Color) {
        // SAFETY: see the module.
        unsafe { sys::___tracy_emit_zone_color(self.0, rgb(Some(color))) }
    }

    #[inline]
    pub(crate) fn add_text(self, text: &str) {
        // SAFETY: see the module. The text is copied.
        unsafe { sys::___tracy_emit_zone_text(self.0, text.as_ptr().cast(), text.len()) }
    }

    #[inline]
    pub(crate) fn add_value(self, value: u64) {
        // SAFETY: see the module.
        unsafe { sys::___tracy_emit_zone_value(self.0, value) }
    }
}

#[inline]
fn severity(level: Level) -> i8 {
    (match level {
        Level::Trace => sys::TracyMessageSeverity_TracyMessageSeverityTrace,
        Level::Debug => sys::TracyMessageSeverity_TracyMessageSeverityDebug,
        Level::Info => sys::TracyMessageSeverity_TracyMessageSeverityInfo,
        Level::Warn => sys::TracyMessageSeverity_TracyMessageSeverityWarning,
        Level::Error => sys::TracyMessageSeverity_TracyMessageSeverityError,
    }) as i8
}

#[inline]
pub(crate) fn message(level: Level, color: Option<Color>, text: &str) {
    let color = rgb(color) as i32;
    // SAFETY: see the module. The text is copied.
    unsafe {
        sys::___tracy_emit_logString(severity(level), color, 0, text.len(), text.as_ptr().cast())
    }
}

#[inline]
pub(crate) fn plot(name: &'static CStr, value: Value) {
    // SAFETY: see the module.
    unsafe {
        match value.to_i64() {
            Some(value) => sys::___tracy_emit_plot_int(name.as_ptr(), value),
            None => sys::___tracy_emit_plot(name.as_ptr(), value.to_f64()),
        }
    }
}

/// The client keeps this for every later connection, so it is called once for each plot.
pub(crate) fn configure_plot(name: &'static CStr, unit: Unit, step: bool, color: Option<Color>) {
    let format = match unit {
        Unit::Bytes => sys::TracyPlotFormatEnum_TracyPlotFormatMemory,
        Unit::Percent => sys::TracyPlotFormatEnum_TracyPlotFormatPercentage,
        Unit::Watts => sys::TracyPlotFormatEnum_TracyPlotFormatWatt,
        _ => sys::TracyPlotFormatEnum_TracyPlotFormatNumber,
    };
    // SAFETY: see the module.
    unsafe {
        sys::___tracy_emit_plot_config(name.as_ptr(), format as i32, step.into(), 1, rgb(color))
    }
}

/// `None` is the main series.
#[inline]
pub(crate) fn frame_mark(name: Option<&'static CStr>) {
    // SAFETY: see the module.
    unsafe { sys::___tracy_emit_frame_mark(name.map_or(ptr::null(), CStr::as_ptr)) }
}

pub(crate) fn frame_start(name: &'static CStr) {
    // SAFETY: see the module.
    unsafe { sys::___tracy_emit_frame_mark_start(name.as_ptr()) }
}

pub(crate) fn frame_end(name: &'static CStr) {
    // SAFETY: see the module.
    unsafe { sys::___tracy_emit_frame_mark_end(name.as_ptr()) }
}

pub(crate) fn section_enter(name: &str) -> u32 {
    // SAFETY: see the module. The format takes a length and that many bytes, which it copies.
    unsafe { sys::___tracy_section_enter(0, c"%.*s".as_ptr(), name.len() as c_int, name.as_ptr()) }
}

pub(crate) fn section_leave(id: u32) {
    // SAFETY: see the module.
    unsafe { sys::___tracy_section_leave(id) }
}

pub(crate) fn alloc(address: usize, bytes: usize) {
    // SAFETY: see the module. The address is only a label.
    unsafe { sys::___tracy_emit_memory_alloc(ptr::without_provenance(address), bytes) }
}

pub(crate) fn free(address: usize) {
    // SAFETY: see the module. The address is only a label.
    unsafe { sys::___tracy_emit_memory_free(ptr::without_provenance(address)) }
}
