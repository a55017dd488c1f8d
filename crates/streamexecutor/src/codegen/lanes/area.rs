//! A whole memory, for the loads that read more of it than the lanes ask for.

/// The bytes on either side of a block's scratch memory that may be read, and mean nothing.
pub const SLACK: usize = 256;

/// Memory that is initialised, and may be read anywhere.
#[derive(Clone, Copy, Debug)]
pub struct Area {
    /// Its first byte.
    pub start: *mut u8,
    /// Its length.
    pub bytes: usize,
    /// Whether [`SLACK`] more bytes may be read at each end. It is then [small](Self::is_small).
    pub has_slack: bool,
    /// How it is best read at scattered places.
    pub gathers: Gathers,
}

/// How this processor's gather instructions compare with shuffles and scalar loads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gathers {
    /// They are microcoded, as on AMD's, or slowed by the mitigation of Downfall.
    Slow,
    /// As on Intel's from Alder Lake and Sapphire Rapids on, which are those with AVX-VNNI.
    Quick,
}

impl Gathers {
    /// Of this processor.
    #[inline]
    pub fn here() -> Self {
        #[cfg(target_arch = "x86_64")]
        {
            static IS_QUICK: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
                let is_intel = std::arch::x86_64::__cpuid(0).ebx.to_le_bytes() == *b"Genu";
                is_intel && std::arch::is_x86_feature_detected!("avxvnni")
            });
            if *IS_QUICK {
                return Self::Quick;
            }
        }
        Self::Slow
    }

    #[inline(always)]
    pub(super) fn are_quick(self) -> bool {
        self == Self::Quick
    }
}

impl Area {
    /// Whether an `i32` holds any offset into it, and it can be read by words.
    #[inline(always)]
    pub fn is_small(self) -> bool {
        self.has_slack || self.bytes.wrapping_sub(4) <= i32::MAX as usize - 4
    }
}
