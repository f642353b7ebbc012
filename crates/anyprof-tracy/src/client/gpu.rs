//! GPU contexts whose clock is the CPU's, in nanoseconds since the Unix epoch.

use anyprof_host::clock;
use tracy_client_sys as sys;

use super::layout::ITEM_BYTES;
use super::lifetime::Client;
use super::text::{Source, fitting};
use crate::backlog;

/// `GpuContextType::CUDA` in Tracy's protocol.
const CUDA: u8 = 8;
/// Each query gets its time at once, so one id serves them all.
const QUERY: u16 = 0;

/// A context that the running client knows.
#[derive(Clone, Copy)]
pub(crate) struct GpuContext(u8);

impl GpuContext {
    /// The client keeps it for every later connection.
    pub fn create(_: Client, context: u8, name: &str) -> Self {
        let new = sys::___tracy_gpu_new_context_data {
            gpuTime: clock::unix_ns() as i64,
            period: 1.0,
            context,
            flags: 0,
            type_: CUDA,
        };
        let (name, len) = (name.as_ptr().cast(), fitting(name).len() as u16);
        // SAFETY: the client exists, and copies the name, which is short enough.
        unsafe {
            sys::___tracy_emit_gpu_new_context_serial(new);
            sys::___tracy_emit_gpu_context_name_serial(sys::___tracy_gpu_context_name_data {
                context,
                name,
                len,
            });
        }
        Self(context)
    }

    /// Matches the context's clock to Tracy's again.
    pub fn synchronize(self) {
        let now =
            sys::___tracy_gpu_time_sync_data { gpuTime: clock::unix_ns() as i64, context: self.0 };
        // SAFETY: the client made this context, and the call takes only numbers.
        unsafe { sys::___tracy_emit_gpu_time_sync_serial(now) }
    }

    /// Begins a zone, or with `None` ends the innermost one.
    pub fn send(self, begins: Option<&'static Source>, time: u64) {
        backlog::add(2 * ITEM_BYTES);
        let context = self.0;
        let time = sys::___tracy_gpu_time_data { gpuTime: time as i64, queryId: QUERY, context };
        // SAFETY: the client made this context, and the source lasts for ever.
        unsafe {
            match begins.map(Source::address) {
                Some(srcloc) => {
                    sys::___tracy_emit_gpu_zone_begin_serial(sys::___tracy_gpu_zone_begin_data {
                        srcloc,
                        queryId: QUERY,
                        context,
                    })
                }
                None => sys::___tracy_emit_gpu_zone_end_serial(sys::___tracy_gpu_zone_end_data {
                    queryId: QUERY,
                    context,
                }),
            }
            sys::___tracy_emit_gpu_time_serial(time);
        }
    }
}
