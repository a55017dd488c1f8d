//! Moving elements of any type in a kernel, as a few integers each.

/// Evaluates `$code` with `$word` as the widest unsigned integer that `$element` is aligned for.
macro_rules! with_word_of {
    ($element:ty as $word:ident => $code:expr) => {
        with_word_of!(@ $element, $word, $code, u64 u32 u16 u8)
    };
    (@ $element:ty, $word:ident, $code:expr, $($integer:ty)*) => {
        $(if const { align_of::<$element>() >= size_of::<$integer>() } {
            type $word = $integer;
            $code
        } else)* {
            unreachable!("every type is aligned to a byte")
        }
    };
}
pub(crate) use with_word_of;
