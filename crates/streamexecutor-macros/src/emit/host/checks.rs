//! Checks, and the return from a failed one.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::Host;
use crate::ir::analysis::Level;
use crate::ir::{Check, SiteId, Value};

impl Host<'_> {
    pub fn check(&self, check: Check, site: SiteId, shown: &[Value]) -> TokenStream {
        let fault = self.fault(check, site, shown);
        let is_scalar = check.operands().into_iter().all(|value| self.level(value).is_scalar());
        if is_scalar {
            let (failed, lane) =
                (self.scalar_failure(check), self.in_region.then(|| first_of(quote!(__m))));
            return quote!(if #failed { #lane #fault });
        }
        if let Check::Below(index, len) = check
            && self.level(len).is_scalar()
            && matches!(self.level(index), Level::Affine(_))
        {
            let (first, stride, len) = (self.scalar(index), self.stride(index), self.scalar(len));
            let find = quote!(__g::first_beyond::<__S>(#first, #stride, #len, __m));
            return quote!(if let ::core::option::Option::Some(__lane) = #find { #fault });
        }
        let (failed, lane) = (self.failed_lanes(check), first_of(quote!(__bad)));
        quote!({ let __bad = #failed; if __bad.any() { #lane #fault } })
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
            Some(test) => quote!(#first.#test(#(#operands),*).and(__m)),
            None => quote!(__m.and_not(#first)),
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
        quote!(return ::core::result::Result::Err(#failure);)
    }

    fn in_lane(&self, value: Value) -> TokenStream {
        let (name, ty) = (self.scalar(value), self.rust_type(value));
        match self.level(value) {
            Level::Uniform | Level::Gang => quote!(#name),
            Level::Affine(_) => {
                let stride = self.stride(value);
                quote!(#name.wrapping_add(#stride.wrapping_mul(__lane as #ty)))
            }
            Level::Varying => quote!(#name.lane(__lane)),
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
    quote!(let __lane = #lanes.bits().trailing_zeros() as __p::usize;)
}
