//! The CUDA driver, loaded at run time so that building needs no toolkit.

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::{fmt, ptr};

use anyprof_host::clock;
use libloading::Library;

use crate::Driver;

const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
const SUCCESS: c_int = 0;
const NOT_READY: c_int = 600;
/// Asking about the legacy stream while a stream that it would wait for is capturing.
const CAPTURE_IMPLICIT: c_int = 906;
const NON_BLOCKING_STREAM: c_uint = 1;
const RELAXED_CAPTURE: c_int = 2;

/// A stream, an event or a context: an opaque pointer.
type Handle = usize;

/// Why the driver could not be loaded, or what it answered.
#[derive(Debug)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

macro_rules! functions {
    ($($field:ident = $symbol:literal $(or $older:literal)? ($($argument:ty),*);)*) => {
        /// The driver's functions. They may be called from any thread.
        pub struct Cuda {
            $($field: unsafe extern "system" fn($($argument),*) -> c_int,)*
        }

        impl Cuda {
            fn open() -> Result<Self, libloading::Error> {
                // SAFETY: this is NVIDIA's driver, which stays loaded, and these are its signatures.
                unsafe {
                    let library = Box::leak(Box::new(Library::new(LIBRARY)?));
                    Ok(Self { $($field: *library.get($symbol)$(.or_else(|_| library.get($older)))??,)* })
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
    stream_create = "cuStreamCreate"(*mut Handle, c_uint);
    stream_id = "cuStreamGetId"(Handle, *mut u64);
    stream_context = "cuStreamGetCtx"(Handle, *mut Handle);
    stream_is_capturing = "cuStreamIsCapturing"(Handle, *mut c_int);
    exchange_capture_mode = "cuThreadExchangeStreamCaptureMode"(*mut c_int);
    event_create = "cuEventCreate"(*mut Handle, c_uint);
    event_record = "cuEventRecord"(Handle, Handle);
    event_query = "cuEventQuery"(Handle);
    // The newer one takes a quarter of the time, in which it holds up the program's launches.
    event_elapsed = "cuEventElapsedTime_v2" or "cuEventElapsedTime"(*mut f32, Handle, Handle);
}

/// A context's handle, and an id that tells it from a later one at the same address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Context(Handle, u64);

impl Cuda {
    /// Loads the driver. Initialising it is left to the program, which may yet choose its devices
    /// or fork.
    ///
    /// # Errors
    ///
    /// If there is no driver, or it is older than CUDA 12.
    pub fn load() -> Result<Self, Error> {
        Self::open().map_err(|error| {
            let cause =
                std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            Error(format!("cannot load the CUDA driver: {cause}"))
        })
    }

    #[inline]
    fn check(&self, code: c_int) -> Result<(), Error> {
        if code == SUCCESS { Ok(()) } else { Err(self.error(code)) }
    }

    #[cold]
    fn error(&self, code: c_int) -> Error {
        let mut name = ptr::null();
        // SAFETY: the driver sets `name` to a constant string, or leaves it null.
        let name = unsafe {
            (self.error_name)(code, &mut name);
            if name.is_null() { c"unknown" } else { CStr::from_ptr(name) }
        };
        Error(format!("CUDA error {code} ({})", name.to_string_lossy()))
    }

    /// Calls a function that answers through its one pointer.
    #[inline]
    fn ask<T: Default>(&self, call: impl FnOnce(*mut T) -> c_int) -> Result<T, Error> {
        let mut answer = T::default();
        self.check(call(&mut answer)).map(|()| answer)
    }

    /// Runs `calls` with `context` current, and then puts back the thread's own.
    fn within<T>(
        &self,
        Context(context, _): Context,
        calls: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        // SAFETY: the handle came from the driver.
        self.check(unsafe { (self.push_context)(context) })?;
        let result = self.beside_captures(calls);
        // SAFETY: the pointer is to a local.
        self.ask(|popped| unsafe { (self.pop_context)(popped) })?;
        result
    }
}

// Streams are the caller's, who promises that they exist. All other handles came from the driver,
// and every pointer is to a local.
impl Driver for Cuda {
    type Context = Context;
    type Event = Handle;
    type Error = Error;

    #[inline]
    fn is_capturing(&self, stream: usize) -> Result<bool, Error> {
        let mut status = 0;
        // SAFETY: see above.
        match unsafe { (self.stream_is_capturing)(stream, &mut status) } {
            CAPTURE_IMPLICIT => Ok(true),
            code => self.check(code).map(|()| status != 0),
        }
    }

    #[inline]
    fn stream_id(&self, stream: usize) -> Result<u64, Error> {
        // SAFETY: see above.
        self.ask(|id| unsafe { (self.stream_id)(stream, id) })
    }

    fn context(&self, stream: usize) -> Result<Context, Error> {
        // SAFETY: see above.
        unsafe {
            let context = self.ask(|context| (self.stream_context)(stream, context))?;
            Ok(Context(context, self.ask(|id| (self.context_id)(context, id))?))
        }
    }

    #[inline]
    fn exists(&self, Context(context, known_id): Context) -> bool {
        let mut id = 0;
        // SAFETY: see above. The driver answers for a destroyed context with an error of its own,
        // and for a primary one that was reset and started again with a new id.
        unsafe { (self.context_id)(context, &mut id) == SUCCESS && id == known_id }
    }

    fn retain(&self, context: Context) -> Result<u32, Error> {
        // SAFETY: see above.
        self.within(context, || unsafe {
            let device = self.ask(|device| (self.context_device)(device))?;
            let is_active = self.ask(|active| (self.primary_state)(device, &mut 0, active))? != 0;
            if is_active && self.ask(|primary| (self.retain_primary)(primary, device))? != context.0
            {
                self.check((self.release_primary)(device))?;
            }
            Ok(device as u32)
        })
    }

    fn create_stream(&self, context: Context) -> Result<usize, Error> {
        self.within(context, || {
            // SAFETY: see above.
            self.ask(|stream| unsafe { (self.stream_create)(stream, NON_BLOCKING_STREAM) })
        })
    }

    fn create_event(&self, context: Context) -> Result<Handle, Error> {
        // SAFETY: see above.
        self.within(context, || self.ask(|event| unsafe { (self.event_create)(event, 0) }))
    }

    #[inline]
    fn record(&self, event: Handle, stream: usize) -> Result<(), Error> {
        // SAFETY: see above.
        self.check(unsafe { (self.event_record)(event, stream) })
    }

    fn is_complete(&self, event: Handle) -> Result<bool, Error> {
        // SAFETY: see above.
        match unsafe { (self.event_query)(event) } {
            NOT_READY => Ok(false),
            code => self.check(code).map(|()| true),
        }
    }

    fn elapsed_ns(&self, from: Handle, to: Handle) -> Result<i64, Error> {
        // SAFETY: see above.
        let ms = self.ask(|ms| unsafe { (self.event_elapsed)(ms, from, to) })?;
        Ok((f64::from(ms) * 1e6) as i64)
    }

    fn now(&self) -> u64 {
        clock::unix_ns()
    }

    fn beside_captures<R>(&self, calls: impl FnOnce() -> R) -> R {
        let mut mode = RELAXED_CAPTURE;
        // SAFETY: see above. The second call puts back the mode that the first one returned.
        let mut exchange = || unsafe { (self.exchange_capture_mode)(&mut mode) };
        exchange();
        let result = calls();
        exchange();
        result
    }
}
