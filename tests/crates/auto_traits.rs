//! What compiles against the no-op must still compile once a backend adds fields.

use std::future::Ready;
use std::panic::{RefUnwindSafe, UnwindSafe};

use anyprof::{Profiled, Range, Report, Zone, ZoneHandle};

fn thread_bound<T: Unpin + UnwindSafe + RefUnwindSafe>() {}
fn free<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe>() {}

pub fn check() {
    thread_bound::<Zone>();
    free::<Range>();
    free::<Report>();
    free::<ZoneHandle>();
    free::<anyprof::sync::Mutex<u8>>();
    free::<anyprof::sync::RwLock<u8>>();
    free::<Profiled<Ready<u8>>>();
}

pub fn spawnable(name: String) -> impl Future<Output = ()> + Send {
    async move {
        {
            anyprof::profile_scope!("{name}");
        }
        let zone = anyprof::profile_zone!(name);
        zone.end();
        let _range = anyprof::profile_range!(category: name, "{name}");
        anyprof::profile_log!("{name}");
        anyprof::profile_future!(async {}, category: name, "{name}").await;
    }
}
