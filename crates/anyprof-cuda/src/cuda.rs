//! The CUDA driver, loaded at run time so that building needs no toolkit.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::{fmt, ptr};

use anyprof_core::Stream;
use anyprof_host::clock;
use libloading::Library;

use crate::driver::Driver;
use crate::stream::StreamRef;

const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
const SUCCESS: c_int = 0;
const NOT_READY: c_int = 600;
/// Asking about the legacy stream while a stream that it would wait for is capturing.
const CAPTURE_IMPLICIT: c_int = 906;
const NON_BLOCKING_STREAM: c_uint = 1;
const RELAXED_CAPTURE: c_int = 2;

/// An event or a context: an opaque pointer.
type Handle = usize;
type RawStream = *mut c_void;
type StreamContexts = unsafe extern "system" fn(RawStream, *mut Handle, *mut Handle) -> c_int;

/// Why the driver could not be loaded, or what it answered.
#[derive(Debug)]
pub struct CudaError(String);

impl fmt::Display for CudaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

macro_rules! functions {
    ($($field:ident = $symbol:literal $(or $older:literal)? ($($argument:ty),*);)*) => {
        /// The driver's functions. They may be called from any thread.
        pub struct Cuda {
            $($field: unsafe extern "system" fn($($argument),*) -> c_int,)*
            /// Since CUDA 12.5.
            stream_contexts: Option<StreamContexts>,
        }

        impl Cuda {
            fn open() -> Result<Self, libloading::Error> {
                // SAFETY: this is NVIDIA's driver, which stays loaded, and these are its signatures.
                unsafe {
                    let library = Box::leak(Box::new(Library::new(LIBRARY)?));
                    Ok(Self {
                        $($field: *library.get($symbol)$(.or_else(|_| library.get($older)))??,)*
                        stream_contexts: library.get("cuStreamGetCtx_v2").ok().map(|found| *found),
                    })
                }
            }
        }
    };
}

functions! {
    error_name = "cuGetErrorName"(c_int, *mut *const c_char);
    push_context = "cuCtxPushCurrent_v2"(Handle);
    pop_context = "cuCtxPopCurrent_v2"(*mut Handle);
    context_id = "cuCtxGetId"(Handle, *mut u64);
    context_device = "cuCtxGetDevice"(*mut c_int);
    retain_primary = "cuDevicePrimaryCtxRetain"(*mut Handle, c_int);
    release_primary = "cuDevicePrimaryCtxRelease_v2"(c_int);
    primary_state = "cuDevicePrimaryCtxGetState"(c_int, *mut c_uint, *mut c_int);
    stream_create = "cuStreamCreate"(*mut RawStream, c_uint);
    stream_id = "cuStreamGetId"(RawStream, *mut u64);
    stream_context = "cuStreamGetCtx"(RawStream, *mut Handle);
    stream_is_capturing = "cuStreamIsCapturing"(RawStream, *mut c_int);
    exchange_capture_mode = "cuThreadExchangeStreamCaptureMode"(*mut c_int);
    event_create = "cuEventCreate"(*mut Handle, c_uint);
    event_record = "cuEventRecord"(Handle, RawStream);
    event_query = "cuEventQuery"(Handle);
    // The newer one takes a quarter of the time, in which it holds up the program's launches.
    event_elapsed = "cuEventElapsedTime_v2" or "cuEventElapsedTime"(*mut f32, Handle, Handle);
}

/// A context's handle, and an id that tells it from a later one at the same address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Context(Handle, u64);

/// An event that this module has created, and never destroys.
#[derive(Clone, Copy, Debug)]
pub struct Event(Handle);

impl Cuda {
    /// Loads the driver. Initialising it is left to the program, which may yet choose its devices
    /// or fork.
    ///
    /// # Errors
    ///
    /// If there is no driver, or it is older than CUDA 12.
    pub fn load() -> Result<Self, CudaError> {
        Self::open().map_err(|error| {
            let cause =
                std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            CudaError(format!("cannot load the CUDA driver: {cause}"))
        })
    }

    #[inline]
    fn check(&self, code: c_int) -> Result<(), CudaError> {
        if code == SUCCESS { Ok(()) } else { Err(self.error(code)) }
    }

    #[cold]
    fn error(&self, code: c_int) -> CudaError {
        let mut name = ptr::null();
        // SAFETY: the driver sets `name` to a constant string, or leaves it null.
        let name = unsafe {
            (self.error_name)(code, &mut name);
            if name.is_null() { c"unknown" } else { CStr::from_ptr(name) }
        };
        CudaError(format!("CUDA error {code} ({})", name.to_string_lossy()))
    }

    /// Calls a function that answers through its one pointer.
    #[inline]
    fn ask<T: Default>(&self, call: impl FnOnce(*mut T) -> c_int) -> Result<T, CudaError> {
        let mut answer = T::default();
        self.check(call(&mut answer)).map(|()| answer)
    }

    /// Runs `calls` with `context` current, and then puts back the thread's own.
    fn within<T>(
        &self,
        context: Handle,
        calls: impl FnOnce() -> Result<T, CudaError>,
    ) -> Result<T, CudaError> {
        // SAFETY: the context is that of a stream which the caller has borrowed.
        self.check(unsafe { (self.push_context)(context) })?;
        let result = calls();
        // SAFETY: it takes back the push above, and writes one handle to a local.
        self.ask(|popped| unsafe { (self.pop_context)(popped) })?;
        result
    }

