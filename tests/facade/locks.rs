//! The profiled locks: what backends are told, and that they behave as std's do.

use std::thread;
use std::time::Duration;

use anyprof::sync::{Condvar, Mutex, RwLock, RwLockWriteGuard, TryLockError};
use anyprof::{set_enabled, set_filter};

use crate::spy::{self, check, saw};

#[test]
fn each_use_is_taken_and_released_and_a_lock_without_a_name_has_its_place() {
    check(|| {
        let cache = Mutex::named("cache", 1);
        *cache.lock().unwrap() += 1;
        let held = cache.try_lock().unwrap();
        assert!(matches!(cache.try_lock(), Err(TryLockError::WouldBlock)));
        drop(held);
        assert_eq!(cache.into_inner().unwrap(), 2);
        saw("Taken cache; Released cache; Taken cache; Released cache; Dropped cache");

        let (table, place) = (RwLock::new(()), format!("locks.rs:{}", line!()));
        drop(RwLockWriteGuard::downgrade(table.write().unwrap()));
        saw(&"Taken @; Released @; Taken @ shared; Released @ shared".replace('@', &place));
    });
}

#[test]
fn a_wait_is_a_zone_between_two_steps() {
    static CACHE: Mutex<()> = Mutex::named("cache", ());
    check(|| {
        let held = CACHE.lock().unwrap();
        let waiter = thread::spawn(|| drop(CACHE.lock()));
        let mut seen = Vec::new();
        while !seen.iter().any(|line| line == "begin wait for cache") {
            seen.extend(spy::take());
            thread::yield_now();
        }
        assert_eq!(seen, ["Taken cache", "Waiting cache", "begin wait for cache"]);
        drop(held);
        waiter.join().unwrap();
        saw("Released cache; end wait for cache; TakenAfterWaiting cache; Released cache");
    });
}

#[test]
fn a_use_is_seen_whole_or_not_at_all() {
    check(|| {
        let cache = Mutex::named("cache", ());
        let seen = cache.lock();
        set_enabled(false);
        drop(seen);
        let unseen = cache.lock();
        set_enabled(true);
        drop(unseen);
        set_filter("-cache");
        drop(cache.lock());
        set_filter("");
        saw("Taken cache; Released cache");
    });
}

#[test]
fn waiting_on_a_condition_is_not_holding_the_lock() {
    check(|| {
        let (ready, changed) = (Mutex::named("ready", false), Condvar::new());
        let (guard, outcome) = changed.wait_timeout(ready.lock().unwrap(), Duration::ZERO).unwrap();
        assert!(outcome.timed_out());
        saw("Taken ready; Released ready; Taken ready");
        thread::scope(|scope| {
            scope.spawn(|| (*ready.lock().unwrap() = true, changed.notify_all()));
            assert!(*changed.wait_while(guard, |ready| !*ready).unwrap());
        });
    });
}

#[test]
fn a_panic_poisons_the_lock_and_releases_it() {
    check(|| {
        let cache = Mutex::named("cache", 1);
        let panics = || {
            let _held = cache.lock();
            std::panic::resume_unwind(Box::new(()));
        };
        assert!(std::panic::catch_unwind(panics).is_err());
        assert!(cache.is_poisoned());
        assert_eq!(*cache.lock().unwrap_err().into_inner(), 1);
        cache.clear_poison();
        assert_eq!(format!("{cache:?}"), format!("{:?}", std::sync::Mutex::new(1)));
        saw("Taken cache; Released cache; Taken cache; Released cache");
    });
}
