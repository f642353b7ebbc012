use core::fmt;
use core::time::Duration;

/// A number on a zone or in a plot. Every integer, float and `Duration` converts to one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A signed integer.
    Int(i64),
    /// An unsigned integer.
    Uint(u64),
    /// A float, or a 128-bit integer too large for the others.
    Float(f64),
    /// A length of time, in nanoseconds.
    Nanos(u64),
}

impl Value {
    /// The nearest float. A length of time gives seconds.
    ///
    /// It raises no floating-point flag or trap, so a backend can call it in the program's thread.
    #[inline(always)]
    pub const fn to_f64(self) -> f64 {
        match self {
            Self::Int(value @ ..0) => -quotient(value.unsigned_abs(), 1),
            Self::Int(value) => quotient(value as u64, 1),
            Self::Uint(value) => quotient(value, 1),
            Self::Float(value) => value,
            Self::Nanos(nanos) => quotient(nanos, 1_000_000_000),
        }
    }

    /// The value, if it is an integer that fits.
    #[inline]
    pub fn to_i64(self) -> Option<i64> {
        match self {
            Self::Int(value) => Some(value),
            Self::Uint(value) => value.try_into().ok(),
            Self::Float(_) | Self::Nanos(_) => None,
        }
    }

    /// Whether it is neither NaN nor infinite.
    #[inline]
    pub const fn is_finite(self) -> bool {
        // By its bits, since comparing floats can raise a trap that the program has turned on.
        const EXPONENT: u64 = f64::INFINITY.to_bits();
        !matches!(self, Self::Float(value) if value.to_bits() & EXPONENT == EXPONENT)
    }
}

/// Divides and rounds as integers, since rounding a float would set the program's "inexact" flag.
#[inline(always)]
const fn quotient(dividend: u64, divisor: u32) -> f64 {
    let divisor = divisor as u64;
    if dividend == 0 {
        return 0.0;
    }
    // Two steps of long division give the result 63 or 64 bits, of which a float holds 53.
    let (first, second) = (dividend.leading_zeros(), divisor.ilog2());
    let (whole, rest) = ((dividend << first) / divisor, (dividend << first) % divisor);
    let scaled = (whole << second) + (rest << second) / divisor;
    let spare = scaled.ilog2() + 1 - f64::MANTISSA_DIGITS;
    let mantissa = (scaled >> (spare - 1)).div_ceil(2);
    let power_of_two = f64::from_bits(((1023 + spare - first - second) as u64) << 52);
    mantissa as i64 as f64 * power_of_two
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => value.fmt(f),
            Self::Uint(value) => value.fmt(f),
            // `Debug` switches to an exponent for very large and very small values.
            Self::Float(value) => fmt::Debug::fmt(value, f),
            Self::Nanos(nanos) => fmt::Debug::fmt(&Duration::from_nanos(*nanos), f),
        }
    }
}

macro_rules! convert {
    ($($number:ty),* => |$value:ident| $converted:expr) => {$(
        impl From<$number> for Value {
            #[inline]
            fn from($value: $number) -> Self {
                $converted
            }
        }

        impl From<&$number> for Value {
            #[inline]
            fn from(value: &$number) -> Self {
                Self::from(*value)
            }
        }
    )*};
}

convert!(i8, i16, i32, i64, isize => |value| Self::Int(value as i64));
convert!(u8, u16, u32, u64, usize => |value| Self::Uint(value as u64));
convert!(f32, f64 => |value| Self::Float(value as f64));
convert!(i128 => |value| value.try_into().map_or(Self::Float(value as f64), Self::Int));
convert!(u128 => |value| value.try_into().map_or(Self::Float(value as f64), Self::Uint));
convert!(Duration => |value| Self::Nanos(value.as_nanos().try_into().unwrap_or(u64::MAX)));

#[cfg(test)]
mod tests {
    use super::Value;

    #[test]
    fn floats_are_those_that_the_processor_would_give() {
        let scattered = (0..100_000_u64).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (n % 64));
        for number in scattered.chain([1, 1_000_000_000, u64::MAX]) {
            // Exactly halfway between two floats, either is the nearest.
            let is_tie = number > 0 && number.ilog2() - number.trailing_zeros() == 53;
            if !is_tie {
                assert_eq!(Value::Uint(number).to_f64(), number as f64);
            }
            let exact = number >> 11;
            assert_eq!(Value::Int(exact as i64).to_f64(), exact as f64);
            assert_eq!(Value::Int(-(exact as i64)).to_f64(), -(exact as f64));
            assert_eq!(Value::Nanos(exact).to_f64(), exact as f64 / 1e9);
        }
        assert_eq!(Value::Int(i64::MIN).to_f64(), i64::MIN as f64);
        assert_eq!(Value::Nanos(u64::MAX).to_f64(), 18_446_744_073.709_553);
    }
}
