//! Checks, and the return from a failed one.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::Host;
use crate::ir::analysis::Level;
use crate::ir::{Check, SiteId, Value};

impl Host<'_> {
    pub fn check(&self, check: Check, site: SiteId, shown: &[Value]) -> TokenStream {
        self.guard(check, site, shown, false)
    }

    /// A check that `is_rare` comes after a quick test that has failed, and needs no other.
    pub fn guard(&self, check: Check, site: SiteId, shown: &[Value], is_rare: bool) -> TokenStream {
        let fault = self.fault(check, site, shown);
        let is_scalar = check.operands().into_iter().all(|value| self.level(value).is_scalar());
        if is_scalar {
            let (failed, lane) =
                (self.scalar_failure(check), self.in_region.then(|| first_of(quote!(__m.bits()))));
            return quote!(if #failed { #lane #fault });
        }
        let lane = first_of(quote!(__bad));
        let exact = |failed| quote!({ let __bad = #failed; if __bad != 0 { #lane #fault } });
        let (index, len) = match check {
            Check::Below(index, len) if self.level(len).is_scalar() => (index, len),
            _ => {
                let exact = exact(self.failed_lanes(check));
                return match self.all_in_order(check) {
                    Some(passes) => quote!(if !(#passes) { ::core::hint::cold_path(); #exact }),
                    None => exact,
                };
            }
        };
        let (first, len) = (self.first(index), self.scalar(len));
        let exact = match self.level(index) {
            Level::Affine(_) => {
                let stride = self.stride(index);
                exact(quote!(__g::ramp_beyond(#first, #stride, #len, __m.bits())))
            }
            _ if let Some(narrow) = self.widened(index) => {
                let narrow = self.vector(narrow);
                let exact = exact(quote!(__g::beyond(#narrow, #len, __m).bits()));
                quote!(if __g::may_be_beyond(#narrow, #len, __m) { ::core::hint::cold_path(); #exact })
            }
            _ => exact(self.failed_lanes(check)),
        };
        match self.all_below(index, &len) {
            Some(passes) if !is_rare => quote!(if !(#passes) { ::core::hint::cold_path(); #exact }),
            _ => exact,
        }
    }

    /// A quick test that an index is below `len` in all lanes, running or not.
    pub fn all_below(&self, index: Value, len: &TokenStream) -> Option<TokenStream> {
        let holds = self.holds([index])?;
        let (first, stride) = (self.first(index), self.stride(index));
        Some(quote!(#(#holds &&)* __g::all_below::<__S>(#first, #stride, #len)))
    }

    /// A quick test of a check that compares two ramps, as the ends of a slice of a slice are.
    fn all_in_order(&self, check: Check) -> Option<TokenStream> {
        let (Check::Below(low, high) | Check::AtMost(low, high)) = check else { return None };
        let (holds, is_strict) = (self.holds([low, high])?, matches!(check, Check::Below(..)));
        let [low, high] = [low, high].map(|value| {
            let stride =
                self.optimised.stride(value).filter(|stride| stride.unsigned_abs() <= 1 << 16);
            let first = self.first(value);
            stride.map(|stride| quote!((#first, #stride)))
        });
        let (low, high) = low.zip(high)?;
        Some(quote!(#(#holds &&)* __g::all_in_order::<__S, #is_strict>(#low, #high)))
    }

    fn scalar_failure(&self, check: Check) -> TokenStream {
        let operands = check.operands().into_iter().map(|value| self.scalar(value));
        match test_of(check) {
            Some(test) => quote!(__l::scalar::#test(#(#operands),*)),
            None => quote!(!#(#operands)*),
        }
    }

    fn failed_lanes(&self, check: Check) -> TokenStream {
        let mut operands = check.operands().into_iter().map(|value| self.vector(value));
        let first = operands.next();
        match test_of(check) {
            Some(test) => quote!(#first.#test(#(#operands),*).and(__m).bits()),
            None => quote!(__m.and_not(#first).bits()),
        }
    }

    /// Returns, on behalf of `__lane` in a region and of the first thread outside one.
    fn fault(&self, check: Check, SiteId(site): SiteId, shown: &[Value]) -> TokenStream {
        let thread = if self.in_region { quote!(__row, __x + __lane) } else { quote!(0, 0) };
        let bounds = match check {
            Check::Below(index, len) | Check::AtMost(index, len) => {
                [self.in_lane(index), self.in_lane(len)]
            }
            _ => [quote!(0), quote!(0)],
        };
        let mut failure = quote!(__g::fault(#site, #(#bounds,)* __block, #thread));
        if !shown.is_empty() {
            let shown = shown.iter().map(|value| self.in_lane(*value));
            failure = quote!(__g::showing(#failure, &[#(__g::word(#shown)),*]));
        }
        quote!(return ::core::result::Result::Err(::core::option::Option::Some(#failure));)
    }

    fn in_lane(&self, value: Value) -> TokenStream {
        let (name, ty) = (self.scalar(value), self.rust_type(value));
        match self.level(value) {
            Level::Uniform | Level::Gang => quote!(#name),
            Level::Affine(_) => {
                let stride = self.stride(value);
                quote!(#name.wrapping_add(#stride.wrapping_mul(__lane as #ty)))
            }
            Level::Varying => {
                let lanes = self.seldom(value);
                quote!(#lanes.lane(__lane))
            }
        }
    }
}

/// The operation that is true where the check fails, unless the check is of a `bool`.
fn test_of(check: Check) -> Option<syn::Ident> {
    let name = match check {
        Check::Below(..) => "ge",
        Check::AtMost(..) => "gt",
        Check::NonZero(_) => "is_zero_divisor",
        Check::NoOverflow(..) => "division_overflows",
        Check::True(_) => return None,
    };
    Some(format_ident!("{name}"))
}

fn first_of(lanes: TokenStream) -> TokenStream {
    quote!(let __lane = #lanes.trailing_zeros() as __p::usize;)
}
