/// An opaque RGB colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Color(u32);

impl Color {
    /// `#000000`
    pub const BLACK: Self = Self(0x000000);
    /// `#0000ff`
    pub const BLUE: Self = Self(0x0000ff);
    /// `#00ffff`
    pub const CYAN: Self = Self(0x00ffff);
    /// `#808080`
    pub const GRAY: Self = Self(0x808080);
    /// `#00ff00`
    pub const GREEN: Self = Self(0x00ff00);
    /// `#ff00ff`
    pub const MAGENTA: Self = Self(0xff00ff);
    /// `#ffa500`
    pub const ORANGE: Self = Self(0xffa500);
    /// `#ff0000`
    pub const RED: Self = Self(0xff0000);
    /// `#ffffff`
    pub const WHITE: Self = Self(0xffffff);
    /// `#ffff00`
    pub const YELLOW: Self = Self(0xffff00);

    /// A colour from its channels.
    pub const fn rgb(red: u8, green: u8, blue: u8) -> Self {
        Self(u32::from_be_bytes([0, red, green, blue]))
    }

    /// A colour from `0xRRGGBB`. An alpha byte on top is ignored.
    pub const fn hex(rgb: u32) -> Self {
        Self(rgb & 0xff_ffff)
    }

    /// The colour as `0xRRGGBB`.
    pub const fn to_hex(self) -> u32 {
        self.0
    }
}

impl From<u32> for Color {
    #[inline]
    fn from(rgb: u32) -> Self {
        Self::hex(rgb)
    }
}
