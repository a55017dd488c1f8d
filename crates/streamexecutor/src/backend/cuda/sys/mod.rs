//! The parts of `cuda.h` and `nvrtc.h` that the back end uses, under their C names.
//!
//! Status codes and enumerations are integers, because a newer driver may return values that this
//! crate has never heard of. The tests have a C++ compiler compare every line with the headers.

#![allow(non_camel_case_types, non_snake_case)]

pub(super) mod cuda;
#[cfg(test)]
mod header_check;
pub(super) mod nvrtc;

/// Declares the structs that handles point to.
macro_rules! handles {
    ($($alias:ident => $name:ident;)*) => {$(
        #[repr(C)]
        pub(crate) struct $name([u8; 0]);
        pub(crate) type $alias = *mut $name;

        #[cfg(test)]
        impl super::header_check::CType for $name {
            fn spelling() -> String {
                stringify!($name).into()
            }
        }
    )*};
}

/// Declares C enumerations and their values, and lists of flags.
macro_rules! constants {
    (
        $(enum $name:ident { $($variant:ident = $number:expr,)* })*
        $(const $flag:ident = $bits:expr;)*
    ) => {
        $(
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            #[repr(transparent)]
            #[must_use]
            pub(crate) struct $name(pub(crate) std::ffi::c_int);
            $(pub(crate) const $variant: $name = $name($number);)*

            #[cfg(test)]
            impl super::header_check::CType for $name {
                fn spelling() -> String {
                    stringify!($name).into()
                }
            }
        )*
        $(pub(crate) const $flag: std::ffi::c_uint = $bits;)*

        #[cfg(test)]
        pub(super) fn constants() -> Vec<(&'static str, i64)> {
            vec![
                $(
                    (concat!("sizeof(", stringify!($name), ")"), size_of::<$name>() as i64),
                    $((stringify!($variant), $variant.0.into()),)*
                )*
                $((stringify!($flag), $flag.into()),)*
            ]
        }
    };
}

/// Declares C structs, whose default is all zeros.
macro_rules! structs {
    ($(struct $name:ident { $($field:ident: $ty:ty,)* })*) => {
        $(
            #[derive(Default)]
            #[repr(C)]
            pub(crate) struct $name {
                $(pub(crate) $field: $ty,)*
            }

            #[cfg(test)]
            impl super::header_check::CType for $name {
                fn spelling() -> String {
                    stringify!($name).into()
                }
            }
        )*

        /// The size of each struct, and the offset and size of each field.
        #[cfg(test)]
        pub(super) fn layouts() -> Vec<(&'static str, i64)> {
            vec![$(
                (concat!("sizeof(", stringify!($name), ")"), size_of::<$name>() as i64),
                $(
                    (
                        concat!("offsetof(", stringify!($name, $field), ")"),
                        std::mem::offset_of!($name, $field) as i64,
                    ),
                    (
                        concat!("sizeof(", stringify!($name::$field), ")"),
                        size_of::<$ty>() as i64,
                    ),
                )*
            )*]
        }
    };
}

/// Declares a table of functions that are looked up in a library by name.
macro_rules! functions {
    (
        extern $abi:literal struct $table:ident;
        required { $(fn $name:ident($($arg:ident: $ty:ty),* $(,)?) -> $ret:ty;)* }
        optional { $(fn $opt:ident($($opt_arg:ident: $opt_ty:ty),* $(,)?) -> $opt_ret:ty;)* }
    ) => {
        pub(crate) struct $table {
            $(pub(crate) $name: unsafe extern $abi fn($($arg: $ty),*) -> $ret,)*
            $(pub(crate) $opt: Option<unsafe extern $abi fn($($opt_arg: $opt_ty),*) -> $opt_ret>,)*
        }

        impl $table {
            /// Looks up every function, or names a required one that is missing.
            ///
            /// # Safety
            ///
            /// Symbols of these names in `library` are the functions that NVIDIA's header declares.
            pub(crate) unsafe fn resolve(
                library: &'static libloading::Library,
            ) -> Result<Self, String> {
                use $crate::backend::loader::function;
                // SAFETY: the caller vouches for the types, and the library is never unloaded.
                unsafe {
                    Ok(Self {
                        $($name: function(library, stringify!($name))?,)*
                        $($opt: function(library, stringify!($opt)).ok(),)*
                    })
                }
            }

            /// Each function's name, and its type in C++.
            #[cfg(test)]
            pub(super) fn signatures() -> Vec<(&'static str, String)> {
                use super::header_check::{CType, function};
                vec![
                    $((stringify!($name), function::<$ret>(&[$(<$ty>::spelling()),*])),)*
                    $((stringify!($opt), function::<$opt_ret>(&[$(<$opt_ty>::spelling()),*])),)*
                ]
            }
        }
    };
}

use {constants, functions, handles, structs};
