//! Memory between two unreadable pages, so that a read past either end crashes the test.

use std::ops::{Deref, DerefMut};

pub struct Guarded {
    mapping: *mut u8,
    mapped: usize,
    start: usize,
    len: usize,
}

impl Guarded {
    /// `len` bytes that touch the page after them if `at_end`, and otherwise the page before.
    pub fn new(len: usize, at_end: bool) -> Self {
        // SAFETY: a new private mapping, whose inner pages are then made usable.
        unsafe {
            let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let (usable, flags) = (len.next_multiple_of(page), libc::MAP_PRIVATE | libc::MAP_ANON);
            let mapped = usable + 2 * page;
            let mapping = libc::mmap(std::ptr::null_mut(), mapped, libc::PROT_NONE, flags, -1, 0);
            assert_ne!(mapping, libc::MAP_FAILED);
            let access = libc::PROT_READ | libc::PROT_WRITE;
            assert_eq!(libc::mprotect(mapping.byte_add(page), usable, access), 0);
            let start = if at_end { page + usable - len } else { page };
            Self { mapping: mapping.cast(), mapped, start, len }
        }
    }
}

impl Deref for Guarded {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: these bytes are in the usable pages, which live as long as `self`.
        unsafe { std::slice::from_raw_parts(self.mapping.add(self.start), self.len) }
    }
}

impl DerefMut for Guarded {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as above, and `self` is borrowed uniquely.
        unsafe { std::slice::from_raw_parts_mut(self.mapping.add(self.start), self.len) }
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: the mapping made in `new`, which nothing borrows any more.
        unsafe { libc::munmap(self.mapping.cast(), self.mapped) };
    }
}
