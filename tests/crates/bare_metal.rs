//! Links only if nothing brings in `std` or needs an allocator.
#![no_std]

#[unsafe(no_mangle)]
pub extern "C" fn step(count: u32) {
    anyprof::profile_scope!("step {count}");
}

#[panic_handler]
fn halt(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {}
}
