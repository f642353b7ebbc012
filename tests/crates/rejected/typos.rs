use anyprof::*;

pub fn typos(step: u32) {
    profile_scope!("{stpe}"); // error: cannot find value `stpe`
    profile_scope!(fine: true, "{}", stpe); // error: cannot find value `stpe`
    profile_scope!(color: stpe, "a"); // error: cannot find value `stpe`
    profile_scope!(when: stpe, "a"); // error: cannot find value `stpe`
    profile_scope!(category: stpe, "a"); // error: cannot find value `stpe`
    profile_zone!(stpe).end(); // error: cannot find value `stpe`
    profile_range!("{stpe}").end(); // error: cannot find value `stpe`
    profile_text!("{stpe}"); // error: cannot find value `stpe`
    profile_value!(stpe); // error: cannot find value `stpe`
    profile_log!("{stpe}"); // error: cannot find value `stpe`
    profile_ulog!("{}", stpe); // error: cannot find value `stpe`
    profile_plot!("a", stpe); // error: cannot find value `stpe`
    profile_frame!("{stpe}"); // error: cannot find value `stpe`
    profile_frame_range!("{stpe}").end(); // error: cannot find value `stpe`
    profile_thread!("{stpe}"); // error: cannot find value `stpe`
    profile_gpu_scope!(stpe, "a"); // error: cannot find value `stpe`
    let _ = profile_future!(async {}, "{stpe}"); // error: cannot find value `stpe`

    profile_scope!("open {"); // error: invalid format string
    profile_scope!("close }"); // error: invalid format string
    profile_log!("{} {}", step); // error: 2 positional arguments
    profile_log!("none", step); // error: argument never used
    profile_plot!("level {}", step); // error: 1 positional argument
}

#[profile("{stpe}")] // error: cannot find value `stpe`
pub async fn asynchronous(step: u32) {}
