//! The clocks that std does not offer: the CPU's own counter, and the time since boot.

pub(crate) use arch::{is_steady, read};

/// Nanoseconds since boot, with the time that the machine was suspended, where `Instant` omits that.
pub(crate) fn since_boot_ns() -> Option<u64> {
    cfg_select! {
        any(target_os = "linux", target_os = "android", target_vendor = "apple") => {
            const CLOCK: libc::clockid_t = cfg_select! {
                target_vendor = "apple" => libc::CLOCK_MONOTONIC_RAW,
                _ => libc::CLOCK_BOOTTIME,
            };
            let mut time = std::mem::MaybeUninit::uninit();
            // SAFETY: `clock_gettime` fills `time` when it succeeds.
            let time = unsafe {
                (libc::clock_gettime(CLOCK, time.as_mut_ptr()) == 0).then(|| time.assume_init())?
            };
            Some(time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
        }
        _ => None,
    }
}

#[cfg(target_arch = "x86_64")]
mod arch {
    use std::arch::x86_64::{__cpuid, _rdtsc};

    /// Whether the counter runs at one rate and agrees between cores.
    pub fn is_steady() -> bool {
        const SOURCES: &str = "/sys/devices/system/clocksource/clocksource0/available_clocksource";
        const POWER_LEAF: u32 = 0x8000_0007;
        const INVARIANT_TSC: u32 = 1 << 8;
        let invariant =
            __cpuid(0x8000_0000).eax >= POWER_LEAF && __cpuid(POWER_LEAF).edx & INVARIANT_TSC != 0;
        invariant && std::fs::read_to_string(SOURCES).map_or(true, |list| has_tsc(&list))
    }

    /// Linux takes `tsc` off its list of clock sources when it finds that the cores disagree.
    fn has_tsc(sources: &str) -> bool {
        sources.split_whitespace().any(|source| source == "tsc" || source == "tsc-early")
    }

    #[test]
    fn a_source_that_only_mentions_the_counter_is_not_the_counter() {
        assert!(has_tsc("kvm-clock tsc acpi_pm \n"));
        assert!(!has_tsc("hyperv_clocksource_tsc_page hyperv_clocksource_msr acpi_pm \n"));
    }

    #[inline(always)]
    pub fn read() -> u64 {
        // SAFETY: every x86-64 CPU has `rdtsc`, and it touches no memory.
        unsafe { _rdtsc() }
    }
}

#[cfg(target_arch = "aarch64")]
mod arch {
    pub fn is_steady() -> bool {
        true
    }

    #[inline(always)]
    pub fn read() -> u64 {
        let ticks;
        // SAFETY: user code may read the virtual counter on every supported system.
        unsafe { std::arch::asm!("mrs {}, cntvct_el0", out(reg) ticks, options(nomem, nostack)) };
        ticks
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod arch {
    pub fn is_steady() -> bool {
        false
    }

    pub fn read() -> u64 {
        unreachable!("only a steady counter is read")
    }
}
