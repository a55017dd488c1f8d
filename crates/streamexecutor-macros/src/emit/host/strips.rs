//! Straight runs of statements, in which neighbouring accesses are made together, and a load may
//! take over the check in front of it.

use std::collections::HashMap;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::Host;
use super::address::Ramp;
use super::memory::mostly;
use crate::ir::host::{GENERIC_BYTES, Member, Strip};
use crate::ir::{Check, Expr, Layout, Place, Scalar, Space, Step, Stmt, Value};

impl Host<'_> {
    pub fn straight(&mut self, stmts: &[Stmt]) -> TokenStream {
        let strips = self.optimised.strips(stmts);
        let members = strips.iter().flat_map(|strip| {
            strip.members.iter().map(move |member| (member.at, (strip, *member)))
        });
        let members: HashMap<_, _> = members.collect();
        let (mut code, mut check) = (TokenStream::new(), None);
        for (at, stmt) in stmts.iter().enumerate() {
            code.extend(match (stmt, members.get(&at)) {
                (Stmt::Check(own, site, shown), _)
                    if self.is_taken_over(*own, stmts.get(at + 1), members.get(&(at + 1))) =>
                {
                    check = Some(self.guard(*own, *site, shown, true));
                    continue;
                }
                (Stmt::Let(value, Expr::Load(place)), None) => {
                    let load = self.load(*value, place, check.take());
                    self.bind_load(*value, place, load)
                }
                (Stmt::Let(value, Expr::Load(place)), Some(&(strip, member))) => {
                    let names = self.strip_names(&stmts[strip.members[0].at]);
                    let whole =
                        (strip.members[0].at == at).then(|| self.load_strip(strip, place, &names));
                    let load = self.load_member(*value, place, member, &names, check.take());
                    let load = self.bind_load(*value, place, load);
                    quote!(#whole #load)
                }
                (_, Some((strip, _))) if strip.members.iter().any(|member| member.at > at) => {
                    continue;
                }
                (_, Some((strip, _))) => self.store_strip(strip, stmts),
                (_, None) => self.stmt(stmt),
            });
        }
        code
    }

    /// Whether the next statement is a load whose own quick test implies the check.
    fn is_taken_over(
        &self,
        check: Check,
        next: Option<&Stmt>,
        member: Option<&(&Strip, Member)>,
    ) -> bool {
        let (Check::Below(index, len), Some(Stmt::Let(_, Expr::Load(place)))) = (check, next)
        else {
            return false;
        };
        let is_own = self.analysed.definitions[len.0] == Some(Expr::Len(place.mem))
            && matches!(self.kernel.space_of(place.mem), Space::Global { .. })
            && place.path[0] == Step::Index(index);
        is_own
            && match member {
                Some((strip, member)) => member.is_implied && strip.members[0].at != member.at,
                None => place.path.len() == 1 && self.is_run(place),
            }
    }

    /// Of whether the strip could be loaded whole, and of its words.
    fn strip_names(&self, first: &Stmt) -> [Ident; 2] {
        let Value(number) = first.defines().expect("it is a load");
        [format_ident!("__is_whole{number}"), format_ident!("__strip{number}")]
    }

    /// The generic arguments for a strip, without and with its stride.
    fn strip_kinds(&self, strip: &Strip, place: &Place) -> [TokenStream; 2] {
        let (racy, words) = (self.is_racy(place.mem), strip.bytes.div_ceil(4) as usize);
        let stride = self.optimised.byte_stride(place).filter(|stride| (1..=16).contains(stride));
        let stride = stride.unwrap_or(0) as usize;
        [quote!(#racy, #words), quote!(#racy, #words, #stride)]
    }

    fn load_strip(
        &self,
        strip: &Strip,
        place: &Place,
        [is_whole, words]: &[Ident; 2],
    ) -> TokenStream {
        let (address, area, racy) =
            (self.address(place), self.area(place.mem), self.is_racy(place.mem));
        let ([kind, strided], before) =
            (self.strip_kinds(strip, place), strip.members[0].offset as u32);
        let (start, offsets) = (&address.start, self.short_offsets(&address));
        let load = match self.ramp(&address) {
            Some(Ramp { holds, first, stride }) => {
                let first = quote!(#first.wrapping_sub(#before as __p::usize));
                let fit =
                    quote!(#(#holds &&)* __l::Strips::fit::<#racy>(#area, #first, #stride, __m));
                mostly(
                    &[fit],
                    quote!((true, __l::Strips::<__S>::load_strided::<#strided>(#start.wrapping_add(#first), #stride))),
                    quote!(__l::Strips::load_apart::<#kind>(#area, #offsets, #before, __m)),
                )
            }
            None => quote!(__l::Strips::load::<#kind>(#area, #offsets, #before, __m)),
        };
        let load = self.if_sizes_hold(place, load, || quote!((false, __l::Strips::new(__m))));
        quote!(let (#is_whole, #words) = #load;)
    }

    fn load_member(
        &self,
        value: Value,
        place: &Place,
        member: Member,
        [is_whole, words]: &[Ident; 2],
        check: Option<TokenStream>,
    ) -> TokenStream {
        let (ty, offset, apart) =
            (self.rust_type(value), member.offset as usize, self.load_apart(value, place));
        let tests = Vec::from_iter((!self.has_slack(place.mem)).then_some(is_whole));
        let load = mostly(&tests, quote!(#words.get::<#ty, #offset>()), quote!(#check #apart));
        self.if_sizes_hold(place, load, || {
            let alone = self.load(value, place, None);
            quote!(#check #alone)
        })
    }

    /// Strips are laid out for one size of generic types. The others are accessed one at a time.
    fn if_sizes_hold(
        &self,
        place: &Place,
        together: TokenStream,
        alone: impl FnOnce() -> TokenStream,
    ) -> TokenStream {
        let mut generics = Vec::new();
        generics_in(&self.kernel.memories[place.mem.0].layout, &mut generics);
        if generics.is_empty() {
            return together;
        }
        let (types, alone) = (generics.into_iter().map(|ty| self.rust.scalar(ty)), alone());
        let size = GENERIC_BYTES as usize;
        quote!(if const { #(::core::mem::size_of::<#types>() == #size)&&* } { #together } else { #alone })
    }

    fn store_strip(&self, strip: &Strip, stmts: &[Stmt]) -> TokenStream {
        let store = |member: &Member| match &stmts[member.at] {
            Stmt::Store(place, value) => (place, *value, member.offset as usize),
            _ => unreachable!("a strip is all loads or all stores"),
        };
        let stores = Vec::from_iter(strip.members.iter().map(store));
        let (place, ..) =
            stores.iter().find(|store| store.2 == 0).expect("stores fill their strip");
        let elements = stores.iter().map(|&(_, value, offset)| {
            let (ty, lanes) = (self.rust_type(value), self.vector(value));
            quote!(.with::<#ty, #offset>(#lanes))
        });
        let words = quote!(__l::Strips::new(__m) #(#elements)*);
        let (address, area, racy) =
            (self.address(place), self.area(place.mem), self.is_racy(place.mem));
        let (start, [kind, strided]) = (&address.start, self.strip_kinds(strip, place));
        let mut tests = vec![quote!(__l::Strips::<__S>::suit::<#racy>(#area))];
        let together = match self.ramp(&address) {
            Some(Ramp { holds, first, stride }) => {
                tests.extend(holds.iter().map(ToTokens::to_token_stream));
                quote!(#words.store_strided::<#strided>(#start.wrapping_add(#first), #stride, __m);)
            }
            None => {
                let offsets = self.short_offsets(&address);
                quote!(#words.store::<#kind>(#start, #offsets, __m);)
            }
        };
        let each = |store: fn(&Self, &Place, Value) -> TokenStream| {
            stores.iter().map(|&(place, value, _)| store(self, place, value)).collect()
        };
        let together = mostly(&tests, together, each(Self::store_apart));
        self.if_sizes_hold(place, together, || each(Self::store))
    }
}

fn generics_in(layout: &Layout, found: &mut Vec<Scalar>) {
    match layout {
        Layout::Scalar(ty) => found.extend(matches!(ty, Scalar::Generic(_)).then_some(*ty)),
        Layout::Array(element, _) | Layout::Slice(element) => generics_in(element, found),
        Layout::Record(record) => {
            record.fields.iter().for_each(|field| generics_in(&field.1, found))
        }
    }
}
