//! Loads, stores and atomics, one at a time.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

use super::Host;
use super::address::Ramp;
use super::memories::stored_as;
use crate::ir::{AtomicOp, Place, Scalar, Step, Value};

/// Runs `usual` if all the tests pass, and otherwise `rare`.
pub fn mostly(tests: &[impl ToTokens], usual: TokenStream, rare: TokenStream) -> TokenStream {
    if tests.is_empty() {
        return usual;
    }
    quote!(if #(#tests)&&* { #usual } else { ::core::hint::cold_path(); #rare })
}

impl Host<'_> {
    /// Whether neighbouring lanes have neighbouring scalars, if any guess holds.
    pub fn is_run(&self, place: &Place) -> bool {
        let Some((&Step::Index(last), outer)) = place.path.split_last() else { return false };
        let is_shared =
            |step: &Step| !matches!(*step, Step::Index(at) if self.optimised.stride(at) != Some(0));
        self.optimised.stride(last) == Some(1) && outer.iter().all(is_shared)
    }

    pub fn bind_load(&mut self, value: Value, place: &Place, load: TokenStream) -> TokenStream {
        let (name, prefetch) = (self.scalar(value), self.look_ahead(place));
        quote!(#prefetch let #name = #load;)
    }

    /// A load of a run from a slice may be given the check of its index, and then makes it.
    pub fn load(&self, value: Value, place: &Place, check: Option<TokenStream>) -> TokenStream {
        if let Some(name) = self.preloaded(place) {
            return name.to_token_stream();
        }
        let (ty, address) = (self.kernel.type_of(value), self.address(place));
        let (start, racy) = (&address.start, self.is_racy(place.mem));
        let (vector, scalar) = (self.vector_type(stored_as(ty)), self.rust_type(value));
        if self.kernel.is_private(place.mem) {
            let (pointer, index) = (address.scalar_pointer(), self.short_offsets(&address));
            let lanes = match address.is_scalar() {
                true => quote!((*#pointer)),
                false => quote!(#vector::pick(#start, __gathers, #index, __m)),
            };
            return match (ty == Scalar::Bool, self.level(value).is_scalar()) {
                (true, true) => quote!((#lanes.first() != 0)),
                (true, false) => quote!(#lanes.ne(#vector::splat(0))),
                (false, true) => quote!(#lanes.first()),
                (false, false) => lanes,
            };
        }
        if address.is_scalar() {
            let pointer = address.scalar_pointer();
            return quote!(__l::scalar::load::<#scalar, #racy>(#pointer));
        }
        let apart = self.load_apart(value, place);
        let (area, offsets) = (self.area(place.mem), self.short_offsets(&address));
        let gather = quote!(#vector::gather::<#racy>(#area, #offsets, __m));
        let gather = mostly(&self.is_small(place), gather, apart.clone());
        let Some(Ramp { holds, first, stride }) = self.ramp(&address) else { return gather };
        let apart = if self.is_fickle(place) { gather } else { apart };
        let pointer = quote!(#start.wrapping_add(#first));
        let whole = quote!(#vector::load_whole::<#racy>(#pointer));
        let masked = match self.is_run(place) {
            true => quote!(#vector::load::<#racy>(#pointer, __m)),
            false => quote!(#vector::load_strided::<#racy>(#pointer, #stride, __m)),
        };
        if let (Some(check), &[Step::Index(index)]) = (check, &place.path[..]) {
            let fits = self.all_below(index, &self.len_name(place.mem).to_token_stream());
            let rare = if holds.is_empty() { masked } else { apart };
            return mostly(&[fits], whole, quote!(#check #rare));
        }
        let usual = match self.optimised.byte_stride(place) {
            Some(0) => quote!(#vector::splat(__l::scalar::load::<#scalar, #racy>(#pointer))),
            _ if self.is_run(place) && self.has_slack(place.mem) => whole,
            _ => masked,
        };
        mostly(&holds, usual, apart)
    }

    /// The load, out of line and whatever the addresses are.
    pub fn load_apart(&self, value: Value, place: &Place) -> TokenStream {
        let (vector, racy) =
            (self.vector_type(self.kernel.type_of(value)), self.is_racy(place.mem));
        let (area, offsets) = (self.area(place.mem), self.wide_offsets(&self.address(place)));
        quote!(#vector::gather_apart::<#racy>(#area, #offsets, __m))
    }

    /// The same for a store.
    pub fn store_apart(&self, place: &Place, value: Value) -> TokenStream {
        let (lanes, racy) = (self.vector(value), self.is_racy(place.mem));
        let (area, offsets) = (self.area(place.mem), self.wide_offsets(&self.address(place)));
        quote!(#lanes.scatter_apart::<#racy>(#area, #offsets, __m);)
    }

    /// Whether the guess about it fails too often for that to be handled out of line.
    fn is_fickle(&self, place: &Place) -> bool {
        place.indices().any(|index| self.optimised.guesses.is_fickle(index))
    }

    /// The test that offsets of 32 bits will do, if one is needed.
    fn is_small(&self, place: &Place) -> Vec<TokenStream> {
        let area = self.area(place.mem);
        Vec::from_iter((!self.has_slack(place.mem)).then(|| quote!(#area.is_small())))
    }

    pub fn store(&self, place: &Place, value: Value) -> TokenStream {
        let (ty, address) = (self.kernel.type_of(value), self.address(place));
        let (start, racy, mut lanes) =
            (&address.start, self.is_racy(place.mem), self.vector(value));
        let (pointer, offsets) = (address.scalar_pointer(), self.short_offsets(&address));
        if self.kernel.is_private(place.mem) {
            if ty == Scalar::Bool {
                lanes = quote!(__g::number_of_mask::<__p::u32, __S>(#lanes));
            }
            return match address.is_scalar() {
                false => quote!(#lanes.place(#start, #offsets, __m);),
                true if self.analysed.uniformity.is_masked_store(place, value) => {
                    quote!(*#pointer = __l::V::select(__m, #lanes, *#pointer);)
                }
                true => quote!(*#pointer = #lanes;),
            };
        }
        if address.is_scalar() {
            let scalar = match self.level(value).is_scalar() {
                true => self.scalar(value),
                false => quote!(#lanes.lane(__m.bits().trailing_zeros() as __p::usize)),
            };
            let ty = self.rust_type(value);
            return quote!(__l::scalar::store::<#ty, #racy>(#pointer, #scalar););
        }
        let apart = self.store_apart(place, value);
        let scatter = quote!(#lanes.scatter::<#racy>(#start, #offsets, __m););
        let scatter = mostly(&self.is_small(place), scatter, apart.clone());
        let Some(Ramp { holds, first, stride }) = self.ramp(&address) else { return scatter };
        let pointer = quote!(#start.wrapping_add(#first));
        let store = match self.is_run(place) {
            true => quote!(#lanes.store::<#racy>(#pointer, __m);),
            false => quote!(#lanes.store_strided::<#racy>(#pointer, #stride, __m);),
        };
        mostly(&holds, store, if self.is_fickle(place) { scatter } else { apart })
    }

    pub fn atomic(&self, old: Value, op: AtomicOp, place: &Place, operand: Value) -> TokenStream {
        let (name, operand) = (self.scalar(old), self.vector(operand));
        let (address, racy, used) =
            (self.address(place), self.is_racy(place.mem), self.used.contains(&old));
        let (start, offsets) = (&address.start, self.wide_offsets(&address));
        let olds = match op {
            AtomicOp::CompareExchange(expected) => {
                let expected = self.vector(expected);
                quote!(#operand.compare_exchange::<#racy>(#start, #offsets, #expected, __m))
            }
            _ => {
                let (op, pointer) =
                    (format_ident!("{}", format!("{op:?}")), address.scalar_pointer());
                match address.is_scalar() {
                    true => {
                        quote!(#operand.atomic_at::<__l::atomic::#op, #racy, #used>(#pointer, __m))
                    }
                    false => {
                        quote!(#operand.atomic::<__l::atomic::#op, #racy, #used>(#start, #offsets, __m))
                    }
                }
            }
        };
        let first = self.level(old).is_scalar().then(|| quote!(.first()));
        quote!(let #name = #olds #first;)
    }
}
