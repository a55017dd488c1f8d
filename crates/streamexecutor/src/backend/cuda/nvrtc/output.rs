//! What a compile gives.

use super::super::symbols::Symbols;

#[derive(PartialEq, Eq, Hash)]
pub(in super::super) struct Output {
    /// A cubin, or PTX.
    pub(in super::super) image: Vec<u8>,
    pub(in super::super) symbols: Symbols,
    /// The symbol of each of the job's instances.
    pub(in super::super) instances: Vec<String>,
}

impl Output {
    /// The instances, the symbols and the image, with a NUL between each two.
    pub(super) fn encode(&self) -> Vec<u8> {
        [format!("{}\0{}\0", self.instances.join("\n"), self.symbols).as_bytes(), &self.image]
            .concat()
    }

    pub(super) fn decode(bytes: &[u8]) -> Option<Self> {
        let mut parts = bytes.splitn(3, |&byte| byte == 0);
        let mut text = || str::from_utf8(parts.next()?).ok();
        let (instances, symbols) =
            (text()?.lines().map(String::from).collect(), Symbols::of_ptx(text()?));
        Some(Self { image: parts.next()?.into(), symbols, instances })
    }
}
