//! The CPU's own time counter.

pub(crate) use arch::{is_steady, read};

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
        // Linux takes `tsc` off this list when it finds that the cores disagree.
        invariant && std::fs::read_to_string(SOURCES).map_or(true, |list| list.contains("tsc"))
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
