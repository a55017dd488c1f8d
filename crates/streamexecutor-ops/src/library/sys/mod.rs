//! The parts of the libraries' headers that this crate uses, under their C names.
//!
//! Enumerations are integers, because a newer library may return values that are not listed here.
//! A test has a C++ compiler compare every line with the headers.

#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals)]

pub mod clblast;
pub mod cublas;
pub mod cufft;
#[cfg(test)]
mod header_check;

use std::ffi::c_int;

use libloading::Library;
use streamexecutor::{Error, ErrorKind, Result};

/// Declares a library's types, its constants, its failures and a table `Api` of its functions.
macro_rules! declare {
    (
        library $title:literal;
        types { $($alias:ident = $base:ty;)* }
        constants { $($constant:ident: $constant_type:ty = $value:expr;)* }
        failures { $($failure:ident = $code:literal $(=> $kind:ident)?;)* }
        extern $abi:literal -> $status:ident { $(fn $name:ident($($arg:ident: $ty:ty),* $(,)?);)* }
    ) => {
        $(pub type $alias = $base;)*
        $(pub const $constant: $constant_type = $value;)*

        pub struct Api {
            $(pub $name: unsafe extern $abi fn($($arg: $ty),*) -> $status,)*
        }

        impl Api {
            /// Looks up every function, or names one that is missing.
            ///
            /// # Safety
            ///
            /// The symbols of these names in `library` are the functions that the header declares.
            #[inline]
            pub unsafe fn resolve(library: &'static libloading::Library) -> Result<Self, String> {
                // SAFETY: the caller vouches for the types, and the library is never unloaded.
                unsafe { Ok(Self { $($name: super::function(library, stringify!($name))?,)* }) }
            }

            /// The result of a call of `function`.
            #[inline]
            pub fn check(&self, function: &str, status: $status) -> streamexecutor::Result<()> {
                use streamexecutor::ErrorKind::*;
                const FAILURES: &[super::Failure] =
                    &[$(($code, stringify!($failure), [$($kind,)? Driver][0])),*];
                super::check($title, FAILURES, function, status)
            }
        }

        #[cfg(test)]
        pub(super) const DECLARED: super::header_check::Declared = super::header_check::Declared {
            types: &[$((stringify!($alias), stringify!($base))),*],
            values: &[$((stringify!($constant), $constant),)* $((stringify!($failure), $code),)*],
            status: stringify!($status),
            functions: &[$((stringify!($name), &[$(stringify!($ty)),*])),*],
        };
    };
}
use declare;

/// Calls a function of an `Api`, and turns its status into a `Result` that names it.
macro_rules! call {
    ($api:expr, $function:ident($($arg:expr),* $(,)?)) => {
        $api.check(stringify!($function), ($api.$function)($($arg),*))
    };
}
pub(super) use call;

/// A status, its name and its class.
type Failure = (c_int, &'static str, ErrorKind);

fn check(library: &str, failures: &[Failure], function: &str, status: c_int) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    let known = failures.iter().find(|(code, ..)| *code == status);
    let (name, kind) = known.map_or(("status", ErrorKind::Driver), |&(_, name, kind)| (name, kind));
    let function = function.trim_end_matches("_v2");
    Err(Error::new(kind, format!("{library}: {function} returned {name} ({status})")))
}

/// # Safety
///
/// `F` is the type of a pointer to the function of that name.
#[inline]
pub unsafe fn function<F: Copy>(library: &'static Library, name: &str) -> Result<F, String> {
    // SAFETY: the caller's contract. The pointer stays valid, because the library is static.
    let symbol = unsafe { library.get::<F>(name) };
    symbol.map(|symbol| *symbol).map_err(|_| format!("it has no function {name}"))
}
