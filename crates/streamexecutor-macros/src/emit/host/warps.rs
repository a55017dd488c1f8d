//! Warps: one after another, each as a few gangs.
//!
//! For a warp call, one region's gangs put their operands in `__offered`, and the next one's take
//! the results from `__taken`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::Host;
use crate::ir::analysis::{Item, Region};
use crate::ir::{Scalar, Value, WarpOp};

impl Host<'_> {
    pub fn each_warp(&mut self, items: &[Item]) -> TokenStream {
        self.in_warp = true;
        let body = self.items(items);
        self.in_warp = false;
        // A warp that runs the whole kernel leaves nothing, so the next can have its room.
        let is_alone = matches!(self.schedule.items[..], [Item::Warps(_)]);
        warps(is_alone, body)
    }

    /// A gang ends where its row or its warp does. Those from `threads` on along x are skipped.
    pub fn for_each_gang_of_warps(
        &self,
        threads: Option<TokenStream>,
        body: TokenStream,
    ) -> TokenStream {
        let body = threads.into_iter().fold(body, |body, end| quote!(if __x < #end { #body }));
        let gangs = quote!({
            let mut __gang = __warp.first;
            while __gang.start < __warp.lanes {
                let (__x, __row, __thread_idx) = (__gang.thread[0], __gang.row, __gang.thread);
                let (__state, mut __m) = (__states.add(__gang.slot), __g::Warp::mask(&__warp, &__gang));
                #body
                __gang = __g::Warp::after(&__warp, __gang);
            }
        });
        if self.in_warp { gangs } else { warps(false, gangs) }
    }

    pub fn warp_region(&mut self, region: &Region) -> TokenStream {
        let code = self.region(region);
        match region.publishes {
            None => code,
            Some(value) if self.kernel.type_of(value) == Scalar::Bool => {
                quote!(let mut __choice = false; #code)
            }
            Some(value) => {
                let ty = self.rust_type(value);
                quote!(let mut __offered = __l::Lanes::<#ty>::new(); #code)
            }
        }
    }

    /// Publishes a gang's part of an operand, or a condition.
    pub fn offer(&self, value: Value) -> TokenStream {
        let (scalar, lanes) = (self.scalar(value), self.vector(value));
        match self.kernel.type_of(value) {
            Scalar::Bool if self.level(value).is_scalar() => quote!(__choice = #scalar;),
            Scalar::Bool => quote!(__choice = #lanes.and(__m).any();),
            _ => quote!(__l::Lanes::put(&mut __offered, __gang.lane, #lanes, __m);),
        }
    }

    pub fn exchange(&self, op: WarpOp) -> TokenStream {
        let function = format_ident!("{}", op.name());
        match op {
            WarpOp::Shuffle(..) => quote!(let __taken = __offered;),
            _ => quote!(let __taken = __l::Lanes::#function::<__S>(__offered, __warp.lanes);),
        }
    }

    /// Gives a gang its part of the result.
    pub fn take(&self, result: Value, op: WarpOp) -> TokenStream {
        let taken = match op {
            WarpOp::Shuffle(_, lane) if self.level(result).is_scalar() => {
                let lane = self.scalar(lane);
                quote!(__l::Lanes::one(&__taken, #lane))
            }
            WarpOp::Shuffle(_, lanes) => {
                let lanes = self.vector(lanes);
                quote!(__l::Lanes::pick(&__taken, #lanes))
            }
            WarpOp::ExclusiveSum => quote!(__l::Lanes::own(&__taken, __gang.lane, __m)),
            _ => quote!(__taken),
        };
        let name = self.scalar(result);
        quote!(let #name = #taken;)
    }
}

fn warps(is_alone: bool, body: TokenStream) -> TokenStream {
    quote!(for __number in 0..__g::warps(__block_dim) {
        let __warp = __g::Warp::<__S>::new::<Self, __B>(__number, __block_dim, #is_alone);
        #body
    })
}
