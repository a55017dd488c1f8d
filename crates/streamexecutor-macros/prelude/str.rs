//! The little that kernels have of `core::str`. A string is its bytes.

impl str {
    pub fn as_bytes(&self) -> &[u8] {
        reinterpret(self)
    }

    pub fn len(&self) -> usize {
        self.as_bytes().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn is_ascii(&self) -> bool {
        self.as_bytes().is_ascii()
    }

    pub fn eq_ignore_ascii_case(&self, other: &str) -> bool {
        self.as_bytes().eq_ignore_ascii_case(other.as_bytes())
    }

    pub fn bytes(&self) -> Bytes {
        Bytes(self.as_bytes().iter())
    }

    pub fn chars(&self) -> Chars {
        Chars(self.as_bytes().iter())
    }

    pub fn char_indices(&self) -> CharIndices {
        CharIndices(self.chars())
    }
}

impl PartialEq for str {
    fn eq(&self, other: &str) -> bool {
        *self.as_bytes() == *other.as_bytes()
    }
}

impl Eq for str {}
impl PartialOrd for str {
    fn partial_cmp(&self, other: &str) -> Option<Ordering> {
        Some(Ord::cmp(self, other))
    }
}

impl Ord for str {
    fn cmp(&self, other: &str) -> Ordering {
        self.as_bytes().cmp(other.as_bytes())
    }
}

impl AsRef<[u8]> for str {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

pub struct Bytes(slice::Iter<u8>);

impl Sequence for Bytes {
    type Element = u8;
    fn left(&self) -> &Range<usize> {
        self.0.left()
    }

    fn at(&self, index: usize) -> u8 {
        *self.0.at(index)
    }
}

#[derive(Clone)]
pub struct Chars(slice::Iter<u8>);

/// The character that starts at this byte.
fn decoded(bytes: &[u8], start: usize) -> char {
    let first = bytes[start];
    let len = first.leading_ones() as usize;
    let head = (first & 0x7f >> len) as u32;
    (1..len).fold(head, |code, i| code << 6 | (bytes[start + i] & 0x3f) as u32) as char
}

impl Iterator for Chars {
    type Item = char;
    fn next(&mut self) -> Option<char> {
        let symbol = decoded(self.0.slice, self.0.left.next()?);
        self.0.left.start += symbol.len_utf8() - 1;
        Some(symbol)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len().div_ceil(4), Some(self.0.len()))
    }
}

impl DoubleEndedIterator for Chars {
    fn next_back(&mut self) -> Option<char> {
        let bytes = self.0.slice;
        self.0.left.rfind(|&at| bytes[at] & 0xc0 != 0x80).map(|start| decoded(bytes, start))
    }
}

#[derive(Clone)]
pub struct CharIndices(Chars);

impl Iterator for CharIndices {
    type Item = (usize, char);
    fn next(&mut self) -> Option<(usize, char)> {
        let start = self.0.0.left.start;
        self.0.next().map(|symbol| (start, symbol))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}
