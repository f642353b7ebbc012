//! A tokio service with a planted fault in its tail latency, which the report traces to its cause.
//!
//! `cargo run --release --example service --features recorder,service`

use std::collections::BTreeMap;
use std::time::Duration;

use anyprof::sync::RwLock;
use anyprof::{profile, profile_scope};
use tokio::time::{sleep, timeout};

const CLIENTS: u64 = 16;
const REQUESTS: u64 = 200;
const PRODUCTS: u64 = 1000;

static PRICES: RwLock<BTreeMap<u64, u64>> = RwLock::named("prices", BTreeMap::new());

#[profile]
async fn request(product: u64) -> u64 {
    price(product) * stock(product).await
}

#[profile]
fn price(product: u64) -> u64 {
    PRICES.read().expect("no writer panics").get(&product).copied().unwrap_or(0)
}

/// A query to a database, which never answers for one of the products.
#[profile]
async fn stock(product: u64) -> u64 {
    sleep(Duration::from_millis(if product == 13 { 60_000 } else { 2 })).await;
    product % 7
}

/// The fault: it holds the lock while it downloads, for which a sleep stands in.
fn refresh() {
    profile_scope!();
    let mut prices = PRICES.write().expect("no writer panics");
    std::thread::sleep(Duration::from_millis(40));
    *prices = (0..PRODUCTS).map(|product| (product, 100 + product)).collect();
}

async fn client(index: u64) -> u64 {
    let mut answered = 0;
    for product in (index * REQUESTS..(index + 1) * REQUESTS).map(|number| number % PRODUCTS) {
        answered += u64::from(timeout(Duration::from_millis(200), request(product)).await.is_ok());
    }
    answered
}

/// Serves some clients, and refreshes the prices meanwhile.
pub fn main() -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_time().build()?;
    let clients: Vec<_> = (0..CLIENTS).map(|index| runtime.spawn(client(index))).collect();
    while !clients.iter().all(|client| client.is_finished()) {
        std::thread::sleep(Duration::from_millis(100));
        refresh();
    }
    let answered = clients.into_iter().map(|client| runtime.block_on(client));
    println!("{} of {} requests answered", answered.sum::<Result<u64, _>>()?, CLIENTS * REQUESTS);
    Ok(())
}
