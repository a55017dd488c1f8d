//! Where the lanes of a gang find a place.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use super::Host;
use crate::emit::rust::{self, Size};
use crate::ir::analysis::Level;
use crate::ir::{Expr, Layout, Node, Place, Step, Value};

/// In bytes from the start of a memory; for a private array, in vectors.
pub struct Address {
    pub start: Ident,
    /// The terms that all lanes share.
    scalars: Vec<TokenStream>,
    /// The other indices, each with the size that it counts in.
    indices: Vec<(Value, Size)>,
}

/// An address that is `first + lane * stride`.
pub struct Ramp {
    /// The guesses that it rests on.
    pub holds: Vec<Ident>,
    pub first: TokenStream,
    pub stride: TokenStream,
}

impl Address {
    /// Whether the lanes share it.
    pub fn is_scalar(&self) -> bool {
        self.indices.is_empty()
    }

    /// The pointer, if they do.
    pub fn scalar_pointer(&self) -> TokenStream {
        let Self { start, scalars, .. } = self;
        quote!(#start #(.wrapping_add(#scalars))*)
    }
}

fn total(terms: impl IntoIterator<Item = TokenStream>) -> TokenStream {
    let total = terms.into_iter().reduce(|a, b| quote!(#a.wrapping_add(#b)));
    total.unwrap_or_else(|| quote!(0usize))
}

impl Host<'_> {
    pub fn address(&self, place: &Place) -> Address {
        let is_private = self.kernel.is_private(place.mem);
        let size =
            |layout| if is_private { self.elements(layout) } else { self.rust.size_of(layout) };
        let mut layout = &self.kernel.memories[place.mem.0].layout;
        let (mut scalars, mut indices) = (Vec::new(), Vec::new());
        for step in &place.path {
            match (*step, layout) {
                (Step::Index(index), _) if self.level(index).is_scalar() => {
                    let (index, size) = (self.scalar(index), size(layout.after(*step)));
                    scalars.push(quote!(#index.wrapping_mul(#size)));
                }
                (Step::Index(index), _) => indices.push((index, size(layout.after(*step)))),
                (Step::Field(field), Layout::Record(record)) => {
                    let before = record.fields[..field].iter().map(|field| size(&field.1));
                    scalars.push(rust::sum(before).to_token_stream());
                }
                (Step::Field(_), _) => unreachable!("only a record has fields"),
            }
            layout = layout.after(*step);
        }
        Address { start: self.name(Node::Array(place.mem)), scalars, indices }
    }

    /// The address as a ramp, if it is one or is guessed to be.
    pub fn ramp(&self, Address { scalars, indices, .. }: &Address) -> Option<Ramp> {
        let holds = self.holds(indices.iter().map(|index| index.0))?;
        let scaled = |part: fn(&Self, Value) -> TokenStream| {
            indices.iter().map(move |(index, size)| {
                let part = part(self, *index);
                quote!(#part.wrapping_mul(#size))
            })
        };
        let first = total(scaled(Self::first).chain(scalars.iter().cloned()));
        Some(Ramp { holds, first, stride: total(scaled(Self::stride)) })
    }

    /// The lanes' offsets as `usize`s.
    pub fn wide_offsets(&self, address: &Address) -> TokenStream {
        self.offsets(address, quote!(__p::usize), |index| self.seldom(index))
    }

    /// A value as a vector, for code that seldom runs. It is widened there, so as not to be elsewhere.
    pub fn seldom(&self, value: Value) -> TokenStream {
        match self.widened(value).filter(|_| self.level(value) == Level::Varying) {
            Some(narrow) => self.vector_expr(value, &Expr::Cast(narrow)),
            None => self.vector(value),
        }
    }

    /// The same as `u32`s, which are right for the checked lanes in a small memory.
    pub fn short_offsets(&self, address: &Address) -> TokenStream {
        self.offsets(address, quote!(__p::u32), |index| {
            let index = self.widened(index).unwrap_or(index);
            if self.holds([index]).is_some_and(|guesses| guesses.is_empty()) {
                let (first, stride) = (self.first(index), self.stride(index));
                if self.kernel.type_of(index).int_bits() >= Some(32) {
                    return quote!(__l::V::<__p::u32, __S>::ramp(#first as __p::u32, #stride as __p::u32));
                }
            }
            let lanes = self.vector(index);
            quote!(#lanes.cast::<__p::u32>())
        })
    }

    fn offsets(
        &self,
        address: &Address,
        ty: TokenStream,
        lanes: impl Fn(Value) -> TokenStream,
    ) -> TokenStream {
        let scalar = total(address.scalars.iter().cloned());
        let (lanes, sizes): (Vec<_>, Vec<_>) =
            address.indices.iter().map(|(index, size)| (lanes(*index), size)).unzip();
        quote!(__l::V::<#ty, __S>::splat(#scalar as #ty) #(.add(__g::scaled(#lanes, #sizes)))*)
    }

    /// The integer of at most 32 bits that an index was widened from, if that is at hand.
    pub fn widened(&self, index: Value) -> Option<Value> {
        let Some(Expr::Cast(narrow)) = self.analysed.definitions[index.0] else { return None };
        (self.local.contains(&index) && self.kernel.type_of(narrow).int_bits()? <= 32)
            .then_some(narrow)
    }
}
