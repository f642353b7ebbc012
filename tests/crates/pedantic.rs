//! Code that Clippy's strictest groups accept, and must still accept with every macro in it.

use std::pin::Pin;
use std::time::Duration;

use anyprof::{
    Color, Level, Unit, current_zone, profile, profile_events, profile_frame, profile_frame_range,
    profile_future, profile_gpu_scope, profile_log, profile_plot, profile_range, profile_scope,
    profile_text, profile_thread, profile_ulog, profile_value, profile_zone,
};

profile_events! {
    pub enum Stage: { domain: "Pipeline" } {
        Load = 1 => { color: Color::RED, category: (1, "io"), "load" },
        Solve => { "solve" },
    }
}

pub fn calls(count: u32, name: &str) {
    profile_scope!();
    profile_scope!("literal");
    profile_scope!("{count}");
    profile_scope!(color: count, category: name, when: count > 0, fine: true, Stage::Load);
    profile_scope!(parent: current_zone(), domain: "d", category: "c", callstack: 2, "{}", name.len());
    profile_zone!(name).end();
    profile_text!("{count}");
    profile_text!(name);
    profile_value!(count);
    profile_value!(unit: Unit::Bytes, "read", count);
    profile_range!("{count}").end();
    profile_log!(level: Level::Warn, "{count}");
    profile_log!("literal");
    profile_ulog!("{}", count);
    profile_plot!(step: true, "{name}", Duration::ZERO);
    profile_frame!();
    profile_frame_range!("frame").end();
    profile_thread!("{count}");
    profile_gpu_scope!(anyprof::gpu::Stream::DEFAULT, "gpu");
}

pub struct Grid(u8);

pub type Boxed = Pin<Box<dyn Future<Output = u8> + Send>>;

#[profile]
impl Grid {
    pub fn with_items(&mut self) {
        const STEP: u8 = 2;
        fn helper(cells: &mut Vec<u8>) {
            cells.push(STEP);
        }
        let mut cells = vec![self.0];
        helper(&mut cells);
        self.0 = cells[1];
    }

    #[must_use]
    pub fn text(&self) -> String {
        self.0.to_string()
    }

    pub async fn with_patterns(&self, _lock: Self, _: u8, (a, _b): (u8, u8), mut c: u8) -> u8 {
        const STEP: u8 = 2;
        c += profile_future!(async { a }, range: true, "inner").await;
        self.0 + c + STEP
    }

    #[profile("{a} in_bytes")]
    pub async fn named((a, _b): (u8, u8), future: Boxed) {
        future.await;
    }

    pub fn boxed(&self) -> Boxed {
        let value = self.0;
        Box::pin(async move { value })
    }

    pub fn boxed_alone(value: u8) -> Pin<Box<dyn Future<Output = u8>>> {
        Box::pin(async move { value })
    }

    pub fn boxed_or_given(&self, given: Boxed) -> Boxed {
        if self.0 > 0 {
            return given;
        }
        Box::pin(async { 0 })
    }

    pub fn opaque(&self) -> impl Future<Output = u8> {
        std::future::ready(self.0)
    }
}
