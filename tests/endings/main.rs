//! Programs that are signalled, or that end in odd ways.
