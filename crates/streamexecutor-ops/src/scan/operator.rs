//! Reductions and scans by an operator of the user's.

use std::marker::PhantomData;

use streamexecutor::bytemuck::Pod;
use streamexecutor::{DeviceSlice, DeviceSliceMut, KernelDef, Result, Stream, kernels};

use super::device::{Signature, Tiles};
use super::host::{self, Combine};
use super::tree::block::THREADS;
use super::{Kind, check_lengths};
use crate::operand::{check_operands, invalid, is_host};

/// An associative way to combine two values. [`operator!`](crate::operator!) makes one.
pub trait Operator: 'static {
    /// The values.
    type Item: Pod + Send + Sync;

    /// The value that changes no other.
    const IDENTITY: Self::Item;

    /// Combines neighbours. `left` stands for the earlier elements.
    fn combine(left: Self::Item, right: Self::Item) -> Self::Item;

    #[doc(hidden)]
    fn kernel() -> TileKernel<Self::Item>;
}

/// The kernel that `operator!` makes.
pub type TileKernel<T> = KernelDef<Signature<T>>;

/// Makes an [`Operator`] of a function of a `#[kernels]` module, for [`Ops::reduce`](crate::Ops::reduce)
/// and the scans.
///
/// The function must be associative, and need not be commutative. The three names are those of the
/// module's public items. The item is plain data of up to 112 bytes. Like the module, the call stands
/// outside any function.
///
/// ```
/// use streamexecutor::{Device, Result, kernels};
/// use streamexecutor_ops::{Ops, operator};
///
/// #[kernels]
/// mod maps {
///     /// The function `x * scale + shift`.
///     pub struct Affine {
///         pub scale: f32,
///         pub shift: f32,
///     }
///
///     pub const SAME: Affine = Affine { scale: 1.0, shift: 0.0 };
///
///     pub fn then(f: Affine, g: Affine) -> Affine {
///         Affine { scale: f.scale * g.scale, shift: f.shift * g.scale + g.shift }
///     }
/// }
///
/// operator!(const COMPOSE in maps { item: Affine, identity: SAME, combine: then });
///
/// fn main() -> Result<()> {
///     let device = Device::best()?;
///     let steps = device.upload(&[8.0, 2.0, 1.0].map(|shift| maps::Affine { scale: 0.5, shift }))?;
///     let mut states = device.alloc(3)?;
///     device.create_stream()?.inclusive_scan(&steps, &mut states, COMPOSE)?;
///     assert!(states.to_vec()?.iter().map(|state| state.shift).eq([8.0, 6.0, 4.0]));
///     Ok(())
/// }
/// ```
#[macro_export]
macro_rules! operator {
    // The path is used one module further in.
    ($(#[$attribute:meta])* $vis:vis const $name:ident in self $(::$module:ident)+ { $($fields:tt)* }) => {
        $crate::operator!(@define [$(#[$attribute])*] $vis $name [super $(::$module)+] $($fields)*);
    };
    ($(#[$attribute:meta])* $vis:vis const $name:ident in super $(::$module:ident)+ { $($fields:tt)* }) => {
        $crate::operator!(@define [$(#[$attribute])*] $vis $name [super::super $(::$module)+] $($fields)*);
    };
    ($(#[$attribute:meta])* $vis:vis const $name:ident in $($module:ident)::+ { $($fields:tt)* }) => {
        $crate::operator!(@define [$(#[$attribute])*] $vis $name [$($module)::+] $($fields)*);
    };
    (
        @define [$($attribute:tt)*] $vis:vis $name:ident [$($module:tt)*]
        item: $item:ty, identity: $identity:expr, combine: $combine:path $(,)?
    ) => {
        $($attribute)*
        #[allow(non_upper_case_globals)]
        $vis const $name: $name::OperatorMarker = $name::OperatorMarker;

        #[doc(hidden)]
        #[allow(non_snake_case)]
        #[$crate::__private::kernels(import($($module)*, $crate::__private::tiles))]
        mod $name {
            #[derive(Clone, Copy, Debug)]
            pub struct OperatorMarker;

            #[inline(always)]
            fn combine_items(left: $item, right: $item) -> $item {
                $combine(left, right)
            }

            #[kernel(block = 256, no_host)]
            fn scan_by_operator(x: &[$item], prefixes: &[$item], identity: $item, kind: usize, out: &mut [$item]) {
                operate_on_tile(x, prefixes, identity, kind, out, combine_items);
            }

            impl $crate::Operator for OperatorMarker {
                type Item = $item;

                const IDENTITY: $item = $identity;

                #[inline(always)]
                fn combine(left: $item, right: $item) -> $item {
                    combine_items(left, right)
                }

                fn kernel() -> $crate::__private::TileKernel<$item> {
                    scan_by_operator()
                }
            }
        }
    };
}

const _: () = assert!(THREADS == 256, "`operator!` has this as its block");

/// Its names come into the scope of the user's, so it has few.
#[kernels(import(crate::scan::tree::block))]
pub mod tiles {
    use streamexecutor::{bytemuck::Pod, thread::*};

    pub(super) const EACH: usize = 4;

    /// The body of an operator's kernel. Shuffles take only numbers, so items pass through shared memory.
    pub fn operate_on_tile<T: Pod>(
        x: &[T],
        prefixes: &[T],
        identity: T,
        kind: usize,
        out: &mut [T],
        combine: impl Fn(T, T) -> T,
    ) {
        let mut lanes = shared::<[T; THREADS]>();
        let (thread, tile) = (thread_idx().x, block_idx().x * EACH * THREADS);
        let start = tile + thread * EACH;
        let own: [T; EACH] =
            std::array::from_fn(|i| if start + i < x.len() { x[start + i] } else { identity });
        let tree = Tree::new(own, x.len() - tile, &combine, |total, mask| {
            lanes[thread] = total;
            sync_warp();
            let other = lanes[thread ^ mask];
            sync_warp();
            other
        });
        if kind != TOTALS {
            let prefix = if prefixes.is_empty() { identity } else { prefixes[block_idx().x] };
            for (i, prefix) in tree.prefixes(prefix, &combine).into_iter().enumerate() {
                if start + i >= kind && start + i - kind < out.len() {
                    out[start + i - kind] = prefix;
                }
            }
        } else if thread == 0 {
            out[block_idx().x] = tree.total();
        }
    }
}

struct OnHost<O>(PhantomData<O>);

impl<O: Operator> Combine<O::Item> for OnHost<O> {
    const IDENTITY: O::Item = O::IDENTITY;

    #[inline(always)]
    fn combine(left: O::Item, right: O::Item) -> O::Item {
        O::combine(left, right)
    }
}

fn tiles<O: Operator>(stream: &Stream) -> Result<Tiles<O::Item>> {
    const {
        assert!(
            size_of::<O::Item>() <= 112,
            "an operator's item has at most 112 bytes, to fit in shared memory"
        )
    };
    Ok(Tiles {
        kernel: stream.device().load(O::kernel())?,
        len: tiles::EACH * THREADS,
        identity: O::IDENTITY,
    })
}

pub fn reduce<O: Operator>(
    stream: &Stream,
    x: DeviceSlice<'_, O::Item>,
    out: DeviceSliceMut<'_, O::Item>,
) -> Result<()> {
    check_operands!("reduce", stream, [x] -> [out])?;
    match is_host(stream) {
        _ if out.len() != 1 => {
            Err(invalid!("reduce: the result is 1 element, but `out` has {}", out.len()))
        }
        _ if x.is_empty() => stream.fill(out, O::IDENTITY).map(drop),
        true => host::reduce::<_, OnHost<O>>("reduce", stream, x, out),
        false => tiles::<O>(stream)?.reduce(stream, x, out),
    }
}

pub fn scan<O: Operator>(
    call: &str,
    stream: &Stream,
    kind: Kind,
    x: DeviceSlice<'_, O::Item>,
    out: DeviceSliceMut<'_, O::Item>,
) -> Result<()> {
    check_operands!(call, stream, [x] -> [out])?;
    check_lengths(call, x.len(), out.len())?;
    match is_host(stream) {
        _ if x.is_empty() => Ok(()),
        true => host::scan::<_, OnHost<O>>(call, stream, kind, x, out),
        false => tiles::<O>(stream)?.scan(stream, kind, x, out),
    }
}
