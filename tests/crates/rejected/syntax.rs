use anyprof::*;

pub fn malformed() {
    profile_text!(color: Color::RED, "a"); // error: no option but `fine:`
    profile_value!(unit: Unit::Bytes, 1); // error: with a name, also `unit:`
    profile_plot!("a"); // error: expected a name and a value
    profile_plot!("level {}", 1, 2.0); // error: expected a name and a value
    profile_scope!(color: Color::RED "a"); // error: expected a value and a comma after `color:`
}

pub fn a_statement_as_a_value(stream: gpu::Stream<'_>) {
    let _guard = profile_scope!("a"); // error: write `let zone = profile_zone!(…);`
    let _guard = profile_gpu_scope!(stream, "a"); // error: put it in a block of its own
}

pub fn an_equals_sign() {
    profile_scope!(color = Color::RED, "a"); // error: write `color: Color::RED`
    profile_scope!(color = Color::RED); // error: write `color: Color::RED`
    profile_log!(color: 1, level = Level::Warn, "a"); // error: write `level: Level::Warn`
    let _zone = profile_zone!(when = true, "a"); // error: write `when: true`
}

pub fn an_option_after_the_name(name: &str) {
    profile_scope!("a", color: Color::RED); // error: options go before the name; write `color: …, "a"`
    profile_scope!(name, when: true); // error: write `when: …, name`
    profile_log!("{} {}", 1, 2, level: Level::Warn); // error: write `level: …, "{} {}"`
    profile_plot!("a", 1, unit: Unit::Bytes); // error: write `unit: …, "a"`
    profile_value!("a", 1, unit: Unit::Bytes); // error: write `unit: …, "a"`
    profile_scope!("a", color = Color::RED); // error: an option goes before the name, and takes a colon
    profile_scope!("{color}", color = 1);
}

pub fn an_unknown_option() {
    profile_scope!(colour: Color::RED, "a"); // error: write `color:`
    profile_scope!(name: "a"); // error: write it by itself
    profile_log!(target: "io", "a"); // error: no option `target:`; the options are `callstack:`,
}

pub fn misplaced_arguments(name: &str) {
    profile_scope!(name, 1); // error: write `"{} {}", name, …`
    let _ = profile_future!("a", async {}); // error: the future comes first
    let _ = profile_future!(range: true, async {}); // error: the future comes first
}

#[profile(colour = Color::RED)] // error: write `color:`
pub fn misspelt() {}

#[profile("a", color: Color::RED)] // error: options go before the name
pub async fn late() {}

#[profile("a", color = Color::RED)] // error: an option goes before the name
pub fn late_with_an_equals_sign() {}

profile_events! { enum Misspelt { A => { colour: 1, "a" } } } // error: write `color:`
profile_events! { enum Equals { A => { color = 1, "a" } } } // error: write `color: …`
profile_events! { enum Late { A => { "a", color: 1 } } } // error: write `color: …, "a"`
