use std::sync::LazyLock;
use std::time::SystemTime;

static LOADED: LazyLock<SystemTime> = LazyLock::new(SystemTime::now);

// The kernel's own record is rounded to 10 ms, too coarse to tell a run from the one before it.
// SAFETY: the loader calls each pointer in these sections, and this one only reads the clock.
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
#[cfg_attr(all(unix, not(target_vendor = "apple")), unsafe(link_section = ".init_array"))]
#[used]
static NOTE_AT_LOAD: extern "C" fn() = {
    extern "C" fn note() {
        process_start();
    }
    note
};

/// When this program or plugin was loaded.
pub fn process_start() -> SystemTime {
    *LOADED
}