    /// Makes something in `context`, also while the program captures a graph.
    fn make<T>(
        &self,
        context: Context,
        calls: impl FnOnce() -> Result<T, CudaError>,
    ) -> Result<T, CudaError> {
        self.within(context.0, || self.beside_captures(calls))
    }
}

impl Driver for Cuda {
    type Context = Context;
    type Event = Event;
    type Error = CudaError;

    #[inline]
    fn is_capturing(&self, stream: Stream<'_>) -> Result<bool, CudaError> {
        let mut status = 0;
        // SAFETY: a `Stream` exists while it is borrowed, and the pointer is to a local.
        match unsafe { (self.stream_is_capturing)(stream.as_raw(), &mut status) } {
            CAPTURE_IMPLICIT => Ok(true),
            code => self.check(code).map(|()| status != 0),
        }
    }

    #[inline]
    fn stream_id(&self, stream: Stream<'_>) -> Result<u64, CudaError> {
        // SAFETY: a `Stream` exists while it is borrowed, and `ask` passes room for the id.
        self.ask(|id| unsafe { (self.stream_id)(stream.as_raw(), id) })
    }

    fn context(&self, stream: Stream<'_>) -> Result<Context, CudaError> {
        // A green context may be current on only one thread, so it must never be pushed. For its
        // streams the newer call gives the primary context, whose events they take as well.
        // SAFETY: a `Stream` exists while it is borrowed, and each pointer has room for a handle.
        let context = self.ask(|context| unsafe {
            match self.stream_contexts {
                Some(contexts) => contexts(stream.as_raw(), context, &mut 0),
                None => (self.stream_context)(stream.as_raw(), context),
            }
        })?;
        // SAFETY: the context lasts at least as long as its stream.
        Ok(Context(context, self.ask(|id| unsafe { (self.context_id)(context, id) })?))
    }

    #[inline]
    fn in_context_of<R>(
        &self,
        stream: StreamRef<'_>,
        calls: impl FnOnce() -> Result<R, CudaError>,
    ) -> Result<R, CudaError> {
        match stream.context() {
            Some(context) => self.within(context.get(), calls),
            None => calls(),
        }
    }

    #[inline]
    fn exists(&self, Context(context, known_id): Context) -> bool {
        let mut id = 0;
        // SAFETY: the handle came from the driver, which answers for a destroyed context with an
        // error of its own, and for a primary one that was reset and started again with a new id.
        unsafe { (self.context_id)(context, &mut id) == SUCCESS && id == known_id }
    }

    fn retain(&self, context: Context) -> Result<u32, CudaError> {
        // SAFETY: `device` comes from the driver, every pointer is to a local, and the release takes
        // back the retain just before it.
        self.make(context, || unsafe {
            let device = self.ask(|device| (self.context_device)(device))?;
            let is_active = self.ask(|active| (self.primary_state)(device, &mut 0, active))? != 0;
            if is_active && self.ask(|primary| (self.retain_primary)(primary, device))? != context.0
            {
                self.check((self.release_primary)(device))?;
            }
            Ok(device as u32)
        })
    }

    fn create_stream(&self, context: Context) -> Result<Stream<'static>, CudaError> {
        // SAFETY: `ask` passes room for the handle.
        let create = |stream| unsafe { (self.stream_create)(stream, NON_BLOCKING_STREAM) };
        let stream = self.make(context, || self.ask(create))?;
        // SAFETY: nothing destroys it but the end of its context, which each use checks for first.
        Ok(unsafe { Stream::from_raw(stream) })
    }

    fn create_event(&self, context: Context) -> Result<Event, CudaError> {
        // SAFETY: `ask` passes room for the handle.
        let create = |event| unsafe { (self.event_create)(event, 0) };
        self.make(context, || self.ask(create)).map(Event)
    }

    #[inline]
    fn record(&self, event: Event, stream: Stream<'_>) -> Result<(), CudaError> {
        // SAFETY: the stream is borrowed, and the event belongs to that stream's context.
        self.check(unsafe { (self.event_record)(event.0, stream.as_raw()) })
    }

    fn is_complete(&self, event: Event) -> Result<bool, CudaError> {
        // SAFETY: an event lasts as long as its context, which the collector has just checked.
        match unsafe { (self.event_query)(event.0) } {
            NOT_READY => Ok(false),
            code => self.check(code).map(|()| true),
        }
    }

    fn elapsed_ns(&self, from: Event, to: Event) -> Result<i64, CudaError> {
        // SAFETY: both events are of one context, which the collector has just checked.
        let ms = self.ask(|ms| unsafe { (self.event_elapsed)(ms, from.0, to.0) })?;
        Ok((f64::from(ms) * 1e6) as i64)
    }

    fn now(&self) -> u64 {
        clock::unix_ns()
    }

    fn beside_captures<R>(&self, calls: impl FnOnce() -> R) -> R {
        let mut mode = RELAXED_CAPTURE;
        // SAFETY: the pointer is to a local. The second call puts back the mode that the first one returned.
        let mut exchange = || unsafe { (self.exchange_capture_mode)(&mut mode) };
        exchange();
        let result = calls();
        exchange();
        result
    }
}
