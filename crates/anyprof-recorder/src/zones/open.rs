//! An open zone, and what it counts for in a report that is made meanwhile.

use super::calls::CallTable;
use crate::pauses;
use crate::places::PlaceId;

const TIMED: u8 = 1;
const DETAILED: u8 = 2;

/// What the recorder keeps for each open zone.
#[derive(Clone, Copy, Debug, Default)]
pub struct Zone {
    /// By the exact clock if it is timed, and otherwise by the coarse one.
    pub(crate) begin: u64,
    pub(crate) place: PlaceId,
    /// The zone around it on its thread, which need not be its parent.
    pub(crate) caller: PlaceId,
    flags: u8,
}

impl Zone {
    #[inline(always)]
    pub(crate) fn untimed(place: PlaceId, caller: PlaceId, begin: u64) -> Self {
        Self { begin, place, caller, flags: 0 }
    }

    #[inline(always)]
    pub(crate) fn timed(place: PlaceId, caller: PlaceId, begin: u64, is_detailed: bool) -> Self {
        Self { begin, place, caller, flags: TIMED | if is_detailed { DETAILED } else { 0 } }
    }

    #[inline(always)]
    pub(crate) fn is_timed(self) -> bool {
        self.flags & TIMED != 0
    }

    /// Whether it has an entry in its thread's stack of details.
    #[inline(always)]
    pub(crate) fn is_detailed(self) -> bool {
        self.flags & DETAILED != 0
    }

    #[inline(always)]
    pub(crate) fn set_detailed(&mut self) {
        self.flags |= DETAILED;
    }
}

impl CallTable {
    /// The figures of one thread's open zones, as if they ended at `now`.
    pub fn of_open(zones: &[Zone], now: u64) -> Self {
        let mut table = Self::default();
        for &zone in zones.iter().rev() {
            table.charge_so_far(zone, now, 1);
            let Some(calls) = table.at(zone.place) else { continue };
            calls.unfinished += 1;
            let ticks = now.saturating_sub(zone.begin);
            if zone.is_timed() {
                calls.count_timed(zone.begin, now, || &[]);
            } else if ticks > 8 * super::coarse::period() {
                // An untimed call was counted as it began, and its start is known only roughly.
                calls.coverage.add_zone(zone.begin, now);
                calls.slowest.replace(ticks, zone.begin, 1, &[]);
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

    fn charge_so_far(&mut self, Zone { begin, place, caller, .. }: Zone, now: u64, sign: i128) {
        self.charge(place, caller, sign * i128::from(now.saturating_sub(begin)));
        if pauses::any_since(begin) {
            self.charge_pause(place, caller, sign * i128::from(pauses::between(begin, now)));
        }
    }
}
