//! A backend on the public interface that does nothing, so that only the facade is timed.

use std::hint::black_box;

use anyprof::backend::{End, Now, Profiler, Site, Span, Thread};

pub struct Empty;

impl Profiler for Empty {
    type Site = ();
    type Thread = ();
    type Buffer = ();
    type Zone = ();

    fn register_site(&self, _: &'static Site) {}

    fn zone_begin(&self, _: &mut Thread<Self>, site: &'static (), _: &Span<'_>, _: &Now) {
        black_box(site);
    }

    fn zone_end(&self, _: &mut Thread<Self>, site: &'static (), (): (), _: End, _: &Now) {
        black_box(site);
    }
}
