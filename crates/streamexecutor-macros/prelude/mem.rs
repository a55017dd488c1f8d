//! `core::mem`.

pub fn size_of<T>() -> usize;
pub fn align_of<T>() -> usize;
pub fn drop<T>(_: T) {}
pub fn forget<T>(_: T) {}
pub fn swap<T>(a: &mut T, b: &mut T) {
    (*a, *b) = (*b, *a);
}

pub fn replace<T>(place: &mut T, value: T) -> T {
    let old = *place;
    *place = value;
    old
}

pub fn take<T: Default>(place: &mut T) -> T {
    replace(place, T::default())
}
