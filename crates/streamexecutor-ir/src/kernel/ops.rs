//! The operations of the IR. Each means what the Rust method of its name means, wrapping.

use nanoserde::{DeBin, SerBin};

/// Declares operations together with the name that each has in the lane library and in the C prelude.
macro_rules! operations {
    ($(# $doc:tt)* $ty:ident { $($variant:ident $name:literal)* }) => {
        $(# $doc)*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
        #[allow(missing_docs, reason = "each is the Rust method or function of its name")]
        pub enum $ty { $($variant),* }

        impl $ty {
            /// Its name in Rust, in the printed IR, and in generated code.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }
        }
    };
}

operations! {
    /// The result has the operand's type, for the bit counts too. `Not` also takes `bool`.
    /// `InverseSqrt` is `1 / sqrt(a)`, to within a few ulps.
    UnaryOp {
        Neg "neg" Not "not" Abs "abs"
        CountOnes "count_ones" LeadingZeros "leading_zeros" TrailingZeros "trailing_zeros"
        ReverseBits "reverse_bits" SwapBytes "swap_bytes"
        Sqrt "sqrt" InverseSqrt "inverse_sqrt" Floor "floor" Ceil "ceil" Trunc "trunc" Round "round"
        RoundTiesEven "round_ties_even"
        Exp "exp" Exp2 "exp2" ExpM1 "exp_m1" Ln "ln" Log2 "log2" Log10 "log10" Ln1p "ln_1p"
        Sin "sin" Cos "cos" Tan "tan" Asin "asin" Acos "acos" Atan "atan"
        Sinh "sinh" Cosh "cosh" Tanh "tanh" Cbrt "cbrt" Erf "erf" Erfc "erfc"
    }
}

operations! {
    /// Both operands and the result have one type. Shifts mask their amount. `And`, `Or` and `Xor`
    /// also take `bool`. An integer `Div` or `Rem` follows its checks. `MulHigh` is the upper half of
    /// the product of two `u32`s.
    BinaryOp {
        Add "add" Sub "sub" Mul "mul" Div "div" Rem "rem" MulHigh "mul_high"
        And "and" Or "or" Xor "xor" Shl "shl" Shr "shr"
        Min "min" Max "max" SaturatingAdd "saturating_add" SaturatingSub "saturating_sub"
        Copysign "copysign" Powf "powf" Atan2 "atan2" Hypot "hypot"
    }
}

operations! {
    /// Compares two numbers of one type, never `bool`s.
    CompareOp { Eq "eq" Ne "ne" Lt "lt" Le "le" Gt "gt" Ge "ge" }
}

operations! {
    /// A thread's position, or a size of the launch. A lane and a warp have only axis 0.
    Builtin {
        GlobalIdx "global_idx" ThreadIdx "thread_idx" BlockIdx "block_idx"
        BlockDim "block_dim" GridDim "grid_dim"
        LaneIdx "lane_idx" WarpIdx "warp_idx"
    }
}

/// Relaxed atomic operations. The bitwise ones take no floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerBin, DeBin)]
#[allow(missing_docs, reason = "each is the kernel function of its name")]
pub enum AtomicOp {
    Add,
    Sub,
    Min,
    Max,
    And,
    Or,
    Xor,
    Swap,
    /// Stores the operand if the memory has the bits of this value.
    CompareExchange(super::Value),
    /// Ignores the operand.
    Load,
    /// A `Swap` whose result is not used.
    Store,
}

/// Block-wide operations on numbers. `block_any` is a `Max` of `u32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerBin, DeBin)]
#[allow(missing_docs, reason = "each is the kernel function of its name")]
pub enum CollectiveOp {
    Sum,
    Min,
    Max,
    ExclusiveSum,
    /// From the thread with this number (x fastest): a `usize` that has been checked against the
    /// block's size. The analysis refuses one that is not uniform.
    Broadcast(super::Value),
    /// For a device without warps: the whole block meets, and each warp makes this call.
    Warps(WarpOp),
}

/// Operations on the numbers of a warp's lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerBin, DeBin)]
#[allow(missing_docs, reason = "each is the kernel function of its name")]
pub enum WarpOp {
    Sum,
    Min,
    Max,
    ExclusiveSum,
    /// Takes a `u32` that is 0 or 1.
    Ballot,
    /// The operand of the lane that a `u32` picks, or the caller's own if the warp has no such lane.
    Shuffle(Pick, super::Value),
}

operations! {
    /// How a shuffle's number picks a lane. `Present` is `Lane`, where that lane is sure to exist.
    Pick { Lane "shuffle" Present "read" Xor "shuffle_xor" Up "shuffle_up" Down "shuffle_down" }
}

impl UnaryOp {
    /// Whether the result is only promised to within some ulps.
    pub fn is_transcendental(self) -> bool {
        use UnaryOp::*;
        [
            Exp,
            Exp2,
            ExpM1,
            Ln,
            Log2,
            Log10,
            Ln1p,
            Sin,
            Cos,
            Tan,
            Asin,
            Acos,
            Atan,
            Sinh,
            Cosh,
            Tanh,
            Cbrt,
            Erf,
            Erfc,
            InverseSqrt,
        ]
        .contains(&self)
    }
}

impl CompareOp {
    /// The same comparison, for operands that have changed places.
    pub fn mirrored(self) -> Self {
        match self {
            CompareOp::Lt => CompareOp::Gt,
            CompareOp::Le => CompareOp::Ge,
            CompareOp::Gt => CompareOp::Lt,
            CompareOp::Ge => CompareOp::Le,
            CompareOp::Eq | CompareOp::Ne => self,
        }
    }
}

impl AtomicOp {
    /// Its name in the printed IR and in generated code.
    pub fn name(self) -> &'static str {
        match self {
            AtomicOp::Add => "add",
            AtomicOp::Sub => "sub",
            AtomicOp::Min => "min",
            AtomicOp::Max => "max",
            AtomicOp::And => "and",
            AtomicOp::Or => "or",
            AtomicOp::Xor => "xor",
            AtomicOp::Swap => "swap",
            AtomicOp::CompareExchange(_) => "compare_exchange",
            AtomicOp::Load => "load",
            AtomicOp::Store => "store",
        }
    }
}

impl CollectiveOp {
    /// Its name in the printed IR and in generated code.
    pub fn name(self) -> &'static str {
        match self {
            CollectiveOp::Sum => "sum",
            CollectiveOp::Min => "min",
            CollectiveOp::Max => "max",
            CollectiveOp::ExclusiveSum => "exclusive_sum",
            CollectiveOp::Broadcast(_) => "broadcast",
            CollectiveOp::Warps(op) => op.name(),
        }
    }

    /// Whether it gives every thread of the block the same result.
    pub fn is_uniform(self) -> bool {
        !matches!(self, CollectiveOp::ExclusiveSum | CollectiveOp::Warps(_))
    }
}

impl WarpOp {
    /// Its name in the printed IR and in generated code.
    pub fn name(self) -> &'static str {
        match self {
            WarpOp::Sum => "sum",
            WarpOp::Min => "min",
            WarpOp::Max => "max",
            WarpOp::ExclusiveSum => "exclusive_sum",
            WarpOp::Ballot => "ballot",
            WarpOp::Shuffle(pick, _) => pick.name(),
        }
    }

    /// The number that picks a shuffle's lane.
    pub fn picker(self) -> Option<super::Value> {
        if let WarpOp::Shuffle(_, by) = self { Some(by) } else { None }
    }
}
