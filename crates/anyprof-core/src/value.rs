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
    #[inline]
    pub const fn to_f64(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Uint(value) => value as f64,
            Self::Float(value) => value,
            Self::Nanos(nanos) => nanos as f64 / 1e9,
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
