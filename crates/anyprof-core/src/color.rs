use core::fmt;
use core::num::NonZeroU32;

/// An opaque RGB colour.
// With its alpha byte set it is never zero, so an `Option<Color>` is four bytes and one comparison.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Color(NonZeroU32);

impl Color {
    /// `#000000`
    pub const BLACK: Self = Self::hex(0x000000);
    /// `#0000ff`
    pub const BLUE: Self = Self::hex(0x0000ff);
    /// `#00ffff`
    pub const CYAN: Self = Self::hex(0x00ffff);
    /// `#808080`
    pub const GRAY: Self = Self::hex(0x808080);
    /// `#00ff00`
    pub const GREEN: Self = Self::hex(0x00ff00);
    /// `#ff00ff`
    pub const MAGENTA: Self = Self::hex(0xff00ff);
    /// `#ffa500`
    pub const ORANGE: Self = Self::hex(0xffa500);
    /// `#ff0000`
    pub const RED: Self = Self::hex(0xff0000);
    /// `#ffffff`
    pub const WHITE: Self = Self::hex(0xffffff);
    /// `#ffff00`
    pub const YELLOW: Self = Self::hex(0xffff00);

    /// A colour from its channels.
    #[inline]
    pub const fn rgb(red: u8, green: u8, blue: u8) -> Self {
        Self::hex(u32::from_be_bytes([0, red, green, blue]))
    }

    /// A colour from `0xRRGGBB`. An alpha byte on top is ignored.
    #[inline]
    pub const fn hex(rgb: u32) -> Self {
        Self(NonZeroU32::new(rgb | 0xff00_0000).expect("the alpha byte is set"))
    }

    /// The colour as `0xRRGGBB`.
    #[inline]
    pub const fn to_hex(self) -> u32 {
        self.0.get() & 0xff_ffff
    }
}

impl From<u32> for Color {
    #[inline]
    fn from(rgb: u32) -> Self {
        Self::hex(rgb)
    }
}

impl fmt::Debug for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:06x}", self.to_hex())
    }
}
