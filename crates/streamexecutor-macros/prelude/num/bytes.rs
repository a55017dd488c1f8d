//! Numbers as bytes. Every device has the least significant first.

#[inherent]
trait Bytes<const N: usize>: Primitive {
    type Bits: Integer;

    fn to_le_bytes(self) -> [u8; N] {
        split(same_bits::<Self, Self::Bits>(self))
    }

    fn to_be_bytes(self) -> [u8; N] {
        split(same_bits::<Self, Self::Bits>(self).swap_bytes())
    }

    fn to_ne_bytes(self) -> [u8; N] {
        self.to_le_bytes()
    }

    fn from_le_bytes(bytes: [u8; N]) -> Self {
        same_bits(joined::<Self::Bits, N>(bytes))
    }

    fn from_be_bytes(bytes: [u8; N]) -> Self {
        same_bits(joined::<Self::Bits, N>(bytes).swap_bytes())
    }

    fn from_ne_bytes(bytes: [u8; N]) -> Self {
        Self::from_le_bytes(bytes)
    }
}

fn split<T: Integer, const N: usize>(bits: T) -> [u8; N] {
    let mut bytes = [0; N];
    each_index(N, |i| bytes[i] = (bits >> (8 * i)) as u8);
    bytes
}

fn joined<T: Integer, const N: usize>(bytes: [u8; N]) -> T {
    let mut bits: T = 0;
    each_index(N, |i| bits |= (bytes[i] as T) << (8 * i));
    bits
}

impl Bytes<1> for u8 {
    type Bits = u8;
}

impl Bytes<1> for i8 {
    type Bits = i8;
}

impl Bytes<2> for u16 {
    type Bits = u16;
}

impl Bytes<2> for i16 {
    type Bits = i16;
}

impl Bytes<4> for u32 {
    type Bits = u32;
}

impl Bytes<4> for i32 {
    type Bits = i32;
}

impl Bytes<8> for u64 {
    type Bits = u64;
}

impl Bytes<8> for i64 {
    type Bits = i64;
}

impl Bytes<8> for usize {
    type Bits = usize;
}

impl Bytes<8> for isize {
    type Bits = isize;
}

impl Bytes<16> for u128 {
    type Bits = u128;
}

impl Bytes<16> for i128 {
    type Bits = i128;
}

impl Bytes<4> for f32 {
    type Bits = u32;
}

impl Bytes<8> for f64 {
    type Bits = u64;
}

impl Bytes<2> for f16 {
    type Bits = u16;
}

impl Bytes<2> for bf16 {
    type Bits = u16;
}
