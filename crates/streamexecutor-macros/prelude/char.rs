//! The methods of `char`, and those that bytes share with it.

#[inherent]
trait Ascii: Primitive {
    fn is_ascii(&self) -> bool {
        (*self as u32) < 128
    }

    fn is_ascii_digit(&self) -> bool {
        is_among(*self as u32, '0', '9')
    }

    fn is_ascii_uppercase(&self) -> bool {
        is_among(*self as u32, 'A', 'Z')
    }

    fn is_ascii_lowercase(&self) -> bool {
        is_among(*self as u32, 'a', 'z')
    }

    fn is_ascii_alphabetic(&self) -> bool {
        is_among(*self as u32 | 32, 'a', 'z')
    }

    fn is_ascii_alphanumeric(&self) -> bool {
        self.is_ascii_alphabetic() | self.is_ascii_digit()
    }

    fn is_ascii_hexdigit(&self) -> bool {
        is_among(*self as u32 | 32, 'a', 'f') | self.is_ascii_digit()
    }

    fn is_ascii_graphic(&self) -> bool {
        is_among(*self as u32, '!', '~')
    }

    fn is_ascii_punctuation(&self) -> bool {
        self.is_ascii_graphic() & !self.is_ascii_alphanumeric()
    }

    fn is_ascii_whitespace(&self) -> bool {
        matches!(*self as u32, 9 | 10 | 12 | 13 | 32)
    }

    fn is_ascii_control(&self) -> bool {
        matches!(*self as u32, 0..32 | 127)
    }

    fn to_ascii_uppercase(&self) -> Self {
        (*self as u32 ^ (self.is_ascii_lowercase() as u32) << 5) as Self
    }

    fn to_ascii_lowercase(&self) -> Self {
        (*self as u32 ^ (self.is_ascii_uppercase() as u32) << 5) as Self
    }

    fn make_ascii_uppercase(&mut self) {
        *self = self.to_ascii_uppercase();
    }

    fn make_ascii_lowercase(&mut self) {
        *self = self.to_ascii_lowercase();
    }

    fn eq_ignore_ascii_case(&self, other: &Self) -> bool {
        self.to_ascii_lowercase() == other.to_ascii_lowercase()
    }
}

impl Ascii for u8 {}
impl Ascii for char {}

fn is_among(code: u32, first: char, last: char) -> bool {
    code - first as u32 <= last as u32 - first as u32
}

impl [u8] {
    pub fn is_ascii(&self) -> bool {
        self.iter().all(u8::is_ascii)
    }

    pub fn eq_ignore_ascii_case(&self, other: &[u8]) -> bool {
        self.len() == other.len() && self.iter().zip(other).all(|(a, b)| a.eq_ignore_ascii_case(b))
    }

    pub fn make_ascii_uppercase(&mut self) {
        self.iter_mut().for_each(u8::make_ascii_uppercase)
    }

    pub fn make_ascii_lowercase(&mut self) {
        self.iter_mut().for_each(u8::make_ascii_lowercase)
    }

    pub fn trim_ascii(&self) -> &[u8] {
        self.trim_ascii_start().trim_ascii_end()
    }

    pub fn trim_ascii_start(&self) -> &[u8] {
        &self[self.iter().position(|it| !it.is_ascii_whitespace()).unwrap_or(self.len())..]
    }

    pub fn trim_ascii_end(&self) -> &[u8] {
        &self[..self.iter().rposition(|it| !it.is_ascii_whitespace()).map_or(0, |last| last + 1)]
    }
}

impl char {
    pub fn from_u32(code: u32) -> Option<char> {
        matches!(code, 0..0xd800 | 0xe000..0x11_0000).then_some(code as char)
    }

    pub fn from_digit(digit: u32, radix: u32) -> Option<char> {
        assert!(radix <= 36);
        (digit < radix)
            .then_some((digit + if digit < 10 { '0' as u32 } else { 'a' as u32 - 10 }) as char)
    }

    pub fn to_digit(self, radix: u32) -> Option<u32> {
        assert!(radix >= 2 && radix <= 36);
        let digit = if self.is_ascii_digit() {
            self as u32 - '0' as u32
        } else {
            (self as u32 | 32) - 'a' as u32 + 10
        };
        (self.is_ascii_alphanumeric() && digit < radix).then_some(digit)
    }

    pub fn is_digit(self, radix: u32) -> bool {
        self.to_digit(radix).is_some()
    }

    pub fn len_utf8(self) -> usize {
        match self as u32 {
            0..0x80 => 1,
            0x80..0x800 => 2,
            0x800..0x1_0000 => 3,
            _ => 4,
        }
    }

    pub fn encode_utf8(self, bytes: &mut [u8]) -> &mut str {
        let len = self.len_utf8();
        let own = &mut bytes[..len];
        for (i, byte) in own.iter_mut().enumerate() {
            let bits = (self as u32 >> 6 * (len - 1 - i)) as u8;
            *byte = if len == 1 {
                bits
            } else if i == 0 {
                (0xff00u32 >> len) as u8 | bits
            } else {
                0x80 | bits & 0x3f
            };
        }
        reinterpret(own)
    }

    pub fn len_utf16(self) -> usize {
        if (self as u32) < 0x1_0000 { 1 } else { 2 }
    }

    pub fn is_control(self) -> bool {
        matches!(self as u32, 0..0x20 | 0x7f..0xa0)
    }

    pub fn is_whitespace(self) -> bool {
        matches!(self as u32, 9..=13 | 32 | 0x85 | 0xa0 | 0x1680 | 0x2000..=0x200a | 0x2028 | 0x2029 | 0x202f | 0x205f | 0x3000)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct CharTryFromError(());
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TryFromCharError(());

impl TryFrom<u32> for char {
    type Error = CharTryFromError;
    fn try_from(code: u32) -> Result<char, CharTryFromError> {
        char::from_u32(code).ok_or(CharTryFromError(()))
    }
}

impl TryFrom<char> for u8 {
    type Error = TryFromCharError;
    fn try_from(symbol: char) -> Result<u8, TryFromCharError> {
        u8::try_from(symbol as u32).map_err(|_| TryFromCharError(()))
    }
}

/// The number of a character, counted without the surrogates.
fn ordinal(symbol: char) -> u32 {
    if (symbol as u32) < 0xd800 { symbol as u32 } else { symbol as u32 - 0x800 }
}

fn with_ordinal(ordinal: u32) -> char {
    (if ordinal < 0xd800 { ordinal } else { ordinal + 0x800 }) as char
}

impl Step for char {
    const COUNTS: u32 = 0;
    fn distance(self, end: char) -> usize {
        (ordinal(end) - ordinal(self)) as usize
    }

    fn forward(self, steps: usize) -> char {
        with_ordinal(ordinal(self) + steps as u32)
    }

    fn backward(self, steps: usize) -> char {
        with_ordinal(ordinal(self) - steps as u32)
    }
}
