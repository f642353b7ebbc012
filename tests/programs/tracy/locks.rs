//! Locks that are contended, shared, short-lived, and used by a crowd.

use std::thread;
use std::time::Duration;

use anyprof::sync::{Mutex, RwLock};

pub fn uses_locks() {
    let contended = Mutex::named("contended", ());
    let (is_trying, tries) = std::sync::mpsc::channel();
    thread::scope(|scope| {
        let _held = contended.lock();
        scope.spawn(|| {
            is_trying.send(()).unwrap();
            drop(contended.lock());
        });
        tries.recv().unwrap();
        thread::sleep(Duration::from_millis(500));
    });

    let table = RwLock::named("table", ());
    for _ in 0..3 {
        drop(table.write());
        let _twice = (table.read(), table.try_read());
    }

    for _ in 0..20_000 {
        drop(Mutex::named("short-lived", ()).lock());
    }

    let crowded = Mutex::named("crowded", ());
    thread::scope(|scope| (0..100).for_each(|_| _ = scope.spawn(|| drop(crowded.lock()))));
}
