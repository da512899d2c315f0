//! Large tables that are read at random.

/// From this size up, a table is worth huge pages. NumPy asks for them from the same size.
#[cfg(target_os = "linux")]
const HUGE_TABLE_BYTES: usize = 4 << 20;

/// `len` default values, which the allocator gives untouched if they are zero bytes.
///
/// On small pages, clearing a table of many megabytes takes a fault for each 4 kB, and nearly every
/// access then misses the TLB.
pub(crate) fn table<T: Clone + Default>(len: usize) -> Vec<T> {
    let table = vec![T::default(); len];
    #[cfg(target_os = "linux")]
    if size_of_val(table.as_slice()) >= HUGE_TABLE_BYTES {
        /// A multiple of every page size.
        const ALIGNMENT: usize = 64 << 10;
        let start = table.as_ptr().cast::<u8>();
        let skipped = start.addr().next_multiple_of(ALIGNMENT) - start.addr();
        let bytes = (size_of_val(table.as_slice()) - skipped) / ALIGNMENT * ALIGNMENT;
        // SAFETY: the range lies inside the table, and this advice changes no contents. If it is
        // refused, the table is only slower.
        unsafe { libc::madvise(start.add(skipped).cast_mut().cast(), bytes, libc::MADV_HUGEPAGE) };
    }
    table
}
