use anyprof::*;

pub fn malformed() {
    profile_text!(color: Color::RED, "a"); // error: no option but `fine:`
    profile_plot!("a"); // error: expected a name and a value
    profile_plot!("level {}", 1, 2.0); // error: expected a name and a value
    profile_scope!("a", color: Color::RED); // error: expected
}
