//! An open zone, and what it counts for in a report that is made meanwhile.

use super::calls::CallTable;
use crate::pauses;
use crate::places::PlaceId;

const TIMED: u64 = 1 << 31;
const DETAILED: u64 = 1 << 30;
const ROUTINE: u64 = 1 << 29;
const FLAGS: u64 = TIMED | DETAILED | ROUTINE;

/// What the recorder keeps for each open zone.
///
/// It is two words, so that it travels in registers. More fields would be stored one by one and
/// then copied as a block, which stalls the processor for longer than an untimed zone takes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Zone {
    /// By the exact clock if it is timed, and otherwise by the coarse one.
    pub(crate) begin: u64,
    /// The caller in the high half, and the place and the flags in the low one.
    packed: u64,
}

impl Zone {
    #[inline(always)]
    pub(crate) fn untimed(place: PlaceId, caller: PlaceId, begin: u64) -> Self {
        Self { begin, packed: (caller.index() as u64) << 32 | place.index() as u64 }
    }

    #[inline(always)]
    pub(crate) fn timed(place: PlaceId, caller: PlaceId, begin: u64, is_detailed: bool) -> Self {
        let flags = TIMED | if is_detailed { DETAILED } else { 0 };
        Self { begin, packed: Self::untimed(place, caller, begin).packed | flags }
    }

    /// A timed zone that is expected to be routine.
    #[inline(always)]
    pub(crate) fn routine(place: PlaceId, caller: PlaceId, begin: u64) -> Self {
        Self { begin, packed: Self::untimed(place, caller, begin).packed | TIMED | ROUTINE }
    }

    #[inline(always)]
    pub(crate) fn is_plain_and_untimed(self) -> bool {
        self.packed & FLAGS == 0
    }

    #[inline(always)]
    pub(crate) fn may_be_routine(self) -> bool {
        self.packed & FLAGS == TIMED | ROUTINE
    }

    #[inline(always)]
    pub(crate) fn place(self) -> PlaceId {
        PlaceId::from_index((self.packed & (ROUTINE - 1)) as usize)
    }

    /// The zone around it on its thread, which need not be its parent.
    #[inline(always)]
    pub(crate) fn caller(self) -> PlaceId {
        PlaceId::from_index((self.packed >> 32) as usize)
    }

    #[inline(always)]
    pub(crate) fn is_timed(self) -> bool {
        self.packed & TIMED != 0
    }

    /// Whether it has an entry in its thread's stack of details.
    #[inline(always)]
    pub(crate) fn is_detailed(self) -> bool {
        self.packed & DETAILED != 0
    }

    #[inline(always)]
    pub(crate) fn detailed(self) -> Self {
        Self { packed: self.packed | DETAILED, ..self }
    }
}

impl CallTable {
    /// The figures of one thread's open zones, as if they ended at `now`.
    pub fn of_open(zones: &[Zone], now: u64) -> Self {
        let mut table = Self::default();
        for &zone in zones.iter().rev() {
            table.charge_so_far(zone, now, 1);
            let Some(calls) = table.at(zone.place()) else { continue };
            calls.unfinished += 1;
            let ticks = now.saturating_sub(zone.begin);
            if zone.is_timed() {
                calls.count_timed(zone.begin, now, || &[]);
            } else if ticks > 8 * super::coarse::period() {
                // An untimed call was counted as it began, and its start is known only roughly.
                calls.coverage.add_zone(zone.begin, now);
                calls.slowest.replace(ticks, zone.begin, 0, &[]);
            }
        }
        table
    }

    /// What to take off the next report, now that these zones have been given their time so far.
    pub fn debt_of_open(zones: &[Zone], now: u64) -> Self {
        let mut table = Self::default();
        zones.iter().for_each(|&zone| table.charge_so_far(zone, now, -1));
        table
    }

    fn charge_so_far(&mut self, zone: Zone, now: u64, sign: i128) {
        let (begin, place, caller) = (zone.begin, zone.place(), zone.caller());
        self.charge(place, caller, sign * i128::from(now.saturating_sub(begin)));
        if pauses::any_since(begin) {
            self.charge_pause(place, caller, sign * i128::from(pauses::between(begin, now)));
        }
    }
}
