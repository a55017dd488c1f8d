//! Declaring a C library whose functions all return a status.

use std::ffi::c_int;

use crate::{Error, ErrorKind, Result};

/// Declares a library's types, its constants, its failures and a table `Api` of its functions.
///
/// Tests also get `DECLARED`, to compare with the library's header.
#[doc(hidden)]
#[macro_export]
macro_rules! __declare_library {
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
            pub unsafe fn resolve(
                library: &'static $crate::backend::loader::Library,
            ) -> Result<Self, String> {
                use $crate::backend::loader::function;
                // SAFETY: the caller vouches for the types, and the library is never unloaded.
                unsafe { Ok(Self { $($name: function(library, stringify!($name))?,)* }) }
            }

            /// The result of a call of `function`.
            #[inline]
            pub fn check(&self, function: &str, status: $status) -> $crate::Result<()> {
                use $crate::ErrorKind::*;
                use $crate::backend::loader::{Failure, check};
                const FAILURES: &[Failure] =
                    &[$(($code, stringify!($failure), [$($kind,)? Driver][0])),*];
                check($title, FAILURES, function, status)
            }
        }

        #[cfg(test)]
        pub(super) const DECLARED: test_support::header::Declared = test_support::header::Declared {
            types: &[$((stringify!($alias), stringify!($base))),*],
            values: &[$((stringify!($constant), $constant),)* $((stringify!($failure), $code),)*],
            status: stringify!($status),
            functions: &[$((stringify!($name), &[$(stringify!($ty)),*])),*],
        };
    };
}
pub use __declare_library as declare;

/// Calls a function of an `Api`, and turns its status into a `Result` that names it.
#[doc(hidden)]
#[macro_export]
macro_rules! __call_library_function {
    ($api:expr, $function:ident($($arg:expr),* $(,)?)) => {
        $api.check(stringify!($function), ($api.$function)($($arg),*))
    };
}
pub use __call_library_function as call;

/// A status, its name and its class.
pub type Failure = (c_int, &'static str, ErrorKind);

pub fn check(library: &str, failures: &[Failure], function: &str, status: c_int) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    let known = failures.iter().find(|(code, ..)| *code == status);
    let (name, kind) = known.map_or(("status", ErrorKind::Driver), |&(_, name, kind)| (name, kind));
    let function = function.trim_end_matches("_v2");
    Err(Error::new(kind, format!("{library}: {function} returned {name} ({status})")))
}
