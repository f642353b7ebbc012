//! The CPU's floating-point settings. Solvers turn on traps for division by zero and NaN, change
//! the rounding, and test the flags that arithmetic leaves behind.

use std::mem::DropGuard;

/// Runs `work` with the default settings, and then puts back the program's settings and flags.
#[inline]
pub(crate) fn without_float_traps<R>(work: impl FnOnce() -> R) -> R {
    // A call, so that the compiler cannot move the arithmetic out from between the two switches.
    #[inline(never)]
    fn apart<R>(work: impl FnOnce() -> R) -> R {
        std::hint::black_box(work())
    }
    let before = arch::read();
    if before & arch::SETTINGS != arch::DEFAULT {
        arch::write(arch::DEFAULT);
    }
    // Writing the register is several times slower than reading it.
    let _restore = DropGuard::new(before, |before| {
        if arch::read() != before {
            arch::write(before);
        }
    });
    apart(std::hint::black_box(work))
}

#[cfg(target_arch = "x86_64")]
mod arch {
    use std::arch::asm;

    /// The bits of `MXCSR` that are not flags.
    pub const SETTINGS: u32 = !0x3f;
    pub const DEFAULT: u32 = 0x1f80;

    #[inline(always)]
    pub fn read() -> u32 {
        let mut state = 0u32;
        // SAFETY: it stores four bytes in `state`, and does nothing else.
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut state, options(nostack, preserves_flags)) };
        state
    }

    #[inline(always)]
    pub fn write(state: u32) {
        // SAFETY: `state` is the default that Rust assumes, or what the program itself had set.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &state, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod arch {
    use std::arch::asm;

    /// `FPCR` is kept in the high half, and the flags of `FPSR` in the low one.
    pub const SETTINGS: u64 = !0 << 32;
    pub const DEFAULT: u64 = 0;

    #[inline(always)]
    pub fn read() -> u64 {
        let (settings, flags): (u64, u64);
        // SAFETY: user code may read both registers.
        unsafe { asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) settings, out(reg) flags) };
        settings << 32 | flags
    }

    #[inline(always)]
    pub fn write(state: u64) {
        let (settings, flags) = (state >> 32, state & !SETTINGS);
        // SAFETY: `state` is the default that Rust assumes, or what the program itself had set.
        unsafe { asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) settings, in(reg) flags) };
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod arch {
    pub const SETTINGS: u32 = !0;
    pub const DEFAULT: u32 = 0;

    pub fn read() -> u32 {
        DEFAULT
    }

    pub fn write(_state: u32) {}
}
