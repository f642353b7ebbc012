use anyprof::*;

fn spawn(_: impl Future + Send) {}

async fn scoped() {
    profile_scope!("a");
    async {}.await;
}

async fn scoped_finely() {
    profile_scope!(fine: true, "a");
    async {}.await;
}

async fn guarded() {
    let zone = profile_zone!("a");
    async {}.await;
    zone.end();
}

#[profile]
async fn attributed() {
    profile_scope!("a");
    async {}.await;
}

pub fn across_an_await() {
    spawn(scoped()); // error: cannot be sent between threads
    spawn(scoped_finely()); // error: cannot be sent between threads
    spawn(guarded()); // error: cannot be sent between threads
    spawn(attributed()); // error: cannot be sent between threads
}

pub fn to_another_thread(zone: Zone) {
    std::thread::spawn(|| zone.end()); // error: cannot be sent between threads
}
