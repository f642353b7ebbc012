//! Futures, on a real executor.

use std::future::pending;
use std::time::Duration;

use anyprof::{profile_future, profile_range, profile_scope};
use tokio::task::{LocalSet, spawn_local, yield_now};
use tokio::time::{sleep, timeout};

fn run(main: impl Future<Output = ()>) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let tasks = LocalSet::new();
    tasks.block_on(&runtime, main);
    // Before the tasks are dropped, so that those which hang are still open.
    std::process::exit(0);
}

async fn wait(ms: u64) {
    sleep(Duration::from_millis(ms)).await;
}

pub fn awaits_in_a_zone() {
    let task = |name: &'static str, ms| async move {
        profile_scope!(name);
        yield_now().await;
        wait(ms).await;
    };
    run(async {
        let (fast, slow) = (spawn_local(task("fast", 1)), spawn_local(task("slow", 300)));
        fast.await.and(slow.await).unwrap();
    });
}

/// Ten requests finish, seven are cancelled and five hang.
pub fn futures_of_all_fates() {
    let query = |hangs| async move {
        let _connection = profile_range!("connection");
        if hangs {
            pending::<()>().await;
        }
        for _ in 0..3 {
            wait(5).await;
        }
        profile_scope!("parse");
    };
    let request = move |hangs| {
        profile_future!(async move { profile_future!(query(hangs), "query").await }, "request")
    };
    run(async {
        for _ in 0..10 {
            request(false).await;
        }
        for _ in 0..7 {
            timeout(Duration::from_millis(1), request(true)).await.unwrap_err();
        }
        (0..5).for_each(|_| _ = spawn_local(request(true)));
        wait(100).await;
    });
}

#[cfg(feature = "tracing")]
pub fn instrumented_futures() {
    #[tracing::instrument]
    async fn request(id: u32) {
        for _ in 0..3 {
            wait(if id == 7 { 150 } else { 5 }).await;
        }
    }
    anyprof::bridge::install().unwrap();
    run(async {
        for id in 1..=10 {
            request(id).await;
        }
    });
}
