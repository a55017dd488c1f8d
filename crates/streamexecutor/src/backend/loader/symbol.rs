//! Finding a function in a driver's library.

use libloading::{Error, Library};

/// The function of that name.
///
/// # Safety
///
/// `F` is a pointer to a function, and the symbol has that type.
pub unsafe fn function<F: Copy>(library: &'static Library, name: &str) -> Result<F, Error> {
    const { assert!(size_of::<F>() == size_of::<Untyped>()) };
    // SAFETY: the caller's contract, and the library stays loaded.
    untyped(library, name).map(|function| unsafe { std::mem::transmute_copy(&function) })
}

type Untyped = unsafe extern "C" fn();

/// Not generic, because a copy of `Library::get` for each of a driver's functions is slow to build.
fn untyped(library: &'static Library, name: &str) -> Result<Untyped, Error> {
    // SAFETY: nothing calls it with this type.
    unsafe { library.get(name).map(|symbol| *symbol) }
}
